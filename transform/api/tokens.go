package api

import (
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"thresh/pipeline/jsonl"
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

// PromptTokens guesses the tokens that every request has besides its inputs, such as a system prompt.
func (e *Endpoint) PromptTokens() int {
	const longestSetting = 40 // anything shorter is a model name or the like
	var count func(gjson.Result) int
	count = func(value gjson.Result) (tokens int) {
		if value.Type == gjson.JSON {
			value.ForEach(func(_, inner gjson.Result) bool { tokens += count(inner); return true })
		} else if len(value.Str) > longestSetting {
			tokens = EstimateTokens(value.Str)
		}
		return tokens
	}
	return count(jsonl.View(e.Body)) + EstimateTokens(string(e.Schema))
}

// MaxOutputTokens returns the limit that the request puts on its answer, or 0.
func (e *Endpoint) MaxOutputTokens() int {
	for _, path := range []string{"max_completion_tokens", "max_tokens", "max_output_tokens", "generationConfig.maxOutputTokens", "options.num_predict"} {
		if limit := jsonl.View(e.Body).Get(path).Int(); limit > 0 {
			return int(limit)
		}
	}
	return 0
}
