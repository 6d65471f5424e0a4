package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestOneBadDocumentCostsOnlyItself(t *testing.T) {
	huge := "huge " + strings.Repeat("x", 5000)
	for _, c := range []struct {
		name                  string
		texts                 map[int]string
		api                   func(*exchange)
		settings              []string
		exit, done, mostCalls int
		reason                string
	}{
		{"all fine", nil, upper, nil, 0, 120, 3, ""},
		{"10th too large", map[int]string{10: huge}, failing(413, holding("huge")), nil, 0, 119, 6, "too_large"},
		{"110th too large", map[int]string{110: huge}, failing(413, holding("huge")), nil, 0, 119, 6, "too_large"},
		{"10th has no text", map[int]string{10: " "}, upper, nil, 0, 119, 3, "no_text"},
		{
			"rate limit persists", nil, failing(429, always),
			[]string{"retries: 0", "concurrency: 1"}, 75, 0, 1, "rate_limit",
		},
		{"an unexplained 400", map[int]string{10: "odd"}, failing(400, holding("odd")), nil, 75, 119, 18, "api_error"},
		{
			"an unexplained 400, one at a time", map[int]string{1: "odd"}, failing(400, holding("odd")),
			[]string{"concurrency: 1"}, 75, 119, 18, "api_error",
		},
		{
			"a short item too large", map[int]string{10: "odd"}, failing(413, holding("odd")),
			nil, 0, 119, 18, "too_large",
		},
		{"a 500 for one item", map[int]string{10: "odd"}, failing(500, holding("odd")), nil, 75, 119, 24, "api_error"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, api := parallel(t), serve(t, c.api)
			p.items(120, c.texts)
			p.steps(step(api, append(c.settings, batchOf50)...))
			p.transform(c.exit).has(fmt.Sprint("items=120 done=", c.done))
			atMost(t, "calls", api.calls(), c.mostCalls)
			p.checkOutput(c.done)
			if c.reason != "" {
				equal(t, "reason", p.lines("failures.jsonl")[0].Get("reason").Str, c.reason)
			}
		})
	}
}

func TestPermanentFailuresWaitForAnEdit(t *testing.T) {
	p, api := parallel(t), serve(t, failing(413, holding("huge")))
	p.items(100, map[int]string{3: "", 7: "huge, far too huge"})
	p.steps(step(api, batchOf50))
	p.transform(0).has("done=98 failed=2")
	p.transform(0).has("failed=2 permanent=2 requests=0")
	failures := p.column("failures.jsonl", "[id,step,reason,permanent]")
	equal(t, "failures", failures, `[3,"loud","no_text",true],[7,"loud","too_large",true]`)
	p.transform(0, "--retry-failed").has("requests=1")
	p.items(100, nil)
	p.transform(0).has("done=100 requests=1")
	p.count("failures.jsonl", 0)
}

func TestTheItemThatTheAPINamesIsSuspectedFirst(t *testing.T) {
	p := parallel(t)
	api := serve(t, func(x *exchange) {
		for i, text := range x.texts() {
			if text == "odd" {
				x.reply(400, `{"error":{"message":"input[%d] is too long"}}`, i)
				return
			}
		}
		upper(x)
	})
	p.items(50, map[int]string{31: "odd"})
	p.steps(step(api, batchOf50, "errors: [{status: 400, match: Too Long, reason: too_large}]"))
	p.transform(0).has("done=49 requests=3")
}

func TestALimitOnTotalSizeIsLearnt(t *testing.T) {
	p := parallel(t)
	refusals := 0
	api := serve(t, failing(413, func(x *exchange) bool { return len(x.texts()) > 20 }))
	p.items(1000, nil)
	p.steps(step(api, batchOf50, "concurrency: 1"))
	p.transform(0).has("done=1000")
	for _, x := range api.take() {
		if len(x.texts()) > 20 {
			refusals++
		}
	}
	atMost(t, "refusals", refusals, 4)

	p.remove("")
	p.steps(step(api, "batch: {size: 50, bytes: 300, results: data, index: index}"))
	p.transform(0)
	for _, x := range api.take() {
		if len(x.body.Raw) > 300 {
			t.Fatalf("a batch has %d bytes", len(x.body.Raw))
		}
	}
}

func TestWhatFailsEveryItemStopsTheRun(t *testing.T) {
	for _, c := range []struct {
		status, exit, mostCalls int
		reason                  string
	}{
		{500, 75, 40, "api_error"},
		{404, 75, 40, "api_error"},
		{400, 75, 40, "api_error"},
		{200, 75, 40, "api_error"},
		{401, 77, 8, "auth"},
		{402, 77, 8, "quota"},
	} {
		for _, setting := range []string{"concurrency: 8", batchOf50} {
			t.Run(fmt.Sprint(c.status, setting[:5]), func(t *testing.T) {
				p, api := parallel(t), serve(t, failing(c.status, always))
				p.items(2000, nil)
				p.steps(step(api, setting))
				for range 4 {
					p.transform(c.exit).has("done=0 permanent=0 stopped=" + c.reason)
					atMost(t, "calls", api.calls(), c.mostCalls)
				}
			})
		}
	}
}

