package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const marks = "[id,price,loud,_meta.stale,_meta.failed]"

func TestALineShowsTheItemsCurrentMembers(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.steps(step(api, "retries: 0"))
	night := func(exit int, text string, price int, want string) {
		t.Helper()
		p.write("in.jsonl", fmt.Sprintf("{\"id\":1,\"text\":%s,\"price\":%d}\n{\"id\":2,\"text\":\"b\"}", text, price))
		p.transform(exit)
		equal(t, "the line", p.lines("output.jsonl")[0].Get(marks).Raw, want)
	}
	night(0, `"a"`, 1, `[1,1,"A"]`)
	api.set(failing(503, always))
	night(75, `"edited"`, 2, `[1,2,"A",true]`)
	night(75, `"edited"`, 3, `[1,3,"A",true]`)
	p.thresh(0, "export", "job.yaml").says("1 stale, 1 failed")
	api.set(failing(413, always))
	night(0, `"edited"`, 4, `[1,4,null,true]`)
	equal(t, "marks", p.lines("output.jsonl")[0].Get("_meta.@keys").Raw, `["failed","transform"]`)
	night(0, `null`, 5, `[1,5,null,true]`)
	night(0, `"a"`, 6, `[1,6,"A"]`)
}

func TestAFailedStepNullsOnlyWhatItHoldsUp(t *testing.T) {
	p, api := parallel(t), serve(t, failing(413, holding("huge")))
	p.steps(step(api), step(api, "name: size", "input: loud", "result: length"), step(api, "name: own", "input: note"))
	p.write("in.jsonl", `{"id":1,"text":"a","note":"n"}`)
	p.transform(0)
	p.write("in.jsonl", `{"id":1,"text":"huge","note":"n"}`)
	p.transform(0).has("permanent=1")
	equal(t, "results", p.column("output.jsonl", "[loud,size,own]"), `[null,null,"N"]`)
}

func TestGoneItemsAreNotSent(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	const gone = `,"_meta":{"gone":"2024-01-01T00:00:00Z"}`
	write := func(mark string) {
		p.write("in.jsonl", `{"id":1,"text":"a"}`+"\n"+`{"id":2,"text":"b"`+mark+"}\n"+`{"id":3,"text":"c"`+gone+"}")
	}
	p.steps(step(api))
	write("")
	p.transform(0).has("items=3 done=3 gone=1 requests=2")
	write(gone)
	p.steps(step(api), step(api, "name: size", "result: length", "query: {v: 2}"))
	p.transform(0, "--dry-run").has("requests=1")
	p.transform(0).has("gone=2 requests=1")
	equal(t, "results", p.column("output.jsonl", "[loud,size]"), `["A",1],["B",null],[null,null]`)
	p.thresh(0, "export", "job.yaml", "--format", "json").has("#.id=[1]").says("2 gone items")
	p.thresh(0, "export", "job.yaml", "--format", "json", "--all").has("#.id=[1,2,3]")
	write("")
	p.transform(0).has("requests=1")
}

func TestItemsAreMarkedGoneOnlyOnEvidence(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.steps(step(api))
	p.items(10, nil)
	p.transform(0)
	p.write("other.jsonl", `{"id":"other","text":"x"}`)
	p.transform(0, "--input", "other.jsonl").has("gone=0")
	p.items(8, nil)
	p.transform(0).has("left=2 gone=2")
	p.items(9, nil)
	p.transform(0).has("gone=1 requests=0")

	p.write("in.jsonl", strings.Replace(p.readInput(), `{"id":9,`, `{"id":9`, 1))
	p.transform(65).has("gone=1 kept=1").says("cannot be read")

	// Another file altogether, which a second run must not take for the right one either.
	p.items(12, nil)
	p.write("in.jsonl", strings.ReplaceAll(p.readInput(), `"id":`, `"id":100`))
	for range 2 {
		p.transform(0).has("gone=1 kept=9").says("keeps only 0 of 9", "--accept")
	}
	p.thresh(0, "status", "job.yaml").says("9 missing from the input", "--accept")
	p.transform(0, "--accept").has("left=9 gone=10")
	p.thresh(0, "export", "job.yaml", "--format", "json").has("#=13 12.id=other")

	p.write("in.jsonl", "")
	p.transform(65, "--prune").says("--accept")
	p.thresh(65, "cache", "prune", "job.yaml", "--unused").says("--accept")
	p.count("output.jsonl", 23)
	p.transform(0, "--prune", "--accept").has("pruned=23")
}

