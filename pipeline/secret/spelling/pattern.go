// Package spelling finds a secret in text, however a server has escaped it.
package spelling

import (
	"bytes"
	"iter"
	"regexp"
	"strings"
)

// Pattern finds a secret however a site escapes its special bytes, those that are no letter or digit.
type Pattern struct {
	// Written is the secret as it was given, and Plain is that without percent-escapes.
	Written, Plain string
	// anchor is Plain's longest run of letters and digits, which every spelling holds, and offset is where.
	anchor []byte
	offset int
}

// Match is a place where a secret stands.
type Match struct {
	Start, End int
	// Forms has one for each special byte.
	Forms []Form
}

// longestEscape bounds the spelling of one byte.
const longestEscape = 24

var alphanumerics = regexp.MustCompile(`[A-Za-z0-9]+`)

// IsAlphanumeric reports whether a byte is an ASCII letter or digit, which no escape changes.
func IsAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// New returns the pattern of a secret.
func New(written string) Pattern {
	p := Pattern{Written: written, Plain: Unescape(written)}
	for _, run := range alphanumerics.FindAllStringIndex(p.Plain, -1) {
		if run[1]-run[0] > len(p.anchor) {
			p.anchor, p.offset = []byte(p.Plain[run[0]:run[1]]), run[0]
		}
	}
	return p
}

// Matches yields every place of the secret in text, also those that overlap.
func (p *Pattern) Matches(text []byte) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		untried := 0
		for at := 0; at < len(text); at++ {
			skipped := bytes.Index(text[at:], p.anchor)
			if skipped < 0 {
				return
			}
			at += skipped
			for start := max(untried, at-p.offset*longestEscape); start <= at-p.offset; start++ {
				untried = start + 1
				length, forms, found := spells(text[start:], p.Plain, nil)
				if found && !yield(Match{start, start + length, forms}) {
					return
				}
			}
		}
	}
}

// spells reports whether text begins with a spelling of plain, and adds that spelling's forms.
func spells(text []byte, plain string, forms []Form) (length int, all []Form, found bool) {
	for length < len(plain) && IsAlphanumeric(plain[length]) {
		if length == len(text) || text[length] != plain[length] {
			return 0, nil, false
		}
		length++
	}
	text, plain = text[length:], plain[length:]
	if plain == "" {
		return length, forms, true
	}
	if len(text) == 0 || IsAlphanumeric(text[0]) {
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

// Spell returns the secret with its special bytes in those forms, if there is one for each.
func (p *Pattern) Spell(forms []Form) (string, bool) {
	var out []byte
	for _, c := range []byte(p.Plain) {
		switch {
		case IsAlphanumeric(c):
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
