// Package secret keeps keys and passwords out of messages and stored data.
package secret

import (
	"bytes"
	"cmp"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"thresh/pipeline/jsonl"
)

const redacted = "[redacted]"

// ShortestInData is the length of the shortest secret that is masked in data. A
// shorter one could be an ordinary word, such as the "test" that a local server
// takes as its key, and masking it would corrupt the data.
const ShortestInData = 8

const shortestInMessages = 4

var (
	secretHeader = regexp.MustCompile(
		`(?i)^(proxy-)?authorization$|^cookie$|(api|subscription|functions)[-_]?key$|(api|auth|access)[-_]?token$`)
	authScheme = regexp.MustCompile(`(?i)^(bearer|basic|token|[a-z-]*key)$`)
)

// IsHeader reports whether a header of that name carries a credential.
func IsHeader(name string) bool { return secretHeader.MatchString(name) }

// Masker masks keys and passwords in what servers send back.
type Masker struct {
	spellings []spelling // longest first, so that no part of a longer one is left
}

// spelling is one way in which a server may write a secret.
type spelling struct {
	text []byte
	// ordinary means that the secret could be a word or number of the data's own.
	ordinary bool
}

// NewMasker returns a masker of values, in the spellings that servers echo.
func NewMasker(values ...string) Masker {
	var spellings []spelling
	for _, value := range values {
		// Of "Bearer abc", a server may echo the token alone.
		if scheme, token, found := strings.Cut(value, " "); found && authScheme.MatchString(scheme) {
			value = token
		}
		if len(value) < shortestInMessages {
			continue
		}
		for _, text := range Spellings(value) {
			spellings = append(spellings, spelling{[]byte(text), IsOrdinary(value)})
		}
	}
	slices.SortFunc(spellings, func(a, b spelling) int {
		return cmp.Or(len(b.text)-len(a.text), bytes.Compare(a.text, b.text))
	})
	return Masker{slices.CompactFunc(spellings, func(a, b spelling) bool { return bytes.Equal(a.text, b.text) })}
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
	for _, secret := range m.spellings {
		text = strings.ReplaceAll(text, string(secret.text), redacted)
	}
	return text
}

// Data masks the secrets wherever they stand in data, and counts the places.
func (m Masker) Data(data []byte) (masked []byte, places int) {
	for _, secret := range m.spellings {
		if len(secret.text) < ShortestInData {
			continue
		}
		if count := bytes.Count(data, secret.text); count > 0 {
			data = bytes.ReplaceAll(data, secret.text, []byte(redacted))
			places += count
		}
	}
	return data, places
}
