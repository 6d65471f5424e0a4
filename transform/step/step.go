package step

import (
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"thresh/cache"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
	"thresh/transform/api"
	"thresh/transform/chunk"
)

// Step is a checked Config.
type Step struct {
	Config   *Config
	Name     string
	Position int
	Input    Template
	Endpoint *api.Endpoint
	// PromptTokens is what each request is taken to have besides its inputs.
	PromptTokens int
	// Quotes are the steps with a ttl whose answers stand in the text of its chunks.
	Quotes []*Step

	// keep is how long its replies are stored; 0 is for ever.
	keep                        time.Duration
	rulesTag, lineTag           RulesTag
	resultHash, rulesHash       cache.Key
	format1Result, format1Rules []byte
}

// Compile checks a step. Without needKey, as for a forecast, secrets may be unset.
func Compile(config *Config, position int, needKey bool) (s *Step, err error) {
	s = &Step{Config: config, Name: config.Name, Position: position, Input: parseTemplate(config.Input)}
	if config.Chunk != nil && config.Chunk.Overlap >= config.Chunk.Size {
		return nil, config.Pos.Key("chunk").Errorf("chunk.overlap must be less than chunk.size")
	}
	s.Endpoint, err = api.Compile(config.Spec, config.Pos, api.Options{NeedKey: needKey, Confidential: config.TTL > 0})
	if err != nil {
		return nil, err
	}
	s.PromptTokens = s.Endpoint.PromptTokens()
	s.resultHash = s.Endpoint.ResultHash()
	s.rulesHash = s.Endpoint.RulesHash()
	s.rulesTag = tagOf(s.rulesHash)
	s.lineTag = tagOf(cache.Digest(fmt.Appendf(nil, "%s %d", s.rulesHash, config.TTL)))
	s.keep = config.TTL.Std()
	s.format1Result = s.Endpoint.Format1Result(config.Chunk != nil)
	s.format1Rules = s.Endpoint.Format1Rules()
	return s, nil
}

// Part is a text that a step needs answered: its input, or one chunk of it.
type Part struct {
	Text string
	Key  cache.Key
	// Bytes is what it adds to a request.
	Bytes int
}

// AppendParts appends the parts of an input. A blank one has none.
func (s *Step) AppendParts(parts []Part, input string) []Part {
	if input == "" {
		return parts
	}
	texts := []string{input}
	if c := s.Config.Chunk; c != nil {
		texts = chunk.Split(input, c.Size, c.Overlap)
	}
	for _, text := range texts {
		parts = append(parts, s.partOf(text))
	}
	return parts
}

func (s *Step) partOf(text string) Part {
	key, size := s.Endpoint.Key(text)
	return Part{text, key, size}
}

// Assemble returns the step's result, given that of each part.
func (s *Step) Assemble(parts []Part, resultOf func(part int) string) string {
	if s.Config.Chunk == nil {
		return resultOf(0)
	}
	list := []byte{'['}
	for i, part := range parts {
		if i > 0 {
			list = append(list, ',')
		}
		list = jsonl.AppendString(append(list, `{"text":`...), part.Text)
		list = append(list, `,"result":`...)
		list = append(list, resultOf(i)...)
		list = append(list, '}')
	}
	return string(append(list, ']'))
}

// Disassemble returns the parts of a result in chunks, as they would be asked today, and the result of each.
func (s *Step) Disassemble(result string) (parts []Part, results map[cache.Key]string) {
	results = map[cache.Key]string{}
	for _, chunk := range gjson.Parse(result).Array() {
		part := s.partOf(chunk.Get("text").Str)
		parts = append(parts, part)
		results[part.Key] = chunk.Get("result").Raw
	}
	return parts, results
}

// BlankInput is the failure of an item that gives the step no text.
func (s *Step) BlankInput() *api.Failure {
	message := fmt.Sprintf("the input (%s) is missing, null or blank", s.Config.Input)
	return &api.Failure{Reason: api.NoText, Message: message}
}

// Unsendable returns why a part cannot be asked, or nil.
func (s *Step) Unsendable(part Part) *api.Failure {
	tooLarge := func(size, limit string) *api.Failure {
		message := fmt.Sprintf("the input has %s, over %s; split it with chunk, or raise the limit", size, limit)
		return &api.Failure{Reason: api.TooLarge, Message: message}
	}
	if limit := s.Config.MaxInputBytes; limit > 0 && len(part.Text) > limit {
		return tooLarge(words.Count(len(part.Text), "byte"), "max_input_bytes")
	}
	if limit := s.Config.TokensPerMinute; limit > 0 && s.PromptTokens+api.EstimateTokens(part.Text) > limit {
		return tooLarge("about "+words.Count(api.EstimateTokens(part.Text), "token"), "tokens_per_minute")
	}
	if problem := s.Endpoint.Unsendable(part.Text); problem != "" {
		return &api.Failure{Reason: api.BadInput, Message: problem}
	}
	return nil
}
