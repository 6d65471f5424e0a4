package transform

import (
	"fmt"

	"thresh/pipeline/jobfile"
	"thresh/pipeline/words"
	"thresh/transform/api"
)

// Budget caps what one run may send. An absent cap is no cap.
type Budget struct {
	Requests   *int     `yaml:"requests" doc:"most requests, retries included"`
	Characters *int     `yaml:"characters" doc:"most characters of input"`
	Cost       *float64 `yaml:"cost" doc:"most money, at the steps' prices"`
}

// Price is what an API charges.
type Price struct {
	Request      float64 `yaml:"per_request" doc:"for each answered request"`
	Characters   float64 `yaml:"per_million_characters" doc:"for a million characters of input"`
	InputTokens  float64 `yaml:"per_million_input_tokens" doc:"for a million input tokens"`
	OutputTokens float64 `yaml:"per_million_output_tokens" doc:"for a million output tokens"`
}

func (p Price) of(requests float64, usage api.Usage) float64 {
	return requests*p.Request +
		(float64(usage.Characters)*p.Characters+float64(usage.InputTokens)*p.InputTokens+float64(usage.OutputTokens)*p.OutputTokens)/1e6
}

// check refuses a cap on cost that could not be kept.
func (b Budget) check(at jobfile.Pos, steps []*step) error {
	if b.Cost == nil {
		return nil
	}
	priced := false
	for _, s := range steps {
		priced = priced || s.Price != Price{}
		if s.Price.OutputTokens > 0 && s.maxOutputTokens == 0 {
			return s.Errorf("budget.cost cannot be kept while answers may be of any length; put max_tokens in this step's body")
		}
	}
	if !priced {
		return at.Errorf("budget.cost needs a price on a step, as in price: {per_million_characters: 20}")
	}
	return nil
}

// exceededBy names the cap that a total is over, or returns "".
func (b Budget) exceededBy(total charge) string {
	const rounding = 1e-9
	switch {
	case b.Requests != nil && total.requests > *b.Requests:
		return words.Count(*b.Requests, "request")
	case b.Characters != nil && total.characters > *b.Characters:
		return words.Count(*b.Characters, "character")
	case b.Cost != nil && total.cost > *b.Cost*(1+rounding):
		return fmt.Sprintf("%s in cost", words.Money(*b.Cost))
	}
	return ""
}

// charge is an amount counted against the budget.
type charge struct {
	requests, characters int
	cost                 float64
}

func (c charge) plus(d charge) charge {
	return charge{c.requests + d.requests, c.characters + d.characters, c.cost + d.cost}
}

func (c charge) minus(d charge) charge { return c.plus(charge{-d.requests, -d.characters, -d.cost}) }

// load measures the inputs of one request.
type load struct{ bytes, characters, tokens int }

func (l load) plus(m load) load {
	return load{l.bytes + m.bytes, l.characters + m.characters, l.tokens + m.tokens}
}

// worstCase is the most that a request can be charged: no token is shorter than a byte.
func (s *step) worstCase(l load) charge {
	return charge{1, l.characters, s.Price.of(1, api.Usage{Characters: l.characters, InputTokens: s.overhead + l.bytes, OutputTokens: s.maxOutputTokens})}
}

// likelyUsage is what a request is taken to use where the API does not say.
func (s *step) likelyUsage(l load) api.Usage {
	return api.Usage{Characters: l.characters, InputTokens: s.promptTokens + l.tokens, OutputTokens: s.maxOutputTokens}
}
