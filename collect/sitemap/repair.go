package sitemap

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/transform"
)

var (
	declaration        = regexp.MustCompile(`^\s*<\?xml\s[^>]*>`)
	declaredEncoding   = regexp.MustCompile(`encoding\s*=\s*["']([^"']+)`)
	characterReference = regexp.MustCompile(`&#(x[0-9a-fA-F]+|[0-9]+);`)
)

// declaredDecoder returns the decoder that an XML declaration asks for. One that can be read as ASCII is not in UTF-16.
func declaredDecoder(body []byte) transform.Transformer {
	match := declaredEncoding.FindSubmatch(declaration.Find(body))
	if match == nil {
		return transform.Nop
	}
	encoding, name := charset.Lookup(string(match[1]))
	if encoding == nil || strings.HasPrefix(name, "utf-") {
		return transform.Nop
	}
	return encoding.NewDecoder()
}

// repair rids decoded XML of the single characters for which encoding/xml would refuse all of it.
func repair(body []byte) []byte {
	body = body[len(declaration.Find(body)):] // its encoding no longer holds
	repaired := make([]byte, 0, len(body))
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		switch {
		case r == utf8.RuneError && size == 1:
			repaired = fmt.Appendf(repaired, "%%%02X", body[0]) // in a URL, the site gets its own byte back
		case r == '<' && !continuesTag(body[size:]):
			repaired = append(repaired, "&lt;"...)
		case isAllowed(r):
			repaired = append(repaired, body[:size]...)
		}
		body = body[size:]
	}
	return characterReference.ReplaceAllFunc(repaired, keepIfAllowed)
}

func continuesTag(rest []byte) bool {
	r, _ := utf8.DecodeRune(rest)
	return unicode.IsLetter(r) || strings.ContainsRune("/!?_", r)
}

func keepIfAllowed(reference []byte) []byte {
	digits, isHex := bytes.CutPrefix(reference[len("&#"):len(reference)-1], []byte("x"))
	base := 10
	if isHex {
		base = 16
	}
	code, err := strconv.ParseInt(string(digits), base, 32)
	if err != nil || !isAllowed(rune(code)) {
		return nil
	}
	return reference
}

// isAllowed reports whether XML 1.0 has a character.
func isAllowed(r rune) bool {
	if r < ' ' {
		return r == '\t' || r == '\n' || r == '\r'
	}
	return utf8.ValidRune(r) && r != 0xfffe && r != 0xffff
}
