package main

import (
	"bufio"
	"fmt"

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
	if err := j.writeReport(); err != nil {
		return err
	}
	_, err = fmt.Fprintln(std.out, j.files.Folder.Path(pipeline.ReportFile))
	return err
}

func (j *job) writeReport() error {
	guardFolder(j.files.Folder, j.File())
	if err := j.files.Folder.Create(); err != nil {
		return err
	}
	write := func(w *bufio.Writer) error { return report.Write(w, j.files) }
	return safefile.Replace(j.files.Folder.Path(pipeline.ReportFile), write)
}
