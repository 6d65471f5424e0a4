package pipeline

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

var secretHeader = regexp.MustCompile(`(?i)^(proxy-)?authorization$|^cookie$|(api|subscription|functions)[-_]?key$|(api|auth|access)[-_]?token$`)

var authScheme = regexp.MustCompile(`(?i)^(bearer|basic|token|[a-z-]*key)$`)

// IsSecretHeader reports whether a header of that name carries a credential.
func IsSecretHeader(name string) bool { return secretHeader.MatchString(name) }

// Secrets masks keys and passwords in what servers send back.
type Secrets struct {
	spellings []string // longest first, so that no part of a longer one is left
}

// NewSecrets returns a masker of values, in the spellings that servers echo.
func NewSecrets(values ...string) Secrets {
	var spellings []string
	for _, value := range values {
		// Of "Bearer abc", a server may echo the token alone.
		if scheme, token, _ := strings.Cut(value, " "); authScheme.MatchString(scheme) {
			value = token
		}
		if len(value) < shortestInMessages {
			continue
		}
		quoted := jsonl.AppendString(nil, value)
		spellings = append(spellings, value, string(quoted[1:len(quoted)-1]), strings.ReplaceAll(value, "/", `\/`),
			url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value))
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return Secrets{slices.Compact(spellings)}
}

// Message masks the secrets in a message.
func (s Secrets) Message(text string) string {
	for _, secret := range s.spellings {
		text = strings.ReplaceAll(text, secret, redacted)
	}
	return text
}

// Data masks the secrets in an answer or a page.
func (s Secrets) Data(data []byte) []byte {
	for _, secret := range s.spellings {
		if len(secret) >= ShortestInData && bytes.Contains(data, []byte(secret)) {
			data = bytes.ReplaceAll(data, []byte(secret), []byte(redacted))
		}
	}
	return data
}
