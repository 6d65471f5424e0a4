package main

import (
	"os"
	"strings"
	"testing"
)

// placing gives a place for each text, and a floor only for the third.
func placing(x *exchange) {
	if x.holds("3") {
		x.reply(200, `{"result":{"lat":1,"floor":2}}`)
	} else {
		x.reply(200, `{"result":{"lat":1}}`)
	}
}

func TestAStepWaitsUntilAResultHasItsField(t *testing.T) {
	p, geo, api := parallel(t), serve(t, placing), serve(t, upper)
	p.items(5, nil)
	first := step(geo, "name: geo", "concurrency: 1")
	p.steps(first, step(api, `input: "{{text}} at {{geo.flor}}"`))
	p.transform(75, "--limit", "2").says("no result has the field geo.flor")
	p.transform(65).has("steps.0.requests=3").says("no result has the field geo.flor")
	equal(t, "requests with a hole", api.calls(), 0)

	p.steps(first, step(api, `input: "{{text}} at {{geo.floor}}"`))
	p.transform(0).has("done=5 requests=5")
	p.items(6, nil)
	p.transform(0).has("done=6 requests=2")
}

func TestANameThatLooksLikeJSONPathIsASlipOnlyIfNoItemHasIt(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.write("in.csv", "Key[0],Address[1],.NET version\n1,a,b\n")
	const job = "transform:\n  input: in.csv\n  id: %s\n  steps:\n%s"
	p.job(job, "Key[0]", step(api, `input: "{{Address[1]}} {{$.text}}"`))
	p.transform(2).says("data.0.text")
	p.job(job, "$.id", step(api, "input: Address[1]"))
	p.transform(2).says("data.0.text")
	equal(t, "requests", api.calls(), 0)
	p.job(job, "Key[0]", step(api, `input: "{{Address[1]}} {{.NET version}}"`))
	p.transform(0)
	equal(t, "the result", p.column("output.jsonl", "loud"), "A B")
}

func TestABlankOptionalInputDoesNotVouchForAResultPath(t *testing.T) {
	p, api := parallel(t), serve(t, placing)
	p.items(3, map[int]string{1: ""})
	p.steps(step(api, "optional: true", "result: result.latt"))
	for range 3 {
		p.transform(75).has("permanent=0")
	}
}

func TestASchemaMayBeOfAnEarlierDraft(t *testing.T) {
	p, api := parallel(t), serve(t, replying(200, `{"result":[1]}`, always))
	p.items(1, nil)
	p.steps(step(api, "schema: {type: array, items: [{type: string}]}"))
	p.transform(0).has("permanent=1")
	p.steps(step(api, "schema: {type: array, items: [{type: number}]}"))
	p.transform(0).has("done=1")
}

func TestAForecastNamesAFieldThatNoStoredResultHas(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(3, nil)
	first := step(api, "name: first", `result: "@this"`)
	p.steps(first, step(api, `input: "{{text}}: {{first.lenght}}"`))
	p.transform(0, "--dry-run")
	p.steps(first)
	p.transform(0)
	p.steps(first, step(api, `input: "{{text}}: {{first.lenght}}"`))
	p.transform(65, "--dry-run").says("no result has the field first.lenght")
	p.steps(first, step(api, `input: "{{text}}: {{first.length}}"`))
	p.transform(0, "--dry-run").has("requests=3")
}

func TestAQueryNamesAColumnAsItIsWritten(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.write("in.jsonl", `{"id":1,"text":"a","Address[1]":"x"}`+"\n"+`{"id":2,"text":"b"}`)
	p.steps(step(api))
	p.transform(0)
	p.thresh(0, "export", "job.yaml", "--format", "json", "--where", "Address[1]").has("#.id=[1]")
	p.thresh(2, "export", "job.yaml", "--where", "Address[2]")
	p.transform(2, "--refresh", "loud", "--where", `Address[2]!="x"`)
	p.transform(0).has("requests=0 stale=0")
}

func TestAQueryInTheWrongCaseIsRefused(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(2, nil)
	p.steps(step(api))
	p.transform(0)
	p.transform(2, "--refresh", "loud", "--where", "ID==1").says("it is written id")
	p.thresh(0, "export", "job.yaml", "--where", "discount>0")
}

func TestAColumnThatEveryItemHasLostStopsTheRun(t *testing.T) {
	for _, column := range []string{`"id"`, `"text"`} {
		p, api := newProject(t), serve(t, upper)
		p.items(12, nil)
		p.steps(step(api, "optional: true"))
		p.transform(0)
		before := p.read("output.jsonl")
		input, err := os.ReadFile(p.path("in.jsonl"))
		p.must(err)
		p.write("in.jsonl", strings.ReplaceAll(string(input), column, strings.ToUpper(column)))
		p.transform(65).says("which 12 live items had", "--accept")
		equal(t, "the output", p.read("output.jsonl"), before)
		p.transform(0, "--accept").has("requests=0")
		p.transform(0)
	}
}

func TestASchemaMayAskForPlainText(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(3, map[int]string{1: "yes", 2: `"no"`, 3: "maybe"})
	p.steps(step(api, `schema: {type: string, enum: ["YES", "NO"]}`))
	p.transform(0).has("done=2 permanent=1")
	equal(t, "results", p.column("output.jsonl", "loud"), "YES,NO")
}
