//go:build unix

package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func TestATTLReachesEveryCopy(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(3, nil)
	p.steps(step(api, batchOf50, "ttl: 30d"))
	p.transform(0)
	p.thresh(0, "report", "job.yaml")
	p.must(os.WriteFile(p.data("cache.db"), []byte(strings.Repeat("\x00", 8192)+p.read("cache.db")[8192:]), 0o666))
	p.must(os.WriteFile(p.data("output.jsonl"), []byte(p.read("output.jsonl")[1:]), 0o666))
	p.must(os.WriteFile(p.data(".output.jsonl.1.tmp"), []byte("DOCUMENT"), 0o666))
	p.transform(0).has("requests=0")
	equal(t, "copies", strings.Join(p.holders("DOCUMENT"), " "),
		"cache.db cache.db.damaged output.jsonl output.jsonl.damaged report.html")

	p.steps(step(api, batchOf50, "ttl: 30d", "result: wrong"))
	p.transform(75)
	time.Sleep(10 * time.Millisecond)
	api.set(failing(503, always))
	p.steps(step(api, batchOf50, "ttl: 10ms"))
	p.transform(75)
	p.leaks("DOCUMENT")
}

func TestAStalledReaderOfTheCacheDoesNotFailARun(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(2000, nil)
	p.steps(step(api, batchOf50))
	p.transform(0)
	export := exec.Command(binary, "cache", "export", p.path("job.yaml"))
	pipe, err := export.StdoutPipe()
	p.must(err)
	p.must(export.Start())
	first := make([]byte, 1)
	_, err = pipe.Read(first)
	p.must(err)

	p.items(2010, nil)
	p.transform(0).has("requests=1")
	rest, err := io.ReadAll(pipe)
	p.must(errors.Join(err, export.Wait()))
	equal(t, "answers exported", strings.Count(string(rest), "DOCUMENT"), 2000)
	p.thresh(0, "cache", "stats", "job.yaml", "--json").has("entries=2010")
}

func TestReplacedFilesKeepTheirModesAndLinks(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(3, nil)
	p.steps(step(api))
	p.transform(0)
	names := []string{"cache.db", "output.jsonl", "failures.jsonl", "spending.jsonl"}
	for _, name := range names {
		p.must(os.Rename(p.data(name), p.path(name)))
		p.must(os.Chmod(p.path(name), 0o600))
		p.must(os.Symlink(p.path(name), p.data(name)))
	}
	p.items(3, map[int]string{1: "edited"})
	p.transform(0)
	p.thresh(0, "cache", "prune", "job.yaml", "--unused").says("erased 1")
	for _, name := range names {
		target, err := os.Readlink(p.data(name))
		p.must(err)
		info, err := os.Stat(target)
		p.must(err)
		equal(t, "the mode of "+name, info.Mode(), 0o600)
	}
}

func TestStoredRepliesFollowAChangedTTL(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(3, nil)
	for _, c := range []struct {
		setting string
		days    int
	}{{"ttl: 1d", 1}, {"ttl: 30d", 30}, {"ttl: 0", 0}, {"ttl: 2d", 2}} {
		p.steps(step(api, batchOf50, c.setting))
		p.transform(0)
		for line := range strings.Lines(p.thresh(0, "cache", "export", "job.yaml").stdout.String()) {
			kept := max(gjson.Get(line, "expires").Time().Sub(gjson.Get(line, "stored").Time()), 0)
			equal(t, "how long an entry is kept", kept, time.Duration(c.days)*24*time.Hour)
		}
	}
	equal(t, "calls", api.calls(), 1)
	p.thresh(0, "cache", "stats", "job.yaml", "--json").has("entries=3")
}
