package secret

import (
	"bytes"
	"regexp"
)

// A local server takes any key, and people give it "anything", "not-needed" or
// "12345678". An answer may well hold such a word of its own.
const longestOrdinary = 15

const word = `(\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+)`

var (
	wordsOrNumber = regexp.MustCompile(`^(\d+|` + word + `([-' ]` + word + `)*)$`)
	// credentialLabel ends the text before a credential that is quoted as one.
	credentialLabel = regexp.MustCompile(
		`(?i)(\b(bearer|[a-z]+-auth-key) |(key|token|secret|password|auth|authorization)(=|\\?":\\?"))$`)
)

// IsOrdinary reports whether a secret could as well be a word or number in someone's text.
func IsOrdinary(value string) bool {
	return len(value) < ShortestInData || len(value) <= longestOrdinary && wordsOrNumber.MatchString(value)
}

// Answer is Data for text that must not lose a word of its own. It masks an
// ordinary secret only where that is quoted as a credential, as in "Bearer anything".
func (m Masker) Answer(data []byte) (masked []byte, places int) {
	for _, secret := range m.spellings {
		if len(secret.text) < ShortestInData || !bytes.Contains(data, secret.text) {
			continue
		}
		parts := bytes.Split(data, secret.text)
		data = make([]byte, 0, len(data))
		for _, before := range parts[:len(parts)-1] {
			data = append(data, before...)
			if secret.ordinary && !endsInLabel(before) {
				data = append(data, secret.text...)
				continue
			}
			data = append(data, redacted...)
			places++
		}
		data = append(data, parts[len(parts)-1]...)
	}
	return data, places
}

func endsInLabel(text []byte) bool {
	const longestLabel = 32
	return credentialLabel.Match(text[max(len(text)-longestLabel, 0):])
}
