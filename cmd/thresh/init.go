package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"thresh/cmd/thresh/demo"
	"thresh/pipeline"
	"thresh/pipeline/inspect"
	"thresh/pipeline/safefile"
)

const schemaFile = "thresh.schema.json"

type initCommand struct {
	Job string `arg:"" optional:"" default:"job.yaml" help:"The file to write; job.yaml if absent."`
}

func (c *initCommand) Run(std streams) error {
	if _, err := os.Lstat(c.Job); !errors.Is(err, fs.ErrNotExist) {
		return pipeline.Errorf(pipeline.Usage, "%s exists already; name another file", c.Job)
	}
	if err := writeJob(c.Job, demo.Job("http://"+demo.Address, true)); err != nil {
		return err
	}
	fmt.Fprintf(std.err, "init: wrote %s, and %s for your editor. "+
		"As it stands it runs on the demo shop:\n\n  thresh demo --serve &\n  %s\n",
		c.Job, schemaFile, inspect.Job{Path: c.Job}.Command("run"))
	return nil
}

// writeJob writes a job file with the schema beside it.
func writeJob(path, text string) error {
	schema, err := jobSchema()
	if err != nil {
		return err
	}
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if err := safefile.Write(filepath.Join(folder, schemaFile), schema); err != nil {
		return err
	}
	return safefile.Write(path, []byte("# yaml-language-server: $schema="+schemaFile+"\n"+text))
}
