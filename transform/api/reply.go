package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
)

// Reply is what came of one request: a Failure of the whole, or an Answer for each input.
type Reply struct {
	Failure *Failure
	Answers []Answer
	// Body is the whole reply, if it is JSON.
	Body   []byte
	Header http.Header
	// Billed means that the API did the work, or may have.
	Billed bool
	Usage  Usage
}

// Answer is one input's share of a reply.
type Answer struct {
	// Value is the input's whole answer, before the step's result path.
	Value    []byte
	NoResult bool
	Failure  *Failure
}

// Usage is what the API says it billed; 0 where it does not say.
type Usage struct{ InputTokens, OutputTokens, Characters int }

func init() {
	// LLMs answer in blocks of text that belong together.
	gjson.AddModifier("concat", func(list, _ string) string {
		var joined strings.Builder
		for _, part := range gjson.Parse(list).Array() {
			joined.WriteString(jsonl.Text(part))
		}
		if joined.Len() == 0 {
			return ""
		}
		return string(jsonl.AppendString(nil, joined.String()))
	})
}

// Read interprets the reply to a request of count inputs.
func (e *Endpoint) Read(status int, body []byte, count int) Reply {
	reply := Reply{Billed: status/100 == 2}
	body = bytes.TrimPrefix(body, []byte(jsonl.BOM))
	var value gjson.Result
	var text string
	// Compacting first undoes any escapes that a secret could hide behind.
	if compact, err := jsonl.AppendCompact(nil, body); err == nil && utf8.Valid(body) {
		if reply.Body, _ = e.secrets.Data(compact); len(reply.Body) == len(compact) || jsonl.Valid(reply.Body) {
			value = jsonl.View(reply.Body)
			text = value.Raw
		}
	} else {
		text = string(body)
	}
	if reply.Billed {
		reply.Usage = Usage{sum(value, e.Usage.InputTokens), sum(value, e.Usage.OutputTokens), sum(value, e.Usage.Characters)}
	}

	var rule Rule
	for _, candidate := range e.Errors {
		if candidate.matches(status, text, value) {
			rule = candidate
			break
		}
	}
	switch {
	case rule.Reason == noResult && count == 1:
		reply.Answers = []Answer{{NoResult: true}}
	case rule.Reason == noResult:
		reply.Failure = &Failure{Reason: APIError, Status: status, Message: "no result for the batch as a whole"}
	case rule.Reason != "" && rule.Reason != fine:
		reply.Failure = e.failure(rule, status, text, value)
	case status/100 != 2 && rule.Reason != fine:
		reply.Failure = e.failure(Rule{Reason: reasonOf(status)}, status, text, value)
	case !value.Exists():
		reply.Failure = e.failure(Rule{Reason: APIError}, status, "the answer is not JSON in UTF-8, or is nested over 10,000 deep: "+text, value)
	case rule.Reason != fine && value.Get("error").Type != gjson.Null:
		reply.Failure = e.failure(Rule{Reason: APIError}, status, text, value)
	case e.Batch == nil:
		reply.Answers = []Answer{e.answer(status, reply.Body)}
	default:
		reply.Answers, reply.Failure = e.split(status, value, count)
	}
	if reply.Failure != nil && reply.Failure.Reason != APIError && reply.Failure.Reason != Unusable {
		reply.Billed = false // a limit reported inside a 200
	}
	return reply
}

func sum(value gjson.Result, paths []jobfile.Path) (total int) {
	for _, path := range paths {
		for _, amount := range value.Get(string(path)).Array() {
			total += int(amount.Int())
		}
	}
	return total
}

func at(value gjson.Result, path jobfile.Path) gjson.Result {
	if path == "" {
		return value
	}
	return value.Get(string(path))
}

