package api

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// EstimateTokens guesses a text's tokens: one for four ASCII characters, and
// one for each other character, which is what Japanese and Chinese come to.
func EstimateTokens(text string) int {
	ascii := 0
	for i := range len(text) {
		if text[i] < utf8.RuneSelf {
			ascii++
		}
	}
	return (ascii+3)/4 + utf8.RuneCountInString(text) - ascii
}

// leastTokens is fewer tokens than any model in use makes of a text: one for
// each word, or for eight letters, or for three Japanese or Chinese characters.
func leastTokens(text string) (tokens int) {
	const perToken, perLetter, perIdeograph = 24, 3, 8
	for word := range strings.FieldsSeq(text) {
		weight := 0
		for _, r := range word {
			if r >= 0x3000 && unicode.IsLetter(r) {
				weight += perIdeograph
			} else if unicode.IsLetter(r) || unicode.IsDigit(r) {
				weight += perLetter
			}
		}
		if weight > 0 {
			tokens += max(1, weight/perToken)
		}
	}
	return tokens
}

// Asked describes a request for inputs.
func (p *Parser) Asked(inputs ...string) Asked {
	// Shorter inputs fit any context.
	const longInput = 256
	asked := Asked{Count: len(inputs)}
	if !p.mayCutInput {
		return asked
	}
	total, longest := 0, 0
	for _, input := range inputs {
		tokens := leastTokens(input)
		total += tokens
		longest = max(longest, tokens)
	}
	if longest > longInput {
		asked.LeastTokens = total
	}
	return asked
}

// SendsAlone reports whether an input may be cut by the server, which would not show among the tokens of a batch.
func (p *Parser) SendsAlone(input string) bool {
	const usualContext = 2048
	return p.mayCutInput && p.batch != nil && leastTokens(input) > usualContext
}

// PromptTokens guesses the tokens that every request has besides its inputs, such as a system prompt.
func (e *Endpoint) PromptTokens() int {
	return tokensIn(gjson.Parse(e.spec.Body.Public)) + EstimateTokens(string(e.spec.Schema))
}

func tokensIn(value gjson.Result) (tokens int) {
	const longestSetting = 40 // anything shorter is a model name or the like
	if len(value.Str) > longestSetting {
		return EstimateTokens(value.Str)
	}
	if value.Type == gjson.JSON {
		for _, inner := range value.ForEach {
			tokens += tokensIn(inner)
		}
	}
	return tokens
}

var outputLimitPaths = []string{
	"max_tokens", "max_completion_tokens", "max_output_tokens",
	"generationConfig.maxOutputTokens", "options.num_predict",
}

// MaxOutputTokens returns the limit that the request puts on its answer, or 0. Of several, it is the highest.
func (e *Endpoint) MaxOutputTokens() (limit int) {
	for _, path := range outputLimitPaths {
		limit = max(limit, int(gjson.Get(e.spec.Body.Value, path).Int()))
	}
	return limit
}
