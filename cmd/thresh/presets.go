package main

import (
	"fmt"
	"strings"

	"thresh/pipeline"
	"thresh/transform/api"
)

type presetsCommand struct {
	Name string `arg:"" optional:"" help:"The preset to print."`
}

func (c *presetsCommand) Run(std streams) error {
	if c.Name != "" {
		text, err := api.PresetText(c.Name)
		if err != nil {
			return pipeline.Errorf(pipeline.Usage, "%w", err)
		}
		_, err = std.out.Write(text)
		return err
	}
	for _, name := range api.PresetNames() {
		text, err := api.PresetText(name)
		if err != nil {
			return err
		}
		about, _, _ := strings.Cut(strings.TrimPrefix(string(text), "# "), "\n")
		fmt.Fprintf(std.out, "%-19s%s\n", name, about)
	}
	return nil
}
