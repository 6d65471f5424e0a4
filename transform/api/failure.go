package api

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"thresh/pipeline/jsonl"
	"thresh/pipeline/pace"
)

// Reason says why an input has no answer.
type Reason string

// The reasons of the public contract.
const (
	NoText    Reason = "no_text"
	TooLarge  Reason = "too_large"
	Unusable  Reason = "unusable"
	RateLimit Reason = "rate_limit"
	APIError  Reason = "api_error"
	BadAuth   Reason = "auth"
	Quota     Reason = "quota"
	BadInput  Reason = "bad_input"

	// These two are what a rule may say of a reply that is no failure.
	noResult Reason = "no_result"
	fine     Reason = "ok"
)

// Permanent reports whether sending the same input again would be pointless.
func (r Reason) Permanent() bool {
	return r == NoText || r == TooLarge || r == Unusable || r == BadInput
}

// Failure is a request, or one input of it, that brought no answer.
type Failure struct {
	Reason  Reason
	Status  int
	Message string
	// Transient means that the same request may succeed in a moment.
	Transient bool
	// Unfit means that the reply is sound, but lacks what the step's paths name.
	Unfit bool
	Wait  pace.Wait
}

// Rejected reports whether the API turned the request down with an unexplained 4xx.
func (f *Failure) Rejected() bool { return f.Reason == APIError && f.Status/100 == 4 && !f.Transient }

var namedInput = regexp.MustCompile(`\w\[(\d+)\]`)

// Culprit returns the position in the batch that the message names, as in input[3].
func (f *Failure) Culprit() (int, bool) {
	if match := namedInput.FindStringSubmatch(f.Message); match != nil {
		position, err := strconv.Atoi(match[1])
		return position, err == nil
	}
	return 0, false
}

func reasonOf(status int) Reason {
	switch status {
	case http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong:
		return TooLarge
	case http.StatusTooManyRequests:
		return RateLimit
	case http.StatusUnauthorized, http.StatusForbidden:
		return BadAuth
	case http.StatusPaymentRequired:
		return Quota
	}
	return APIError
}

// matches tests a rule on a reply; value is the reply parsed, if it is JSON.
func (r Rule) matches(status int, body string, value gjson.Result) bool {
	switch {
	case r.Status != nil && !slices.Contains(r.Status, status):
		return false
	case r.Path != "":
		found := value.Get(string(r.Path))
		if r.Absent {
			return value.Exists() && jsonl.Blank(found)
		}
		if r.Match == nil && r.Equals == nil {
			return !jsonl.Blank(found) && found.Type != gjson.False
		}
		if body = jsonl.Text(found); !found.Exists() {
			return false
		}
	case r.Status == nil && r.Match != nil && status/100 == 2 && value.Exists() && value.Get("error").Type == gjson.Null && r.Reason != noResult:
		// A good translation may well contain the words of an error.
		return false
	}
	contains := func(fragment string) bool { return strings.Contains(strings.ToLower(body), strings.ToLower(fragment)) }
	return (r.Match == nil || slices.ContainsFunc(r.Match, contains)) && (r.Equals == nil || slices.Contains(r.Equals, body))
}

var messagePaths = []string{"error.message", "error_message", "error", "message", "detail"}

// failure describes a reply that a rule, or its status, has marked with reason.
func (e *Endpoint) failure(rule Rule, status int, body string, value gjson.Result) *Failure {
	said := body
	if i := slices.IndexFunc(messagePaths, func(path string) bool { return value.Get(path).Type == gjson.String }); i >= 0 {
		said = value.Get(messagePaths[i]).Str
	} else if rule.Absent {
		said = fmt.Sprintf("nothing at %s in %s", rule.Path, body)
	} else if rule.Path != "" {
		said = fmt.Sprintf("%s is %s", rule.Path, value.Get(string(rule.Path)).Raw)
	}
	if said = e.excerpt(said); said == "" {
		said = http.StatusText(status)
	}
	return &Failure{
		Reason: rule.Reason, Status: status, Message: fmt.Sprintf("HTTP %d: %s", status, said),
		Transient: rule.Reason == APIError && (status/100 == 2 || status >= 500 || status == http.StatusRequestTimeout),
		Wait:      pace.ParseWait(value.Get(string(rule.Wait)).String(), time.Now()),
	}
}
