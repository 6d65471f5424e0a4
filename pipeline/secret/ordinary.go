package secret

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"
)

// A local server takes any key, and people give it "anything", "not-needed" or
// "12345678". An answer may well hold such a word of its own.
const longestOrdinary = 15

const word = `(\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+)`

var (
	wordsOrNumber = regexp.MustCompile(`^(\d+|` + word + `([-' ]` + word + `)*)$`)
	// credentialLabel ends the text before a credential that is quoted as one: in a header, a query or a member.
	// A member named key or token, and a bearer in lower case, are as likely the answer's own.
	credentialLabel = regexp.MustCompile(`(\bBearer |-Auth-Key |(?i:` +
		`[?&]([\w-]*[-_])?(key|token|secret|auth)=|` +
		`(api[-_]?key|(access|auth|api)[-_]?token|client[-_]?secret|password|authorization)(=|\\?":\\?")))$`)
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
		for i, before := range parts[:len(parts)-1] {
			data = append(data, before...)
			if secret.ordinary && (!endsInLabel(before) || goesOn(parts[i+1])) {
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

// goesOn reports whether the text after a secret makes it the start of a longer word.
func goesOn(after []byte) bool {
	next, _ := utf8.DecodeRune(after)
	return unicode.IsLetter(next) || unicode.IsDigit(next)
}
