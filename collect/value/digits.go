package value

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	lowered = "0123456789+--,"
	raised  = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻˒"
	// Seam stands between two digits that are in different elements.
	Seam = "\u2063"
)

var raisedRunes = []rune(raised)

// Raise writes digits and their signs as superscripts. It reports false if the text has anything else.
func Raise(text string) (string, bool) {
	if strings.HasPrefix(text, ",") {
		return "", false // cents with their decimal mark
	}
	var out []rune
	for _, r := range strings.ReplaceAll(text, "−", "-") {
		at := strings.IndexRune(lowered, r)
		if at < 0 {
			return "", false
		}
		out = append(out, raisedRunes[at])
	}
	return string(out), true
}

func isRaised(r rune) bool { return r >= utf8.RuneSelf && strings.ContainsRune(raised, r) }

func lower(text string) string {
	return strings.Map(func(r rune) rune {
		if at := slices.Index(raisedRunes, r); at >= 0 {
			return rune(lowered[at])
		}
		return r
	}, text)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func hasDigit(text string) bool { return strings.ContainsFunc(text, isDigit) }

// Normalize applies NFKC, but leaves the small digits that it would join to a number, as in 10⁶ and 1½.
func Normalize(text string) string {
	var out strings.Builder
	isSmall := func(r rune) bool { return isRaised(r) || unicode.Is(unicode.No, r) }
	for {
		start := strings.IndexFunc(text, isSmall)
		if start < 0 {
			return out.String() + norm.NFKC.String(text)
		}
		out.WriteString(norm.NFKC.String(text[:start]))
		rest := strings.TrimLeftFunc(text[start:], isSmall)
		small := text[start : len(text)-len(rest)]
		before, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text[:start], ".,"))
		after, _ := utf8.DecodeRuneInString(rest)
		if !unicode.IsDigit(before) && !unicode.IsDigit(after) {
			small = norm.NFKC.String(small)
		}
		out.WriteString(small)
		text = rest
	}
}

// plain gives a text the digits and spaces of ASCII. Superscripts and fractions stay as they are.
func plain(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf || isRaised(r) || unicode.Is(unicode.No, r) || r == '\u2063':
			out.WriteRune(r)
		case unicode.IsDigit(r):
			out.WriteRune('0' + digitValue(r))
		case r == '٫':
			out.WriteByte('.')
		case r == '٬' || r == '’':
			out.WriteByte('\'')
		case r == '㎡' || r == '㎥':
			out.WriteByte('m')
		case !unicode.Is(unicode.Cf, r): // marks of direction
			out.WriteString(norm.NFKC.String(string(r)))
		}
	}
	return strings.Join(strings.Fields(norm.NFC.String(out.String())), " ")
}

// digitValue relies on Unicode's keeping each script's digits in order, from zero.
func digitValue(digit rune) rune {
	zero := digit
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return (digit - zero) % 10
}