func (p *project) readInput() string {
	text, err := os.ReadFile(p.path("in.jsonl"))
	p.must(err)
	return string(text)
}

func TestASheetWithoutIDsIsJudgedByItsRows(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.job("transform:\n  input: in.csv\n  steps:\n%s", step(api, `input: "{{Street No.}}, {{Size [m²]}}"`))
	p.write("in.csv", "Street No.,Size [m²]\na,1\nb,2\nc,3\n")
	p.transform(0)
	p.write("in.csv", "Street No.,Size [m²]\nx,1\ny,2\nz,3\n")
	p.transform(0).has("left=3")
	p.thresh(0, "export", "job.yaml", "--format", "csv", "--fields", "Street No.,loud").says(`x,"X, 1"`, "3 gone")
	p.write("in.csv", "Street No.,Size [m²]\nx,1\n")
	p.transform(0).has("kept=2").says("1 row where it had 3")

	api.take()
	p.job("transform:\n  input: in.csv\n  steps:\n%s", step(api, `input: "{{Stret}}, {{Size [m²]}}"`, "optional: true"))
	p.transform(65).says("no item has the field Stret", "Street No.")
	equal(t, "calls", api.calls(), 0)
}

func TestExportHasEachIDOnceAfterAFault(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(6, nil)
	p.steps(step(api, "concurrency: 1"))
	p.transform(0)
	edited := strings.ReplaceAll(p.readInput(), "document", "edited")
	p.write("in.jsonl", edited)
	api.set(func(x *exchange) {
		if err := os.WriteFile(p.path("in.jsonl"), []byte(strings.ToUpper(edited)), 0o666); err != nil {
			t.Error(err)
		}
		upper(x)
	})
	p.transform(75).has("stopped=input_changed")
	p.count("output.jsonl", 6)

	// As a kill leaves it, and with no run to say so.
	p.must(os.WriteFile(p.data("output.jsonl"), []byte(p.read("output.jsonl")+p.read("output.jsonl")), 0o666))
	p.thresh(0, "export", "job.yaml", "--format", "json").has("#.id=[1,2,3,4,5,6]")
}

// Whatever happens to items and steps, a store that follows chunks.jsonl has just the output's live chunks.
func TestTheChunkLogKeepsAStoreInStep(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p, api, random := parallel(t), serve(t, upper), rand.New(rand.NewPCG(seed, 3))
			store, backup := map[string]string{}, ""
			p.must(os.MkdirAll(p.data(""), 0o777))
			for night := range 12 {
				p.write("in.jsonl", randomDocuments(random))
				name := []string{"name: loud", "name: other"}[random.IntN(5)/4]
				p.steps(step(api, name, "retries: 0", []string{"chunk: {size: 8}", "concurrency: 8"}[random.IntN(8)/7]))
				api.set(failing(413, holding("huge")))
				if random.IntN(4) == 0 {
					api.set(failing(503, always))
				}
				flags := [][]string{nil, {"--accept"}, {"--prune", "--accept"}}[random.IntN(3)]
				switch random.IntN(6) {
				case 0:
					p.remove("output.jsonl")
				case 1:
					p.write("data/job/output.jsonl", backup)
				}
				p.start(append([]string{"transform", "job.yaml"}, flags...)...).wait()
				if night%4 == 0 {
					backup = p.read("output.jsonl")
				}

				live := p.liveChunks()
				if p.exists("chunks.jsonl") {
					p.applyChunkLog(store, live)
				}
				if !maps.Equal(store, live) {
					t.Fatalf("after night %d the store has %v, and the output %v", night, store, live)
				}
			}
		})
	}
}

func randomDocuments(random *rand.Rand) string {
	var lines strings.Builder
	for id := range 6 {
		text := strings.Repeat([]string{"one one ", "two two ", "huge "}[random.IntN(7)/3], random.IntN(4))
		if random.IntN(5) > 0 {
			fmt.Fprintf(&lines, `{"id":%d,"text":%q,"_meta":{"gone":%t}}`+"\n", id, text, random.IntN(6) == 0)
		}
	}
	return lines.String()
}

func (p *project) liveChunks() map[string]string {
	chunks := map[string]string{}
	for _, line := range p.lines("output.jsonl") {
		for _, name := range []string{"loud", "other"} {
			if gone := line.Get("_meta.gone"); gone.Exists() && gone.Type != gjson.False || !line.Get(name).IsArray() {
				continue
			}
			for i, chunk := range line.Get(name).Array() {
				chunks[fmt.Sprintf(`[%s,%q,%d]`, line.Get("id").Raw, name, i)] = chunk.Raw
			}
		}
	}
	return chunks
}