// split gives each input its result, or fails if there is any doubt which is whose.
func (e *Endpoint) split(status int, value gjson.Result, count int) ([]Answer, *Failure) {
	list := at(value, e.Batch.Results)
	if !list.IsArray() {
		return nil, e.unfit(status, "list of results at batch.results", e.Batch.Results, value)
	}
	results := list.Array()
	if len(results) != count {
		return nil, &Failure{Reason: APIError, Status: status, Message: fmt.Sprintf("the answer has %d results for %d inputs", len(results), count)}
	}
	answers := make([]Answer, count)
	for position, result := range results {
		if e.Batch.Index != "" {
			index := at(result, e.Batch.Index)
			if !index.Exists() {
				return nil, e.unfit(status, "position at batch.index", e.Batch.Index, result)
			}
			var err error
			if position, err = strconv.Atoi(jsonl.Text(index)); err != nil || position < 0 || position >= count || answers[position].Value != nil {
				return nil, &Failure{Reason: APIError, Status: status, Message: "the answer's indexes are not 0, 1, 2… once each; one is " + e.excerpt(index.Raw)}
			}
		}
		answers[position] = e.batchAnswer(status, result)
	}
	return answers, nil
}

// batchAnswer lets rules with a path speak of one result within a batch.
func (e *Endpoint) batchAnswer(status int, result gjson.Result) Answer {
	value := []byte(result.Raw)
	for _, rule := range e.Errors {
		if rule.Path == "" || rule.Absent || rule.Reason == fine || !rule.matches(status, result.Raw, result) {
			continue
		}
		if rule.Reason == noResult {
			return Answer{Value: value, NoResult: true}
		}
		return Answer{Value: value, Failure: e.failure(rule, status, result.Raw, result)}
	}
	if result.Get("error").Type != gjson.Null {
		return Answer{Value: value, Failure: e.failure(Rule{Reason: APIError}, status, result.Raw, result)}
	}
	return e.answer(status, value)
}

func (e *Endpoint) answer(status int, value []byte) Answer {
	_, failure := e.Extract(value)
	if failure != nil {
		failure.Status = status
	}
	return Answer{Value: value, Failure: failure}
}

func (e *Endpoint) unfit(status int, what string, path jobfile.Path, value gjson.Result) *Failure {
	return &Failure{Reason: APIError, Status: status, Unfit: true,
		Message: fmt.Sprintf("the answer has no %s %q (it is kept, and counts once the path fits): %s", what, path, e.excerpt(value.Raw))}
}

var codeFence = regexp.MustCompile("(?s)^\\s*```(?:json)?(.*)```\\s*$")

// Extract returns the step's result within an input's answer, as JSON.
func (e *Endpoint) Extract(answer []byte) (string, *Failure) {
	value := jsonl.View(answer)
	result := at(value, e.Result)
	// A path that builds an object or a list builds an empty one from nothing.
	built := strings.HasSuffix(string(e.Result), "}") || strings.HasSuffix(string(e.Result), "]")
	// Modifiers such as @fromstr can turn text into something that is not JSON.
	mangled := strings.Contains(string(e.Result), "@") && !jsonl.Valid([]byte(result.Raw))
	if result.Type == gjson.Null || built && jsonl.Blank(result) || mangled {
		return "", e.unfit(0, "result", e.Result, value)
	}
	if result.Raw == "" { // a count, from a path that ends in #
		result.Raw = result.String()
	}
	if e.schema == nil {
		return result.Raw, nil
	}
	text := codeFence.ReplaceAllString(jsonl.Text(result), "$1")
	var instance any
	err := json.Unmarshal([]byte(text), &instance)
	if err == nil {
		err = e.schema.Validate(instance)
	}
	if err != nil {
		return "", &Failure{Reason: Unusable, Message: e.excerpt(fmt.Sprintf("the answer does not meet the schema: %v: %s", err, text))}
	}
	compact, _ := jsonl.AppendCompact(nil, []byte(text))
	return string(compact), nil
}

// Reread judges one input's answer, kept from an earlier run, by the step as it is now.
func (e *Endpoint) Reread(answer []byte) Answer {
	return e.batchAnswer(http.StatusOK, jsonl.View(answer))
}
