package main

import (
	"bufio"
	"fmt"
	"os"

	"thresh/pipeline"
	"thresh/pipeline/report"
	"thresh/pipeline/safefile"
)

type reportCommand struct{ jobFlags }

func (c *reportCommand) Run(std streams) error {
	j, err := c.load()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(j.files.Folder), 0o777); err != nil {
		return err
	}
	path := j.files.Folder.Path(pipeline.ReportFile)
	if err := safefile.Replace(path, func(w *bufio.Writer) error { return report.Write(w, j.files) }); err != nil {
		return err
	}
	_, err = fmt.Fprintln(std.out, path)
	return err
}
