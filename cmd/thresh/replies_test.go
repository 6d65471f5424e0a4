package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// timesSent counts the requests whose inputs hold a fragment, without forgetting them.
func (s *server) timesSent(fragment string) (times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, x := range s.log {
		if x.holds(fragment) {
			times++
		}
	}
	return times
}

// inputsSent counts, and forgets, the inputs of all requests.
func (s *server) inputsSent() (inputs int) {
	for _, x := range s.take() {
		inputs += len(x.texts())
	}
	return inputs
}

// replying answers with a status and a body where picked, and otherwise as upper does.
func replying(status int, body string, picked func(*exchange) bool) func(*exchange) {
	return func(x *exchange) {
		if picked(x) {
			x.reply(status, "%s", body)
		} else {
			upper(x)
		}
	}
}

func TestStepsWithOneRequestShareItsReply(t *testing.T) {
	p := parallel(t)
	api := serve(t, func(x *exchange) {
		var reply struct {
			Louds   []string `json:"louds"`
			Lengths []int    `json:"lengths"`
		}
		for _, text := range x.texts() {
			reply.Louds = append(reply.Louds, strings.ToUpper(text))
			reply.Lengths = append(reply.Lengths, len(text))
		}
		x.json(reply)
	})
	p.items(7, map[int]string{3: "short"})
	p.steps(step(api, "batch: {size: 3, results: louds}", `result: "@this"`),
		step(api, "name: size", "batch: {size: 5, results: lengths}", `result: "@this"`))
	for range 2 {
		p.transform(0)
		p.checkOutput(7)
		equal(t, "sizes", p.column("output.jsonl", "size"), "14,14,5,14,14,14,14")
		p.remove("output.jsonl")
	}
	equal(t, "inputs paid for", api.inputsSent(), 7)
}

func TestACorrectedIndexCorrectsTheOutput(t *testing.T) {
	for _, before := range []string{"nothing", "an export", "a prune"} {
		p, api := newProject(t), serve(t, upper)
		p.items(6, nil)
		p.steps(step(api, "batch: {size: 3, results: data}"))
		p.transform(0)
		equal(t, "the swapped result", p.lines("output.jsonl")[0].Get("loud").Str, "DOCUMENT 00003")
		switch before {
		case "an export":
			p.thresh(0, "cache", "export", "job.yaml", "answers.jsonl").says("exported 6")
			p.remove("cache.db")
			p.thresh(0, "cache", "import", "job.yaml", "answers.jsonl").says("imported 6")
			p.transform(0).has("requests=0")
		case "a prune":
			p.thresh(0, "cache", "prune", "job.yaml", "--unused").says("erased 0")
		}
		p.steps(step(api, batchOf50))
		p.transform(0).has("requests=0")
		p.checkOutput(6)

		// Each answer now lies in another's entry, which neither a refresh nor a prune may take away.
		p.transform(0, "--refresh", "loud", "--where", "id==1").has("requests=1")
		p.items(5, nil)
		p.thresh(0, "cache", "prune", "job.yaml", "--unused").says("erased 1")
		p.isErasedFrom("cache.db", "DOCUMENT 00006")
		p.remove("output.jsonl")
		p.transform(0).has("requests=0")
		p.checkOutput(5)
	}
}

func (p *project) isErasedFrom(name, text string) {
	p.Helper()
	if slices.Contains(p.holders(text), name) {
		p.Errorf("%q is in %s", text, name)
	}
}

func TestAWrongIndexIsNotKeptForWantOfItsReply(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(4, nil)
	p.steps(step(api, "batch: {results: data}"))
	p.transform(0)
	p.remove("cache.db")
	p.steps(step(api, batchOf50))
	p.transform(0).has("requests=1")
	p.checkOutput(4)
}

func TestANewRuleJudgesStoredReplies(t *testing.T) {
	const busy = `{"status":"BUSY","result":"","data":[{"index":0,"result":""}]}`
	for _, setting := range []string{"concurrency: 1", "batch: {size: 1, results: data, index: index}"} {
		p, api := newProject(t), serve(t, replying(200, busy, holding("2")))
		p.items(3, nil)
		p.steps(step(api, setting))
		p.transform(0)
		api.set(upper)
		for _, c := range [][2]string{{"no_result", "null"}, {"ok", `""`}, {"unusable", "null"}} {
			p.steps(step(api, setting, "errors: [{path: status, equals: BUSY, reason: "+c[0]+"}]"))
			p.transform(0).has("requests=0")
			equal(t, "the result under "+c[0], p.lines("output.jsonl")[1].Get("loud").Raw, c[1])
		}
		p.steps(step(api, setting, "errors: [{path: status, not: OK, reason: rate_limit}]"))
		p.transform(0).has("requests=1")
		p.checkOutput(3)
	}
}

