package api

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"thresh/pipeline/field"
	"thresh/pipeline/jsonl"
)

func (r Rule) check() error {
	switch {
	case r.Status == nil && r.Path == "" && r.Match == nil && r.Equals == nil:
		return r.Errorf("the rule would match every reply; give it a status, a path or a match")
	case r.Not != nil && r.Path == "":
		return r.Errorf("a rule with not needs the path that it speaks of")
	}
	return nil
}

func (r Rule) matches(s subject) bool {
	if r.Status != nil && !slices.ContainsFunc(r.Status, func(status Status) bool { return status.covers(s.status) }) {
		return false
	}
	if r.Path == "" {
		// A good translation may well contain the words of an error.
		looksGood := s.paid() && s.value.Exists() && !reportsError(s.value)
		if r.Status == nil && r.Match != nil && r.Reason != noResult && looksGood {
			return false
		}
		return r.matchesText(s.text)
	}
	found := s.value.Get(string(r.Path))
	switch {
	case r.Absent:
		return s.value.Exists() && jsonl.Blank(found) && r.trustsAbsence(s)
	case r.Match == nil && r.Equals == nil && r.Not == nil:
		return field.IsSet(found)
	case r.Not != nil && (found.Type == gjson.Null || slices.Contains(r.Not, jsonl.Text(found))):
		return false
	}
	return found.Exists() && r.matchesText(jsonl.Text(found))
}

// trustsAbsence keeps an outage or a refused key from passing for a no-match: errors lack every result.
func (r Rule) trustsAbsence(s subject) bool {
	if r.Reason != noResult && !r.Reason.Permanent() {
		return true
	}
	if !s.paid() {
		return r.Status != nil
	}
	return !reportsError(s.value) && !listsErrors(s.value)
}

func (r Rule) matchesText(text string) bool {
	if r.Equals != nil && !slices.Contains(r.Equals, text) {
		return false
	}
	if r.Match == nil {
		return true
	}
	lower := strings.ToLower(text)
	isWithin := func(part string) bool { return strings.Contains(lower, strings.ToLower(part)) }
	return slices.ContainsFunc(r.Match, isWithin)
}

// reportsError reports whether a value has an error member that says anything.
// Many APIs send "error": false, or the like, with each good answer.
func reportsError(value gjson.Result) bool { return saysSomething(value.Get("error"), 0) }

func saysSomething(value gjson.Result, depth int) bool {
	const deepest = 2
	switch value.Type {
	case gjson.String:
		return strings.TrimSpace(value.Str) != ""
	case gjson.Number:
		return value.Num != 0
	case gjson.JSON:
		for _, inner := range value.ForEach {
			if depth == deepest || saysSomething(inner, depth+1) {
				return true
			}
		}
	}
	return value.Type == gjson.True
}

// listsErrors reports whether a reply has GraphQL's errors, which are then the likely cause of a missing result.
func listsErrors(reply gjson.Result) bool { return reply.Get("errors.0.message").Exists() }

// reportsGraphQLErrors reports whether a reply has errors and no data.
func reportsGraphQLErrors(reply gjson.Result) bool {
	if !saysSomething(reply.Get("errors"), 0) {
		return false
	}
	if data := reply.Get("data"); data.Exists() {
		for _, inner := range data.ForEach {
			if inner.Type != gjson.Null {
				return false
			}
		}
		return true
	}
	// Beside other members, errors may be what was asked for, as from a grammar checker.
	for name := range reply.ForEach {
		if name.Str != "errors" && name.Str != "extensions" {
			return false
		}
	}
	return true
}