func TestFailingItemsDoNotHideThoseBehind(t *testing.T) {
	for _, settings := range [][]string{nil, {"concurrency: 1"}, {"retries: 0"}, {batchOf50}} {
		p, api := newProject(t), serve(t, failing(500, holding("bad")))
		texts := map[int]string{}
		for id := range 26 {
			texts[id] = fmt.Sprint("bad ", id)
		}
		p.items(100, texts)
		p.steps(step(api, settings...))
		p.transform(75)
		p.transform(75).has("done=75 permanent=0")
	}
}

func TestALone4xxBecomesPermanentInThreeRuns(t *testing.T) {
	p, api := parallel(t), serve(t, failing(422, holding("odd")))
	p.items(20, map[int]string{1: "odd"})
	p.steps(step(api, batchOf50))
	p.transform(75).has("done=19 permanent=0")
	p.transform(75).has("requests=1 permanent=0")
	p.transform(0).has("requests=1 permanent=1")
	p.transform(0).has("requests=0")
}

func TestA200ThatIsNoAnswerIsNeverCached(t *testing.T) {
	for name, body := range map[string]string{
		"HTML":             "<html>busy</html>",
		"an error":         `{"error":"busy","data":[]}`,
		"too few":          `{"data":[]}`,
		"torn":             `{"data":[{"index":0,"result":"X"`,
		"no result":        `{"status":"busy"}`,
		"nested too deep":  strings.Repeat("[", 1<<20),
		"repeated indexes": `{"data":[{"index":0,"result":"X"},{"index":0,"result":"X"},{"index":1,"result":"X"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			p, api := parallel(t), serve(t, func(x *exchange) { x.reply(200, "%s", body) })
			p.items(3, nil)
			p.steps(step(api, batchOf50))
			p.transform(75).has("done=0 failed=3 permanent=0")
			api.set(upper)
			p.transform(0).has("requests=1")
			p.checkOutput(3)
		})
	}
}

func TestAPaidAnswerCountsOnceItsPathIsCorrected(t *testing.T) {
	for _, c := range [][2]string{
		{"result: wrong", "result: result"},
		{"batch: {results: wrong}", batchOf50},
		{"batch: {results: data, index: wrong}", batchOf50},
	} {
		p, api := newProject(t), serve(t, upper)
		p.items(3, nil)
		p.steps(step(api, c[0]))
		p.transform(75).has("failed=3").says(`wrong`)
		atMost(t, "calls", api.calls(), 3)
		p.steps(step(api, c[1]))
		p.transform(0).has("requests=0")
		p.checkOutput(3)
	}
}

func TestAnEndlessAnswerIsRefused(t *testing.T) {
	p := parallel(t)
	api := serve(t, func(x *exchange) {
		for block := []byte(strings.Repeat(" ", 1<<20)); x.holds("2"); {
			if _, err := x.Write(block); err != nil {
				return
			}
		}
		upper(x)
	})
	p.items(3, nil)
	p.steps(step(api))
	p.transform(0).has("done=2 failed=1")
	equal(t, "message", p.column("failures.jsonl", "message"), "the answer is over the limit of 64 MiB")
}

// Whatever an API does, runs end, account for every item, pay for no answer twice, and reach all that can be done.
func TestRandomFaults(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p, random := parallel(t), rand.New(rand.NewPCG(seed, 0))
			count, doable, texts := 20+random.IntN(200), 0, map[int]string{}
			for id := 1; id <= count; id++ {
				kind := []string{"huge", "odd", "", "fine"}[min(random.IntN(25), 3)]
				if texts[id] = kind; kind != "" {
					texts[id] = fmt.Sprint(kind, random.IntN(count), strings.Repeat("x", random.IntN(3)*20))
				}
				if kind == "fine" {
					doable++
				}
			}
			mostInBatch := 5 + random.IntN(40)
			statusOf := func(x *exchange) int {
				switch luck := rand.New(rand.NewPCG(seed, uint64(x.number))).IntN(12); {
				case luck < 2:
					return []int{429, 503}[luck]
				case x.holds("huge") || len(x.texts()) > mostInBatch:
					return 413
				case x.holds("odd"):
					return 400
				}
				return 200
			}
			api := serve(t, func(x *exchange) {
				refused := func(*exchange) bool { return statusOf(x) != 200 }
				failing(statusOf(x), refused)(x)
			})
			p.items(count, texts)
			batch := fmt.Sprintf("batch: {size: %d, results: data, index: index}", 1+random.IntN(50))
			concurrency := fmt.Sprint("concurrency: ", 1+random.IntN(8))
			p.steps(step(api, batch, concurrency))
			for run := 0; ; run++ {
				r := p.start("transform", "job.yaml", "--json")
				if r.wait() == 0 {
					r.has(fmt.Sprintf("done=%d failed=%d pending=0", doable, count-doable))
					break
				}
				if r.ProcessState.ExitCode() != 75 || run == 8 {
					t.Fatal(r.output())
				}
			}
			p.checkOutput(doable)
			paid := map[string]bool{}
			for _, x := range api.take() {
				for _, text := range x.texts() {
					if statusOf(x) == 200 && paid[text] {
						t.Errorf("paid twice for %q", text)
					}
					paid[text] = paid[text] || statusOf(x) == 200
				}
			}
		})
	}
}
