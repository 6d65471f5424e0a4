package mask

import (
	"bytes"
	"iter"
	"regexp"
	"strings"
)

// pattern finds a secret however a site escapes its special bytes, those that are no letter or digit.
type pattern struct {
	// written is the secret as it was given, and plain is that without percent-escapes.
	written, plain string
	// anchor is plain's longest run of letters and digits, which every spelling holds, and offset is where.
	anchor []byte
	offset int
}

// match is a place where a secret stands.
type match struct {
	start, end int
	// forms has one for each special byte.
	forms []form
}

// longestEscape bounds the spelling of one byte.
const longestEscape = 24

var alphanumerics = regexp.MustCompile(`[A-Za-z0-9]+`)

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

func newPattern(written string) pattern {
	p := pattern{written: written, plain: unescape(written)}
	for _, run := range alphanumerics.FindAllStringIndex(p.plain, -1) {
		if run[1]-run[0] > len(p.anchor) {
			p.anchor, p.offset = []byte(p.plain[run[0]:run[1]]), run[0]
		}
	}
	return p
}

// matches yields every place of the secret in text, also those that overlap.
func (p *pattern) matches(text []byte) iter.Seq[match] {
	return func(yield func(match) bool) {
		untried := 0
		for at := 0; at < len(text); at++ {
			skipped := bytes.Index(text[at:], p.anchor)
			if skipped < 0 {
				return
			}
			at += skipped
			for start := max(untried, at-p.offset*longestEscape); start <= at-p.offset; start++ {
				untried = start + 1
				length, forms, found := spells(text[start:], p.plain, nil)
				if found && !yield(match{start, start + length, forms}) {
					return
				}
			}
		}
	}
}

// spells reports whether text begins with a spelling of plain, and adds that spelling's forms.
func spells(text []byte, plain string, forms []form) (length int, all []form, found bool) {
	for length < len(plain) && isAlphanumeric(plain[length]) {
		if length == len(text) || text[length] != plain[length] {
			return 0, nil, false
		}
		length++
	}
	text, plain = text[length:], plain[length:]
	if plain == "" {
		return length, forms, true
	}
	if len(text) == 0 || isAlphanumeric(text[0]) {
		return 0, nil, false
	}
	for _, r := range readings(text) {
		if r.text == "+" && plain[0] == ' ' || r.text == " " && plain[0] == '+' {
			r.text = plain[:1]
			r.form |= swapped
		}
		if !strings.HasPrefix(plain, r.text) {
			continue
		}
		more := forms
		for range len(r.text) {
			more = append(more, r.form)
		}
		rest, all, found := spells(text[r.length:], plain[len(r.text):], more)
		if found {
			return length + r.length + rest, all, true
		}
	}
	return 0, nil, false
}

// spell returns the secret with its special bytes in those forms, if there is one for each.
func (p *pattern) spell(forms []form) (string, bool) {
	var out []byte
	for _, c := range []byte(p.plain) {
		switch {
		case isAlphanumeric(c):
			out = append(out, c)
		case len(forms) == 0:
			return "", false
		default:
			out = append(out, forms[0].write(c)...)
			forms = forms[1:]
		}
	}
	return string(out), len(forms) == 0
}
