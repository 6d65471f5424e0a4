package main

import (
	"bufio"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"thresh/pipeline/field"
	"thresh/pipeline/inspect"
	"thresh/pipeline/safefile"
	"thresh/pipeline/words"
)

type exportCommand struct {
	jobFlags
	Format string `enum:",csv,json,jsonl" default:"" placeholder:"NAME" help:"csv, json or jsonl; else by the name."`

	Output string   `short:"o" placeholder:"FILE" help:"Write here instead of to stdout."`
	Fields []string `placeholder:"PATH" help:"Only these fields, in this order."`
	filterFlags
}

func (*exportCommand) Help() string {
	return `Examples:

	thresh export job.yaml -o shops.csv --fields id,title,geo.lat,geo.lon
	thresh export job.yaml --format json --changed`
}

func (c *exportCommand) Run(std streams) error {
	j, err := c.load()
	if err != nil {
		return err
	}
	items, err := c.open(j)
	if err != nil {
		return err
	}
	defer items.Close()
	export := inspect.Export{Items: items, Format: c.Format}
	for _, name := range c.Fields {
		export.Fields = append(export.Fields, field.New(name))
	}
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(c.Output), "."))
	if extension == "csv" || extension == "json" {
		export.Format = cmp.Or(c.Format, extension)
	}
	if err := export.CheckFields(); err != nil {
		return err
	}
	if err := j.writeTo(c.Output, std, export.Write); err != nil {
		return err
	}
	if c.Output != "" {
		fmt.Fprintf(std.err, "export: %s → %s\n", words.Count(export.Count, "item"), c.Output)
	}
	if export.LongCells > 0 {
		fmt.Fprintf(std.err, "export: %s over Excel's 32,767 characters; --fields can leave them out\n",
			words.Count(export.LongCells, "cell"))
	}
	for _, caveat := range items.Caveats(j.files) {
		fmt.Fprintln(std.err, "export:", caveat)
	}
	return nil
}

// writeTo writes to stdout or, whole or not at all, to a file that is none of the job's own.
func (j *job) writeTo(path string, std streams, write func(*bufio.Writer) error) error {
	if path == "" || path == "-" {
		w := bufio.NewWriterSize(std.out, 64<<10)
		if err := write(w); err != nil {
			return err
		}
		return w.Flush()
	}
	if err := j.files.Folder.CheckOutput(path, j.files.Path, j.files.Input, j.files.Output); err != nil {
		return err
	}
	return safefile.Replace(path, write)
}
