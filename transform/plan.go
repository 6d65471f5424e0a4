package transform

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"thresh/cache"
	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/pace"
	"thresh/transform/api"
)

// Plan is a checked Config.
type Plan struct {
	config   *Config
	encoding encoding.Encoding
	steps    []*step
	// seed covers all that shapes an output line, so that a change to any of it changes each item's rev.
	seed uint64
}

type step struct {
	StepConfig
	position int
	endpoint *api.Endpoint
	input    inputTemplate
	retry    pace.Retry

	// reading covers how an answer becomes a result; judging, how one becomes a failure.
	reading, judging []byte

	batchSize, batchBytes, overhead int
	promptTokens, maxOutputTokens   int
}

// Compile checks a config. Without needKeys, as for a forecast, secrets may be unset.
func Compile(config *Config, needKeys bool) (*Plan, error) {
	p := &Plan{config: config}
	if config.Encoding != "" {
		var err error
		if p.encoding, err = htmlindex.Get(config.Encoding); err != nil {
			return nil, config.Key("encoding").Errorf("unknown encoding %q; try shift_jis, euc-jp, windows-1252 or utf-16le", config.Encoding)
		}
	}
	shape := xxh3.New()
	for position, stepConfig := range config.Steps {
		s, err := p.compileStep(position, stepConfig, needKeys)
		if err != nil {
			return nil, err
		}
		p.steps = append(p.steps, s)
		request, _ := s.endpoint.Identify("input")
		_, _ = shape.Write(jsonl.Marshal([]any{s.Name, s.Input, request, s.reading, s.Optional, s.Chunk, s.TTL}))
	}
	p.seed = shape.Sum64()
	return p, config.Budget.check(config.Key("budget"), p.steps)
}

func (p *Plan) compileStep(position int, config StepConfig, needKey bool) (s *step, err error) {
	s = &step{StepConfig: config, position: position, batchSize: 1, batchBytes: 1}
	s.retry = pace.Retry{Retries: s.Retries, First: s.Backoff.Std(), MaxWait: s.MaxWait.Std()}
	if s.input, err = parseInput(s.Input); err != nil {
		return nil, s.Pos.Key("input").Errorf("input: %v", err)
	}
	switch name := s.Pos.Key("name"); {
	case s.Name == "" || s.Name == metaMember || s.Name == rootOf(string(p.config.ID)):
		return nil, name.Errorf("a step named %q would overwrite the item's own member; choose another name", s.Name)
	case p.step(s.Name) != nil:
		return nil, name.Errorf("two steps are named %q; rename one", s.Name)
	case slices.Contains(s.input.roots(), s.Name):
		return nil, name.Errorf("the step %q would overwrite the member that it reads; choose another name", s.Name)
	case s.Chunk != nil && s.Chunk.Overlap >= s.Chunk.Size:
		return nil, s.Pos.Key("chunk").Errorf("chunk.overlap must be less than chunk.size")
	}
	for _, earlier := range p.steps {
		if slices.Contains(earlier.input.roots(), s.Name) {
			return nil, earlier.Pos.Key("input").Errorf("the step %q reads %q, which a later step writes; reorder or rename them", earlier.Name, s.Name)
		}
	}
	if s.endpoint, err = api.Compile(s.Spec, s.Pos, needKey); err != nil {
		return nil, err
	}
	var results *jobfile.Path
	if s.Batch != nil {
		s.batchSize, s.batchBytes, results = s.Batch.Size, s.Batch.Bytes, &s.Batch.Results
	}
	s.overhead, s.promptTokens, s.maxOutputTokens = s.endpoint.Overhead(), s.endpoint.PromptTokens(), s.endpoint.MaxOutputTokens()
	s.reading = jsonl.Marshal([]any{results, s.Result, s.Schema, s.Chunk != nil})
	s.judging = jsonl.Marshal([]any{s.Errors, s.Schema})
	return s, nil
}

func (p *Plan) step(name string) *step {
	for _, s := range p.steps {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// readsSteps reports whether s takes any of its input from an earlier step.
func (p *Plan) readsSteps(s *step) bool {
	return slices.ContainsFunc(s.input.roots(), func(root string) bool { return p.step(root) != nil })
}

// verdictKey names a failed question together with the rules that judged it.
func (s *step) verdictKey(question cache.Key) cache.Key {
	return api.Digest(append(question[:], s.judging...))
}

// expired reports whether an answer given at that time must no longer be used.
func (s *step) expired(answered, now time.Time) bool {
	return s.TTL > 0 && !answered.Add(s.TTL.Std()).After(now)
}

// inputTemplate is literal text with gjson paths between.
type inputTemplate struct {
	literals []string // one more than paths
	paths    []string
}

func parseInput(text string) (inputTemplate, error) {
	t := inputTemplate{literals: api.Placeholder.Split(text, -1)}
	for _, match := range api.Placeholder.FindAllStringSubmatch(text, -1) {
		t.paths = append(t.paths, match[1])
	}
	if t.paths == nil {
		t = inputTemplate{literals: []string{"", ""}, paths: []string{text}}
	}
	for _, path := range t.paths {
		if err := jobfile.CheckPath(path); err != nil {
			return t, err
		}
	}
	return t, nil
}

// render returns the trimmed input for an item, or "" if all of its fields are blank.
func (t inputTemplate) render(item gjson.Result) string {
	var text strings.Builder
	blank := true
	for i, path := range t.paths {
		text.WriteString(t.literals[i])
		if value := item.Get(path); !jsonl.Blank(value) {
			field := value.String()
			if value.Type == gjson.Number && value.Raw != "" {
				field = value.Raw
			}
			text.WriteString(field)
			blank = blank && strings.TrimSpace(field) == ""
		}
	}
	if blank {
		return ""
	}
	text.WriteString(t.literals[len(t.paths)])
	return strings.TrimSpace(text.String())
}

// roots returns the top-level members that the template reads.
func (t inputTemplate) roots() []string {
	roots := make([]string, len(t.paths))
	for i, path := range t.paths {
		roots[i] = rootOf(path)
	}
	return roots
}

func rootOf(path string) string {
	var root []byte
	for i := 0; i < len(path) && path[i] != '.' && path[i] != '|'; i++ {
		if path[i] == '\\' && i+1 < len(path) {
			i++
		}
		root = append(root, path[i])
	}
	return string(root)
}