func (p *project) applyChunkLog(store, live map[string]string) {
	for _, change := range p.lines("chunks.jsonl") {
		key := change.Get("[id,step,chunk]").Raw
		delete(store, key)
		if change.Get("change").Str == "upsert" {
			store[key] = live[key]
		}
	}
	p.remove("chunks.jsonl")
}

func TestLinesFromAnEarlierInputFollowTheJob(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.write("monday.jsonl", `{"text":"a"}`)
	p.write("tuesday.jsonl", `{"text":"bb"}`)
	p.steps(step(api, "name: first", "result: length"))
	p.transform(0, "--input", "monday.jsonl")
	p.steps(step(api))
	p.transform(0, "--input", "tuesday.jsonl").has("requests=1 stale=0")
	equal(t, "lines", p.column("output.jsonl", "[text,first,loud]"), `["bb","BB"],["a","A"]`)

	p.steps(step(api, "query: {v: 2}"))
	p.transform(0, "--input", "tuesday.jsonl").has("requests=1 stale=1")
	equal(t, "lines", p.column("output.jsonl", "[loud,_meta.stale]"), `["BB"],["A",true]`)
	p.transform(0, "--input", "monday.jsonl").has("requests=1 stale=0")
	p.count("output.jsonl", 2)
}

func TestChunksFollowAChangeOfID(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.write("in.jsonl", `{"id":1,"sku":"s","text":"a"}`)
	for _, id := range []string{"id", "sku", "none"} {
		p.job("transform:\n  input: in.jsonl\n  id: %s\n  steps:\n%s", id, step(api, "chunk: 9"))
		r := p.transform(0)
		equal(t, "the warning", strings.Contains(r.output(), "no item has the id field"), id == "none")
	}
	changes := strings.Split(p.column("chunks.jsonl", "[id,change]"), "],")
	equal(t, "changes", fmt.Sprint(changes[:3], changes[4]), `[[1,"upsert" [1,"delete" ["s","upsert"]["s","delete"]`)
}

func TestAStepIsNotCalledBlankForItemsThatNeverReachedIt(t *testing.T) {
	p, api := parallel(t), serve(t, failing(413, holding("huge")))
	p.write("in.jsonl", `{"id":1,"text":"huge","note":"n"}`+"\n"+`{"id":2,"text":"a"}`)
	p.steps(step(api), step(api, "name: own", "input: note"))
	p.transform(0).has("permanent=2")
}

func TestExportKeepsMembersThatFlattenToOneName(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.write("in.jsonl", `{"id":1,"text":"a","g":{"x":7},"g.x":8}`)
	p.steps(step(api))
	p.transform(0)
	p.thresh(0, "export", "job.yaml", "--format", "csv").says(`g.x,g\.x`, "7,8")
}

func TestAnEditAfterTheCacheIsLostBuysOnlyItsOwnChunk(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.steps(step(api, "chunk: 5"))
	p.items(1, map[int]string{1: "one two three"})
	p.transform(0).has("requests=3")
	p.remove("cache.db")
	for _, last := range []string{"four", "five"} {
		p.items(1, map[int]string{1: "one two " + last})
		p.transform(0).has("requests=1")
	}
	equal(t, "chunks", p.column("output.jsonl", "loud.#.result"), `["ONE","TWO","FIVE"]`)
	p.transform(0, "--refresh", "loud").has("requests=3")
}

func TestTheChunkLogRecoversFromAKillAndARollback(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.steps(step(api, "chunk: 5", "concurrency: 1"))
	p.items(1, map[int]string{1: "one"})
	p.transform(0)
	backup := p.read("output.jsonl")
	p.items(3, map[int]string{1: "two three", 2: "four", 3: "hang"})
	api.set(func(x *exchange) {
		if x.holds("hang") {
			x.hang()
		}
		upper(x)
	})
	killed := p.start("transform", "job.yaml")
	eventually(t, "the last request", func() bool { return api.seen() == 5 })
	killed.kill()
	store := map[string]string{}
	p.applyChunkLog(store, p.liveChunks())

	p.write("data/job/output.jsonl", backup)
	p.items(1, map[int]string{1: "one"})
	p.transform(0)
	p.applyChunkLog(store, p.liveChunks())
	equal(t, "the store", fmt.Sprint(store), fmt.Sprint(p.liveChunks()))
}
