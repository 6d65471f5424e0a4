package api

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"thresh/pipeline/jsonl"
)

func (p *Parser) listIn(reply gjson.Result) gjson.Result {
	if list := at(reply, p.batch.Results); list.IsArray() {
		return list
	}
	return gjson.Result{}
}

// split gives each input its result, or fails if there is any doubt which is whose.
func (p *Parser) split(s subject, count int) Verdict {
	elements := p.listIn(s.value).Array()
	hasErrors := listsErrors(s.value)
	var failure *Failure
	switch {
	case len(elements) == 0 && hasErrors:
		failure = p.failure(APIError, s)
	case len(elements) == 0:
		failure = p.missing(s, "list of results at batch.results", p.batch.Results)
	case p.batch.Index != "":
		elements, failure = p.order(s.status, elements, count)
	case len(elements) != count:
		message := fmt.Sprintf("the answer has %d results for %d inputs", len(elements), count)
		failure = &Failure{Reason: APIError, Cause: WrongCount, Status: s.status, Message: message}
	}
	if failure != nil {
		if failure.Cause == MissingResult && count > 1 {
			failure.Cause = MissingList
		}
		return Verdict{Failure: failure}
	}
	answers := make([]Answer, count)
	for position, element := range elements {
		switch {
		case hasErrors && at(element, p.result).Type == gjson.Null:
			answers[position].Failure = p.failure(APIError, s)
		case element.Exists() || count == 1:
			answers[position] = p.ParseElement(s.status, element)
		default:
			const message = "the reply to its batch leaves it out"
			answers[position].Failure = &Failure{Reason: APIError, Cause: Dropped, Status: s.status, Message: message}
		}
	}
	return Verdict{Answers: answers}
}

// order puts results in the places that their indexes name. A place may stay empty.
func (p *Parser) order(status int, elements []gjson.Result, count int) ([]gjson.Result, *Failure) {
	ordered := make([]gjson.Result, count)
	var unnumbered []gjson.Result
	placed := 0
	for _, element := range elements {
		index := at(element, p.batch.Index)
		if !index.Exists() {
			if element.Type != gjson.Null {
				unnumbered = append(unnumbered, element)
			}
			continue
		}
		position, err := strconv.Atoi(jsonl.Text(index))
		if err != nil || position < 0 || position >= count || ordered[position].Exists() {
			message := "the positions at batch.index are not 0, 1, 2… once each; one is " + p.excerpt(index.Raw)
			return nil, &Failure{Reason: APIError, Cause: MissingList, Status: status, Message: message}
		}
		ordered[position] = element
		placed++
	}
	switch {
	case len(unnumbered) == 1 && !ordered[0].Exists() && (placed > 0 || count == 1):
		ordered[0] = unnumbered[0] // servers built on protocol buffers leave out a 0
	case len(unnumbered) > 0 && placed == 0:
		return nil, p.missing(subjectOf(status, unnumbered[0]), "position at batch.index", p.batch.Index)
	}
	return ordered, nil
}

// ParseElement judges one input's part of the reply to a batch. Rules with a path speak of it too.
func (p *Parser) ParseElement(status int, element gjson.Result) Answer {
	answer := p.judgeElement(subjectOf(status, element))
	answer.Element = element
	return answer
}

func (p *Parser) judgeElement(s subject) Answer {
	for _, rule := range p.rules {
		applies := rule.Path != "" && rule.Reason != fine && (!rule.Absent || p.excusesMissingResult(rule))
		switch {
		case !applies || !rule.matches(s):
		case rule.Reason == noResult:
			return Answer{Result: "null"}
		default:
			return Answer{Failure: p.ruleFailure(rule, s)}
		}
	}
	if reportsError(s.value) {
		return Answer{Failure: p.failure(APIError, s)}
	}
	return p.extract(s)
}

// excusesMissingResult reports whether a rule makes "no match" of a result in a batch that lacks its value.
func (p *Parser) excusesMissingResult(rule Rule) bool {
	if p.batch == nil || !rule.Absent || rule.Reason != noResult {
		return false
	}
	return rule.Path == wholeValue || strings.HasPrefix(string(p.result)+".", string(rule.Path)+".")
}
