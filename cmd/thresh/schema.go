package main

import (
	"encoding/json"

	"thresh/pipeline/jobfile"
)

type schemaCommand struct{}

func (*schemaCommand) Run(std streams) error {
	schema, err := jobSchema()
	if err == nil {
		_, err = std.out.Write(schema)
	}
	return err
}

func jobSchema() ([]byte, error) {
	schema, err := json.MarshalIndent(jobfile.Schema[sections](), "", "  ")
	return append(schema, '\n'), err
}