func TestNoPaidReplyIsBoughtAgainAfterAnEdit(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(5, map[int]string{2: "short"})
	p.write("other.jsonl", `{"id":"other","text":"document other"}`)
	strict := []string{"result: length", "schema: {minimum: 10}"}
	p.steps(step(api, strict...))
	p.transform(0).has("done=4 permanent=1 requests=5")
	p.transform(0, "--input", "other.jsonl").has("requests=1")
	p.steps(step(api, append(strict, `body: {text: "{{input}}", prompt: other}`)...))
	p.transform(0).has("requests=5")

	p.steps(step(api, strict...))
	p.remove("failures.jsonl")
	p.transform(0).has("done=4 permanent=1 requests=0")
	p.steps(step(api, "result: length", "schema: {minimum: 1}"))
	p.transform(0).has("done=5 requests=0")
	// A slip in the path is no reason to buy good answers again, however often the job runs with it.
	p.steps(step(api, "result: size"))
	for range 3 {
		p.transform(75, "--retry-failed").has("failed=5 permanent=0 requests=0")
	}
}

func TestWhichRepliesReportAnError(t *testing.T) {
	for member, isError := range map[string]bool{
		`"error":false`: false, `"error":""`: false, `"error":" "`: false, `"error":0`: false, `"error":{}`: false,
		`"error":[]`: false, `"error":{"code":0,"message":""}`: false, `"errors":[],"data":null`: false,
		`"errors":[{"message":"partly"}],"data":{"a":1}`: false, `"errors":[{"message":"a typo"}]`: false,
		`"error":true`: true, `"error":"busy"`: true, `"error":{"code":7}`: true,
		`"errors":[{"message":"busy"}],"data":null`: true, `"errors":[{"message":"busy"}],"data":{"a":null}`: true,
	} {
		p, api := newProject(t), serve(t, replying(200, `{"result":"DOCUMENT 00001",`+member+`}`, always))
		p.items(1, nil)
		p.steps(step(api))
		if isError {
			p.transform(75).has("done=0 permanent=0")
		} else {
			p.transform(0).has("done=1 requests=1")
		}
	}
}

func TestSchemasCountInDecimal(t *testing.T) {
	p, api := parallel(t), serve(t, func(x *exchange) { x.reply(200, `{"result":%s}`, x.texts()[0]) })
	p.items(4, map[int]string{1: "19.99", 2: "0.07", 3: "19.995", 4: "1e999999999"})
	p.steps(step(api, "schema: {type: number, multipleOf: 0.01}"))
	p.transform(0).has("done=2 permanent=2")
	equal(t, "results", p.column("output.jsonl", "loud"), "19.99,0.07")
	p.steps(step(api, `schema: {$ref: "file://`+p.path("in.jsonl")+`"}`))
	p.transform(2).says("not a JSON Schema")
}

func TestAReplyWithNoResultAmongOthersIsPaidForOnce(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, rule string
	}{
		{200, `{"result":null}`, `path: "result", absent: true`},
		{200, `{"status":"NOT_FOUND"}`, `path: "result", absent: true`},
		{204, ``, `status: 204, equals: ""`},
	} {
		for _, id := range []string{"1", "3", "5"} {
			p, api := newProject(t), serve(t, replying(c.status, c.body, holding(id)))
			p.items(5, nil)
			p.write("other.jsonl", `{"id":"other","text":"other"}`)
			p.steps(step(api, "concurrency: 1"))
			p.transform(0).has("done=4 permanent=1")
			rule := "errors: [{" + c.rule + ", reason: no_result}]"
			equal(t, "the message gives "+rule, strings.Contains(p.column("failures.jsonl", "message"), rule), true)
			p.transform(0, "--input", "other.jsonl")
			p.transform(0).has("permanent=1")
			p.steps(step(api, "errors: [{status: 418, reason: quota}]"))
			p.transform(0).has("permanent=1")
			p.steps(step(api, rule))
			p.transform(0).has("done=5")
			equal(t, "times that the no-match was paid for", api.timesSent(id), 1)
		}
	}
}

