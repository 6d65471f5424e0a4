//go:build unix

package main

import (
	"io/fs"
	"os"
	"strings"
	"testing"
)

// signedInJob writes a job of both phases, whose collect section has the setting.
func (p *project) signedInJob(setting string) {
	site, api := serve(p.T, shop{count: 1}.handle), serve(p.T, upper)
	p.write("cookies.txt", "127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tsession-0123456789abcdef\n")
	p.items(1, nil)
	p.job("collect:\n  start: %s/list/1\n  render: http\n  pace: 0\n  %s\n  pages:%s"+
		"transform:\n  input: in.jsonl\n  steps:\n%s", site.URL, setting, shopPages, step(api))
}

func (p *project) mode(name string) fs.FileMode {
	p.Helper()
	info, err := os.Stat(p.path(name))
	p.must(err)
	return info.Mode().Perm()
}

// usualMode returns what the umask leaves of a new folder's mode.
func (p *project) usualMode() fs.FileMode {
	p.must(os.Mkdir(p.path("usual"), 0o777))
	return p.mode("usual")
}

func TestDataBehindALoginIsPrivate(t *testing.T) {
	const cookies = "cookies: cookies.txt"
	for _, c := range []struct {
		setting, command string
		exit             int
	}{
		{cookies, "collect job.yaml", 0},
		{cookies, "collect job.yaml --data data/job/", 0},
		{cookies, "run job.yaml", 0},
		{cookies, "transform job.yaml", 0},
		{cookies, "cache import job.yaml", 0},
		{cookies, "cache prune job.yaml", 0},
		{cookies, "report job.yaml", 0},
		{cookies, "transform job.yaml --no-such-flag", 2},
		{"login: {check: a.out}", "report job.yaml", 0},
		{"login: {chekc: a.out}", "run job.yaml", 2},
	} {
		t.Run(c.command, func(t *testing.T) {
			p := parallel(t)
			p.signedInJob(c.setting)
			p.thresh(c.exit, strings.Fields(c.command)...)
			equal(t, "the folder's mode", p.mode("data/job"), 0o700)
			equal(t, "its parent's mode", p.mode("data"), p.usualMode())
		})
	}
}

func TestOtherDataFoldersAreNotMadePrivate(t *testing.T) {
	p := parallel(t)
	p.signedInJob("")
	p.collect(0)
	equal(t, "the mode without a login", p.mode("data/job"), p.usualMode())
	p.must(os.Chmod(p.data(""), 0o750))
	p.signedInJob("cookies: cookies.txt")
	p.collect(0)
	equal(t, "the mode of a folder that exists", p.mode("data/job"), 0o750)
}

func TestLookingAtAJobWithALoginCreatesNoFolder(t *testing.T) {
	p := parallel(t)
	p.signedInJob("cookies: cookies.txt")
	p.transform(0, "--dry-run")
	p.transform(2, "--dry-run", "--no-such-flag")
	p.thresh(0, "try", "job.yaml")
	p.thresh(0, "status", "job.yaml")
	p.thresh(0, "cache", "stats", "job.yaml")
	equal(t, "the folder exists", p.exists(""), false)
}
