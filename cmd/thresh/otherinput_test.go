package main

import (
	"fmt"
	"testing"
)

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

func TestAnotherOutputHasItsOwnChunkLog(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(2, nil)
	p.steps(step(api, "chunk: 20", "concurrency: 1"))
	p.transform(0)
	p.write("other.jsonl", `{"id":99,"text":"other"}`)
	p.transform(0, "--input", "other.jsonl", "--output", "data/job/try.jsonl")
	p.transform(0)
	equal(t, "the job's log", p.column("chunks.jsonl", "id"), "1,2")
	equal(t, "the other's", p.column("try.chunks.jsonl", "id"), "99")
}

func TestPruningKeepsTheAnswersOfAnotherInputsLiveLines(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(3, nil)
	p.steps(step(api))
	p.transform(0)
	p.write("other.jsonl", `{"id":99,"text":"other"}`)
	p.transform(0, "--input", "other.jsonl")
	p.thresh(0, "cache", "prune", "job.yaml", "--unused", "--input", "other.jsonl", "--accept").says("erased 0")
	p.items(2, nil)
	p.thresh(0, "cache", "prune", "job.yaml", "--unused").says("erased 1 answer")
	p.steps(step(api, "result: length"))
	p.transform(0, "--input", "other.jsonl").has("requests=0")
}

func TestFinishedLinesFollowAnswersThatWereReplaced(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	answer := func(text string) { api.set(func(x *exchange) { x.json(shout{Result: text}) }) }
	p.items(2, nil)
	p.steps(step(api))
	answer("first")
	p.transform(0)

	answer("second")
	p.transform(0, "--output", "side.jsonl", "--refresh", "loud", "--where", "id==1").has("requests=1")
	p.transform(0, "--dry-run").has("requests=0")
	p.transform(0).has("requests=0 written=1 stale=0")
	equal(t, "after a refresh", p.column("output.jsonl", "loud"), "second,first")

	answer("third")
	p.transform(0, "--data", "elsewhere")
	p.thresh(0, "cache", "export", "job.yaml", "--data", "elsewhere", "answers.jsonl")
	p.thresh(0, "cache", "import", "job.yaml", "answers.jsonl")
	p.transform(0).has("requests=0 written=2 stale=0")
	equal(t, "after an import", p.column("output.jsonl", "loud"), "third,third")
	p.transform(0).has("written=0")
}

func TestTheNewerAnswerWinsWhicheverFileIsRestored(t *testing.T) {
	for _, restored := range []string{"output.jsonl", "cache.db"} {
		p, api := newProject(t), serve(t, func(x *exchange) { x.json(shout{Result: fmt.Sprint(x.number)}) })
		p.items(1, nil)
		p.steps(step(api))
		p.transform(0)
		backup := p.read(restored)
		p.transform(0, "--refresh", "loud")
		p.write("data/job/"+restored, backup)
		for range 2 {
			p.transform(0).has("requests=0")
			equal(t, "with an old "+restored, p.column("output.jsonl", "loud"), "2")
			p.remove("output.jsonl")
		}
	}
}
