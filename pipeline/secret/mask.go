// Package secret keeps keys and passwords out of messages and stored data.
package secret

import (
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"thresh/pipeline/jsonl"
	"thresh/pipeline/secret/spelling"
)

// Redacted stands where a secret was.
const Redacted = "[redacted]"

// ShortestInData is the length of the shortest secret that is masked in data. A
// shorter one could be an ordinary word, such as the "test" that a local server
// takes as its key, and masking it would corrupt the data.
const ShortestInData = 8

const shortestInMessages = 4

var (
	secretHeader = regexp.MustCompile(
		`(?i)^(proxy-)?authorization$|^cookie$|(api|subscription|functions)[-_]?key$|(api|auth|access)[-_]?token$`)
	authScheme = regexp.MustCompile(`(?i)^(bearer|basic|token|[a-z-]*key) `)
)

// IsHeader reports whether a header of that name carries a credential.
func IsHeader(name string) bool { return secretHeader.MatchString(name) }

// WithoutScheme returns the token of a value such as "Bearer abc", as a server may echo that alone.
func WithoutScheme(value string) string { return authScheme.ReplaceAllString(value, "") }

// Masker masks keys and passwords in what servers send back.
type Masker struct {
	secrets []known // longest first, so that no part of a longer one is left
}

type known struct {
	spelling.Pattern
	// ordinary means that the secret could be a word or number of the data's own.
	ordinary bool
}

// NewMasker returns a masker of values, in any spelling.
func NewMasker(values ...string) (m Masker) {
	for _, value := range values {
		if value = WithoutScheme(value); len(value) >= shortestInMessages {
			m.secrets = append(m.secrets, known{spelling.New(value), IsOrdinary(value)})
		}
	}
	slices.SortStableFunc(m.secrets, func(a, b known) int { return len(b.Written) - len(a.Written) })
	return m
}

// Spellings returns a value as it stands in plain text, JSON, a URL and HTML.
func Spellings(value string) []string {
	quoted := jsonl.AppendString(nil, value)
	return []string{
		value,
		string(quoted[1 : len(quoted)-1]),
		strings.ReplaceAll(value, "/", `\/`),
		url.QueryEscape(value),
		url.PathEscape(value),
		html.EscapeString(value),
	}
}

// Message masks the secrets in a message.
func (m Masker) Message(text string) string {
	masked, _ := m.mask([]byte(text), shortestInMessages, nil)
	return string(masked)
}

// Data masks the secrets wherever they stand in data, and counts the places.
func (m Masker) Data(data []byte) (masked []byte, places int) {
	return m.mask(data, ShortestInData, nil)
}

// mask leaves an ordinary secret where isOwnWord, if given, says so of the text around it.
func (m Masker) mask(data []byte, shortest int, isOwnWord func(before, after []byte) bool) (_ []byte, places int) {
	for _, secret := range m.secrets {
		if len(secret.Written) < shortest {
			break
		}
		var masked []byte
		done := 0
		for at := range secret.Matches(data) {
			if at.Start < done || secret.ordinary && isOwnWord != nil && isOwnWord(data[:at.Start], data[at.End:]) {
				continue
			}
			masked = append(masked, data[done:at.Start]...)
			masked = append(masked, Redacted...)
			done = at.End
			places++
		}
		if masked != nil {
			data = append(masked, data[done:]...)
		}
	}
	return data, places
}
