// Package transform sends items through metered APIs and writes a line for each.
//
// A run compares the input with the output to find the items left to do
// (ledger.go), takes each as far through the steps as known answers allow
// (walk.go), and asks the API for the rest (engine.go).
package transform

import (
	"fmt"

	"go.yaml.in/yaml/v4"

	"thresh/pipeline/jobfile"
	"thresh/pipeline/pace"
	"thresh/transform/api"
)

// Config is the transform section of a job file.
type Config struct {
	jobfile.Pos
	Input    string       `yaml:"input" doc:"a JSONL, JSON, CSV or TSV file; raw.jsonl if absent"`
	Format   string       `yaml:"format" enum:"jsonl,json,csv,tsv" doc:"the input's format, where its name does not tell"`
	Encoding string       `yaml:"encoding" doc:"the input's encoding, such as shift_jis; UTF-8 if absent"`
	Output   string       `yaml:"output" doc:"where lines go; output.jsonl in the data folder if absent"`
	ID       jobfile.Path `yaml:"id" default:"id" doc:"gjson path of an item's id"`
	Budget   Budget       `yaml:"budget" doc:"hard caps on one run"`
	Steps    []StepConfig `yaml:"steps,required" doc:"the API calls to make for each item, in order"`
}

// StepConfig is one step of a job file.
type StepConfig struct {
	jobfile.Pos
	Name            string `yaml:"name,required" doc:"the output member that gets the result"`
	Input           string `yaml:"input,required" doc:"a gjson path, or a template such as \"{{title}}: {{body}}\""`
	api.Spec        `yaml:",inline"`
	Optional        bool             `yaml:"optional" doc:"a blank input gives null instead of failing the item"`
	Chunk           *Chunking        `yaml:"chunk" doc:"split long input; the result is a list of {text, result}"`
	MaxInputBytes   int              `yaml:"max_input_bytes" doc:"a larger input fails as too_large without being sent"`
	TTL             jobfile.Duration `yaml:"ttl" doc:"answers are deleted and asked again after this long"`
	Price           Price            `yaml:"price" doc:"what the API charges, in any one currency"`
	Pace            Pace             `yaml:"pace" default:"300ms" doc:"time between request starts, or auto"`
	TokensPerMinute int              `yaml:"tokens_per_minute" doc:"the API's token limit"`
	Concurrency     int              `yaml:"concurrency,positive" default:"8" doc:"most requests on the wire"`
	Retries         int              `yaml:"retries" default:"5" doc:"tries after the first"`
	Backoff         jobfile.Duration `yaml:"backoff" default:"1s" doc:"the first wait; it doubles"`
	MaxWait         jobfile.Duration `yaml:"max_wait" default:"5m" doc:"a longer Retry-After ends the run"`
}

// Rewrite implements jobfile.Rewriter.
func (*StepConfig) Rewrite(at jobfile.Pos, node *yaml.Node) (*yaml.Node, error) {
	return api.ApplyPreset(at, node)
}

// Chunking says how a step splits its input.
type Chunking struct {
	Size    int `yaml:"size,short,positive" default:"2000" doc:"most characters in a chunk"`
	Overlap int `yaml:"overlap" doc:"most characters repeated from the chunk before"`
}

// Pace is a duration, or pace.Auto.
type Pace jobfile.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pace) UnmarshalText(text []byte) error {
	if string(text) == "auto" {
		*p = Pace(pace.Auto)
		return nil
	}
	if err := (*jobfile.Duration)(p).UnmarshalText(text); err != nil {
		return fmt.Errorf("%w, or auto", err)
	}
	return nil
}
