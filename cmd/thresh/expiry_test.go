package main

import (
	"testing"
	"time"
)

// outlive gives the steps' answers time to pass a ttl of 10ms.
func outlive() { time.Sleep(20 * time.Millisecond) }

func TestATTLReachesTheGoneLineOfARenamedStep(t *testing.T) {
	for _, earlier := range []string{"ttl: 30d", "ttl: 0"} {
		p, api := newProject(t), serve(t, upper)
		for _, count := range []int{4, 3} {
			p.items(count, nil)
			p.steps(step(api, earlier))
			p.transform(0)
		}
		api.set(renewed)
		p.steps(step(api, "name: renamed", "ttl: 10ms"))
		outlive()
		p.transform(0)
		p.leaks("DOCUMENT")
	}
}

func TestATTLReachesTheChunksOfALaterStep(t *testing.T) {
	for _, first := range []func(*exchange){renewed, failing(503, always)} {
		p, api, next := newProject(t), serve(t, upper), serve(t, replying(200, `{"result":1}`, always))
		chunked := step(next, "name: parts", "input: loud", "chunk: 50", "retries: 0")
		p.items(3, nil)
		p.steps(step(api, "ttl: 30d"), chunked)
		p.transform(0)
		p.items(2, nil)
		api.set(first)
		next.set(failing(503, always))
		p.steps(step(api, "ttl: 10ms", "retries: 0"), chunked)
		outlive()
		p.transform(75)
		p.leaks("DOCUMENT")
	}
}

func TestAMovedAnswerLeavesNoCopyUnderItsOldKey(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	const key = "first-0123456789"
	// With the key written out, a step has the cache key that it had in the first release.
	written := step(api, "name: written", "query: {key: "+key+"}")
	const query = `query: {key: "${API_KEY_PROD}"}`
	p.env = []string{"API_KEY_PROD=" + key}
	p.items(2, nil)
	p.steps(written)
	p.transform(0)
	p.steps(step(api, query))
	p.transform(0).has("requests=0")
	p.thresh(0, "cache", "stats", "job.yaml").says("2 answers")

	p.remove("output.jsonl")
	p.steps(written)
	p.transform(0, "--dry-run").has("requests=0")

	p.env = []string{"API_KEY_PROD=second-0123456789"}
	p.steps(step(api, query, "ttl: 10ms"))
	api.set(renewed)
	outlive()
	p.transform(0).has("requests=2")
	p.leaks("DOCUMENT")
}
