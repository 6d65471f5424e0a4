package secret

import (
	"regexp"
	"unicode"
	"unicode/utf8"
)

// A local server takes any key, and people give it "anything", "not-needed" or
// "12345678". An answer may well hold such a word of its own.
const longestOrdinary = 15

// Word is a regular expression for one.
const Word = `(\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+)`

var (
	wordsOrNumber = regexp.MustCompile(`^(\d+|` + Word + `([-' ]` + Word + `)*)$`)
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
	isOwnWord := func(before, after []byte) bool { return !EndsInLabel(before) || goesOn(after) }
	return m.mask(data, ShortestInData, isOwnWord)
}

// EndsInLabel reports whether what follows a text is quoted as a credential.
func EndsInLabel(text []byte) bool {
	const longestLabel = 32
	return credentialLabel.Match(text[max(len(text)-longestLabel, 0):])
}

// goesOn reports whether the text after a secret makes it the start of a longer word.
func goesOn(after []byte) bool {
	next, _ := utf8.DecodeRune(after)
	return unicode.IsLetter(next) || unicode.IsDigit(next)
}
