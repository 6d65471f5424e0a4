package api

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
)

// Lines and failures written beside cache format 1 name their step by hashes of
// the texts that are made here. They let a run find those again.

type format1Rule struct {
	Status []Status     `json:"Status"`
	Path   jobfile.Path `json:"Path"`
	Match  []string     `json:"Match"`
	Equals []string     `json:"Equals"`
	Absent bool         `json:"Absent"`
	Wait   jobfile.Path `json:"Wait"`
	Reason Reason       `json:"Reason"`
}

// format1Preset returns the result and rules that a preset had, if they have changed since.
func format1Preset(name string) gjson.Result {
	all, _ := presetFiles.ReadFile("presets/format1.json")
	return gjson.GetBytes(all, name)
}

// Format1Result returns the text that stood for how a reply becomes a result.
func (e *Endpoint) Format1Result(chunked bool) []byte {
	var results *jobfile.Path
	if e.spec.Batch != nil {
		results = &e.spec.Batch.Results
	}
	result := string(e.spec.Result)
	if earlier := format1Preset(e.spec.Preset).Get("result"); earlier.Exists() && !e.spec.preset.ownResult {
		result = earlier.Str
	}
	return jsonl.Marshal([]any{results, result, []byte(e.spec.Schema), chunked})
}

// Format1Rules returns the text that stood for how a reply becomes a failure.
func (e *Endpoint) Format1Rules() []byte {
	current := e.spec.Errors
	earlier := format1Preset(e.spec.Preset).Get("errors").Array()
	if e.spec.preset.onlyOwnRules || len(earlier) > 0 {
		current = current[:e.spec.preset.ownRules]
	}
	var rules []json.RawMessage
	for _, r := range current {
		rule := format1Rule{r.Status, r.Path, r.Match, r.Equals, r.Absent, r.Wait, r.Reason}
		rules = append(rules, jsonl.Marshal(rule))
	}
	for i := 0; i < len(earlier) && !e.spec.preset.onlyOwnRules; i++ {
		rules = append(rules, json.RawMessage(earlier[i].Raw))
	}
	return jsonl.Marshal([]any{rules, []byte(e.spec.Schema)})
}
