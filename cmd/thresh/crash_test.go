//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestTransformSurvivesTwentyKills(t *testing.T) {
	const items, concurrency, kills = 3000, 8, 20
	p, random := parallel(t), rand.New(rand.NewPCG(7, 7))
	api := serve(t, func(x *exchange) {
		time.Sleep(time.Millisecond)
		upper(x)
	})
	p.items(items, nil)
	p.steps(step(api))
	for kill := range kills {
		r, until := p.start("transform", "job.yaml"), api.seen()+1+random.IntN(80)
		if kill%4 == 0 { // some land while it is starting up
			time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
		} else {
			eventually(t, "requests", func() bool { return api.seen() >= min(until, items) })
		}
		r.kill()
	}
	p.thresh(0, "status", "job.yaml", "--json").has("transform.state=killed")
	p.transform(0).has("done=3000")
	p.checkOutput(items)
	atMost(t, "repeats", api.calls()-items, kills*concurrency)
}

func TestOneKillRepeatsOnlyWhatWasOnTheWire(t *testing.T) {
	p := parallel(t)
	api := serve(t, func(x *exchange) {
		if x.number > 30 {
			x.hang()
		}
		upper(x)
	})
	p.items(100, nil)
	p.steps(step(api, "concurrency: 4"))
	r := p.start("transform", "job.yaml")
	eventually(t, "every worker to be waiting", func() bool {
		return api.seen() == 34 && strings.Count(p.read("output.jsonl"), "\n") == 30
	})

	p.transform(75).has("stopped=locked").says("another transform")
	p.thresh(0, "status", "job.yaml", "--json").has("transform.state=running")
	p.thresh(0, "show", "job.yaml").says("DOCUMENT 0000")
	p.thresh(0, "export", "job.yaml", "--format", "json").has("#=30")
	p.thresh(0, "report", "job.yaml")

	r.kill()
	p.must(os.WriteFile(p.data("output.jsonl"), []byte(p.read("output.jsonl")+`{"id":31,"text":"docu`), 0o666))
	api.set(upper)
	p.transform(0).has("requests=70")
	p.checkOutput(100)
	equal(t, "runs", p.column("runs.jsonl", "stopped"), "killed,")
}

func TestTheFirstSignalDrainsAndTheSecondQuits(t *testing.T) {
	p, release := parallel(t), make(chan struct{})
	api := serve(t, func(x *exchange) {
		select {
		case <-release:
			upper(x)
		case <-x.request.Context().Done():
		}
	})
	p.items(50, nil)
	p.steps(step(api, "concurrency: 3"))
	r := p.start("transform", "job.yaml", "--json")
	eventually(t, "requests", func() bool { return api.seen() == 3 })
	p.must(r.Process.Signal(syscall.SIGTERM))
	time.Sleep(300 * time.Millisecond)
	close(release)
	r.exits(143).has("stopped=interrupted").says("signal again")
	p.checkOutput(api.calls())

	api.set((*exchange).hang)
	r = p.start("transform", "job.yaml")
	eventually(t, "requests", func() bool { return api.seen() == 3 })
	p.must(r.Process.Signal(os.Interrupt))
	time.Sleep(100 * time.Millisecond)
	p.must(r.Process.Signal(os.Interrupt))
	r.exits(130)
}

// A limit on file size fails writes as a full disk does, and needs no privilege.
func TestAFullDiskStopsTheBuying(t *testing.T) {
	for name, padding := range map[string]int{"the cache fills": 0, "the output fills": 20_000} {
		t.Run(name, func(t *testing.T) {
			p, api := parallel(t), serve(t, upper)
			text, pad := strings.Repeat("t", 2000), strings.Repeat("p", padding)
			var input strings.Builder
			for id := 1; id <= 300; id++ {
				fmt.Fprintf(&input, "{\"id\":%d,\"text\":\"%d%s\",\"pad\":\"%s\"}\n", id, id, text, pad)
			}
			p.write("in.jsonl", input.String())
			p.steps(step(api, "concurrency: 4"))
			const limited = `ulimit -f 256; exec "$0" transform job.yaml`
			p.startProgram("bash", "-c", limited, binary).exits(1).says("too large")
			atMost(t, "calls beyond the lines written", api.seen()-len(p.lines("output.jsonl")), 12)
			p.transform(0)
			p.checkOutput(300)
			atMost(t, "repeats", api.calls()-300, 4)
		})
	}
}

func TestADamagedCacheIsSetAside(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"cut in half": func(file []byte) []byte { return file[:len(file)/3] },
		"emptied":     func([]byte) []byte { return nil },
		"head zeroed": func(file []byte) []byte { clear(file[:8192]); return file },
		"a value changed": func(file []byte) []byte {
			return []byte(strings.ReplaceAll(string(file), "DOCUMENT 00007", "DOCUMENT 00008"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, api := parallel(t), serve(t, upper)
			p.items(300, nil)
			p.steps(step(api))
			p.transform(0)
			broken := damage([]byte(p.read("cache.db")))
			p.must(os.WriteFile(p.data("cache.db"), broken, 0o666))
			p.transform(0).has("done=300 requests=0").says("damaged", "set it aside")
			equal(t, "the file set aside", p.read("cache.db.damaged") == string(broken), true)

			p.must(os.WriteFile(p.data("cache.db"), broken, 0o666))
			p.remove("output.jsonl")
			r := p.transform(0)
			p.checkOutput(300)
			if want, known := map[string]string{"head zeroed": "0", "a value changed": "1"}[name]; known {
				r.has("requests=" + want)
			}
		})
	}
}
