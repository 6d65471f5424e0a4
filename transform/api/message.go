package api

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/pace"
	"thresh/pipeline/words"
)

const wholeValue = "@this"

var messagePaths = []string{
	"error.message", "error_message", "error", "message", "detail", "errors.0.message", "choices.0.error.message",
}

// messageIn returns what a reply says of its own failure, if it does so in a usual place.
func messageIn(reply gjson.Result) string {
	for _, path := range messagePaths {
		if said := reply.Get(path).Str; said != "" {
			return said
		}
	}
	return ""
}

// failure describes a reply that has failed for a reason.
func (p *Parser) failure(reason Reason, s subject) *Failure {
	return p.describe(reason, s, cmp.Or(messageIn(s.value), p.quote(s)))
}

func (p *Parser) ruleFailure(rule Rule, s subject) *Failure {
	said := messageIn(s.value)
	switch {
	case said != "":
	case rule.Absent:
		said = fmt.Sprintf("nothing at %s in %s", rule.Path, p.quote(s))
	case rule.Path != "":
		said = fmt.Sprintf("%s is %s", rule.Path, s.value.Get(string(rule.Path)).Raw)
	default:
		said = p.quote(s)
	}
	failure := p.describe(rule.Reason, s, said)
	failure.ByRule = true
	failure.Wait = pace.ParseWait(s.value.Get(string(rule.Wait)).String(), time.Now())
	return failure
}

func (p *Parser) describe(reason Reason, s subject, said string) *Failure {
	return &Failure{
		Reason:    reason,
		Status:    s.status,
		Message:   fmt.Sprintf("HTTP %d: %s", s.status, cmp.Or(p.excerpt(said), http.StatusText(s.status))),
		Transient: reason == APIError && (s.paid() || s.status >= 500 || s.status == http.StatusRequestTimeout),
	}
}

// missing describes a reply that has nothing at one of the step's paths.
func (p *Parser) missing(s subject, what string, path jobfile.Path) *Failure {
	path = cmp.Or(path, wholeValue)
	problem := fmt.Sprintf("the answer has no %s %q: %s", what, path, p.excerpt(p.quote(s)))
	condition := fmt.Sprintf("path: %q, absent: true", path)
	if !s.value.Exists() {
		problem = fmt.Sprintf("HTTP %d: the answer is empty", s.status)
		condition = fmt.Sprintf(`status: %d, equals: ""`, s.status)
	}
	return &Failure{
		Reason: APIError,
		Cause:  MissingResult,
		Status: s.status,
		Message: fmt.Sprintf("%s. It is kept, so correcting the path costs nothing; "+
			"if it means no match, add errors: [{%s, reason: no_result}]", problem, condition),
		WellFormed: !s.value.IsObject() || jsonl.Blank(s.value) || s.value.Get(gjson.Escape(p.topMember())).Exists(),
	}
}

// quote returns a reply for a message, or only the names of its members if its content must not outlive it.
func (p *Parser) quote(s subject) string {
	if !p.confidential || !s.paid() || !s.value.Exists() {
		return s.text
	}
	var names []string
	for name := range s.value.ForEach {
		if name.Type == gjson.String {
			names = append(names, name.Str+": …")
		}
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// excerpt masks first, as a secret cut short would no longer be recognised.
func (p *Parser) excerpt(message string) string {
	return words.Excerpt(p.masker.Message(message), 300)
}
