package main

import "testing"

func TestARunOnAnotherInputKeepsTheJobsFailures(t *testing.T) {
	p, api := parallel(t), serve(t, failing(413, holding("00002")))
	blank := map[int]string{}
	for id := 3; id <= 32; id++ {
		blank[id] = ""
	}
	p.items(32, blank)
	p.steps(step(api))
	p.transform(0).has("permanent=31")
	before := p.read("failures.jsonl")
	p.write("other.jsonl", `{"id":99,"text":"other"}`)
	p.transform(0, "--input", "other.jsonl").has("failed=0")
	equal(t, "failures", p.read("failures.jsonl"), before)
	p.thresh(0, "export", "job.yaml").says("31 failed")
	p.transform(0).has("requests=0 permanent=31")
}
