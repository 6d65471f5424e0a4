package main

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// renewed answers as upper does, with a mark that tells its answers from earlier ones.
func renewed(x *exchange) {
	x.body = gjson.Parse(strings.ReplaceAll(x.body.Raw, "document", "new"))
	upper(x)
}

func TestRefreshAsksAgainForWhatItPicks(t *testing.T) {
	for _, setting := range []string{"concurrency: 8", batchOf50} {
		p, api, next := newProject(t), serve(t, upper), serve(t, upper)
		p.items(4, map[int]string{4: "document 00002"})
		p.steps(step(api, setting, "price: 0.5"), step(next, "name: size", "input: loud", "result: length"))
		p.transform(0)
		api.take()
		api.set(renewed)
		before := p.read("output.jsonl")
		refresh := []string{"--refresh", "loud", "--where", `loud%"*2"`}
		p.transform(0, append(refresh, "--dry-run")...).has("steps.0.sent=1 steps.0.cost=0.5")
		equal(t, "the output after a forecast", p.read("output.jsonl"), before)

		p.transform(0, "--refresh", "loud", "--where", "id==2").has("refreshed=1 steps.1.requests=1")
		for _, lose := range []string{"nothing", "output.jsonl", "cache.db"} {
			p.remove(lose)
			p.transform(0).has("requests=0")
			equal(t, "results", p.column("output.jsonl", "loud"), "DOCUMENT 00001,NEW 00002,DOCUMENT 00003,NEW 00002")
		}
		equal(t, "inputs paid for", api.inputsSent(), 1)

		// The cache now has only copies from the output.
		p.transform(0, "--refresh", "loud").has("steps.0.sent=3")
		equal(t, "sizes", p.column("output.jsonl", "size"), "9,9,9,9")
	}
}

func TestAStoppedRefreshIsFinishedByAnyRun(t *testing.T) {
	for _, again := range [][]string{nil, {"--refresh", "loud"}} {
		p, api := newProject(t), serve(t, upper)
		p.items(10, nil)
		p.steps(step(api, "concurrency: 1"))
		p.transform(0)
		api.take()
		api.set(func(x *exchange) {
			if x.number > 4 {
				x.hang()
			}
			renewed(x)
		})
		r := p.start("transform", "job.yaml", "--refresh", "loud")
		eventually(t, "requests", func() bool { return api.seen() == 5 })
		r.kill()
		p.thresh(0, "export", "job.yaml", "--format", "json").has("#=10").says("6 stale")

		api.set(renewed)
		p.transform(0, again...).has("requests=6 stale=0")
		equal(t, "new results", strings.Count(p.read("output.jsonl"), "NEW"), 10)
		p.transform(0, "--refresh", "loud").has("requests=10")
	}
}

func TestRefreshReachesFailuresAndItemsThatHaveLeft(t *testing.T) {
	p, api := parallel(t), serve(t, failing(413, holding("2")))
	p.items(4, nil)
	p.steps(step(api))
	p.transform(0).has("permanent=1")
	p.items(3, nil)
	p.transform(0).has("left=1")
	api.set(renewed)
	p.transform(0, "--refresh", "loud").has("done=3 requests=3")
	p.items(4, nil)
	p.transform(0).has("requests=1")
	equal(t, "new results", strings.Count(p.read("output.jsonl"), "NEW"), 4)

	p.transform(2, "--refresh", "lowd").says(`did you mean "loud"`)
	p.transform(2, "--refresh", "loud", "--where", "").says("empty")
	p.transform(2, "--refresh", "loud", "--where", "id>1,000").says("one plain number")
	p.transform(2, "--where", "id==1").says("--refresh")
	p.transform(0, "--refresh", "loud", "--where", "id==9").has("requests=0").says("no item matches")
}

func TestAnotherItemsFailureKeepsNoRefreshOpen(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(3, nil)
	p.steps(step(api, "retries: 0"))
	p.transform(0)
	p.items(4, nil)
	refresh := []string{"transform", "job.yaml", "--json", "--refresh", "loud", "--where", "id==2"}
	api.set(failing(503, always))
	p.thresh(75, refresh...)
	api.set(failing(503, holding("4")))
	p.transform(75).has("steps.0.sent=1")
	for range 2 {
		r := p.start(refresh...)
		r.wait()
		r.has("refreshed=1 steps.0.sent=1")
	}
}