func TestRepliesThatAllLackAResultAreAskedAgain(t *testing.T) {
	for _, body := range []string{`{"status":"busy"}`, `{"result":null}`} {
		p, api := newProject(t), serve(t, replying(200, body, always))
		p.steps(step(api))
		for _, count := range []int{4, 10} {
			api.set(replying(200, body, always))
			p.items(count, nil)
			for range 3 {
				p.transform(75).has("permanent=0")
			}
			api.set(upper)
			p.transform(0)
			p.checkOutput(count)
		}
	}
}

// withoutElements answers a batch as upper does, but for the texts that hold a fragment.
func withoutElements(fragment, instead string) func(*exchange) {
	return func(x *exchange) {
		var elements []string
		for i, text := range x.texts() {
			switch {
			case !strings.Contains(text, fragment):
				elements = append(elements, fmt.Sprintf(`{"index":%d,"result":%q}`, i, strings.ToUpper(text)))
			case instead != "":
				elements = append(elements, fmt.Sprintf(`{"index":%d,%s}`, i, instead))
			}
		}
		x.reply(200, `{"data":[%s]}`, strings.ReplaceAll(strings.Join(elements, ","), `"index":0,`, ""))
	}
}

func TestABatchKeepsTheResultsThatItHas(t *testing.T) {
	for _, id := range []string{"00001", "00007", "00050"} {
		for instead, inputs := range map[string]int{"": 51, `"result":null`: 50} {
			p, api := newProject(t), serve(t, withoutElements(id, instead))
			p.items(50, nil)
			p.steps(step(api, batchOf50))
			p.transform(0).has("done=49 permanent=1")
			p.checkOutput(49)
			rule := p.column("failures.jsonl", "message")
			p.steps(step(api, batchOf50, rule[strings.Index(rule, "errors: "):]))
			p.transform(0).has("done=50")
			equal(t, "results", strings.Count(p.read("output.jsonl"), `"loud":"DOC`), 49)
			equal(t, "inputs paid for", api.inputsSent(), inputs)
		}
	}
}

func TestACacheIsRefilledEvenAfterARefusedRun(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(1, nil)
	p.steps(step(api))
	p.transform(0)
	p.remove("cache.db")
	p.transform(2, "--input", "typo.jsonl")
	p.thresh(0, "cache", "prune", "job.yaml")
	p.items(2, map[int]string{2: "document 00001"})
	p.transform(0, "--dry-run").has("requests=0")
	p.transform(0).has("done=2 requests=0")
}

func TestAnErrorIsNeverANoMatch(t *testing.T) {
	const rule = "errors: [{path: result, absent: true, reason: no_result}]"
	const listed = `"errors":[{"message":"the database is down"}]`
	for _, c := range []struct {
		status, exit  int
		body, setting string
	}{
		{401, 77, `{"detail":"no key"}`, "pace: 0"},
		{503, 75, `{}`, "pace: 0"},
		{200, 75, `{"error":"down"}`, "pace: 0"},
		{200, 75, `{"data":{"__typename":"Query"},` + listed + `}`, "pace: 0"},
		{200, 75, `{"data":[{"result":"DOCUMENT 00001"},null],` + listed + `}`, "batch: {results: data}"},
	} {
		for _, errors := range []string{rule, "retries: 1"} {
			p, api := newProject(t), serve(t, replying(c.status, c.body, holding("2")))
			p.items(2, nil)
			p.steps(step(api, c.setting, errors, "concurrency: 1"))
			p.transform(c.exit).has("done=1 permanent=0")
			api.set(upper)
			p.transform(0).has("requests=1")
			p.checkOutput(2)
		}
	}
}

func TestASlipInABatchIsNotPaidFor(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(6, nil)
	p.steps(step(api, "batch: {results: data, index: length}"))
	p.transform(75).has("requests=1")
	for _, slip := range []string{"batch: {results: data, index: length}", `batch: {results: "[data]"}`} {
		p.steps(step(api, batchOf50))
		p.transform(0).has("requests=0")
		p.checkOutput(6)
		p.steps(step(api, slip))
		p.transform(75).has("requests=0")
	}
}
