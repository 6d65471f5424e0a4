package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"thresh/cmd/thresh/demo"
	"thresh/collect/browser"
	"thresh/pipeline"
	"thresh/pipeline/inspect"
	"thresh/pipeline/words"
)

type demoCommand struct {
	Dir   string `default:"thresh-demo" help:"Where the demo's job and data go."`
	Serve bool   `help:"Only serve the shop and the API, for the job that init writes."`
}

// demoMark tells the demo's own job file, which it may replace, from a user's.
const demoMark = "# Written by thresh demo, which replaces this file and its data each time.\n"

func (c *demoCommand) Run(ctx context.Context, std streams) error {
	address := "127.0.0.1:0"
	if c.Serve {
		address = demo.Address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	site := demo.New()
	server, origin := &http.Server{Handler: site, ReadHeaderTimeout: time.Minute}, "http://"+listener.Addr().String()
	say := func(format string, args ...any) { fmt.Fprintf(std.err, format+"\n", args...) }
	say("demo: a shop, and a rate-limited demo API that converts inches and pounds to metric, are at %s", origin)
	if c.Serve {
		return server.Serve(listener)
	}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	_, noBrowser := browser.Find("")
	if noBrowser != nil {
		say("demo: no browser was found, so this collects the shop's server-rendered pages over HTTP")
	}
	files, err := c.prepare(demo.Job(origin, noBrowser == nil))
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	thresh := func(name string, flags ...string) error {
		say("\n$ %s", files.Command(name, flags...))
		command := exec.CommandContext(ctx, self, append([]string{name, files.Path}, flags...)...)
		command.Stdout, command.Stderr = std.out, std.err
		return command.Run()
	}
	if err := thresh("collect"); err != nil {
		return err
	}
	if err := thresh("transform"); err != nil {
		return err
	}
	paid := site.Answered()
	if err := thresh("transform"); err != nil {
		return err
	}
	again := site.Answered() - paid
	if err := thresh("show", "--limit", "2"); err != nil {
		return err
	}
	say("\ndemo: the API answered %s in the first transform, and %d in the second.", words.Count(paid, "call"), again)
	say("demo: read %s, then try: %s", files.Path, files.Command("report"))
	return nil
}

func (c *demoCommand) prepare(text string) (inspect.Job, error) {
	files := inspect.Job{Path: filepath.Join(c.Dir, "shop.yaml")}
	earlier, _ := os.ReadFile(files.Path)
	folder := string(pipeline.DefaultFolder(files.Path))
	if _, noData := os.Stat(folder); (earlier != nil || noData == nil) && !strings.Contains(string(earlier), demoMark) {
		return files, pipeline.Errorf(pipeline.Usage,
			"%s holds a job or data that is not the demo's; choose another --dir", c.Dir)
	}
	if err := os.RemoveAll(folder); err != nil {
		return files, err
	}
	return files, writeJob(files.Path, demoMark+text)
}
