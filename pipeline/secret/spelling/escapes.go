package spelling

import (
	"encoding/hex"
	"encoding/json"
	"html"
	"regexp"
	"slices"
	"strings"
)

// Form is how a URL spells one special byte. Zero is the byte itself.
type Form byte

const (
	lowerFirst Form = 1 << iota // of the two hex digits
	lowerSecond
	depthUnit // two bits say how many times it was escaped
	_
	swapped // + for a space, or the reverse

	deepest = 3
)

func (f Form) write(c byte) string {
	if f&swapped != 0 {
		c ^= '+' ^ ' '
	}
	depth := int(f &^ swapped / depthUnit)
	if depth == 0 {
		return string([]byte{c})
	}
	lower := hex.EncodeToString([]byte{c})
	digits := []byte(strings.ToUpper(lower))
	if f&lowerFirst != 0 {
		digits[0] = lower[0]
	}
	if f&lowerSecond != 0 {
		digits[1] = lower[1]
	}
	return "%" + strings.Repeat("25", depth-1) + string(digits)
}

// reading is one thing that the first length bytes of a text may mean.
type reading struct {
	text   string
	length int
	form   Form
}

var (
	scriptEscape = regexp.MustCompile(
		`^(?i:\\ud[89ab]..\\ud[c-f]..|\\{1,2}(u[0-9a-f]{4}|x[0-9a-f]{2})|\\{1,3}[/"']|\\[\\nrt])`)
	entityTail    = regexp.MustCompile(`^#?\w{2,8};`)
	percentEscape = regexp.MustCompile(`%(25)*[0-9A-Fa-f]{2}`)
)

// readings returns what the start of a text may mean, longest first. Escapes nest, as in \u0026amp;.
func readings(text []byte) []reading {
	text = text[:min(len(text), longestEscape)]
	all := []reading{{text: string(text[:1]), length: 1}}
	for i := 0; i < len(all); i++ {
		r := all[i]
		switch {
		case r.form != 0:
		case r.text == `\` && i == 0:
			all = append(all, scriptReadings(text)...)
		case r.text == "%":
			all = append(all, percentReadings(text, r.length)...)
		case r.text == "&":
			entity := "&" + string(entityTail.Find(text[r.length:]))
			meaning := html.UnescapeString(entity)
			if meaning != entity {
				all = append(all, reading{text: meaning, length: r.length + len(entity) - 1})
			}
		}
	}
	slices.Reverse(all)
	return all
}

func scriptReadings(text []byte) (all []reading) {
	if len(text) > 1 && text[1] == '\\' {
		all = append(all, reading{text: `\`, length: 2})
	}
	escape := string(scriptEscape.Find(text))
	body := strings.TrimLeft(escape, `\`)
	if body == "" {
		return all
	}
	meaning := body
	if body != "'" && json.Unmarshal([]byte(`"\`+strings.Replace(body, "x", "u00", 1)+`"`), &meaning) != nil {
		return all
	}
	return append(all, reading{text: meaning, length: len(escape)})
}

// percentReadings reads the digits that follow a percent sign.
func percentReadings(text []byte, at int) (all []reading) {
	for depth := Form(1); depth <= deepest && at+2 <= len(text); depth++ {
		var c [1]byte
		_, err := hex.Decode(c[:], text[at:at+2])
		if err != nil {
			break
		}
		f := depth * depthUnit
		if text[at] >= 'a' {
			f |= lowerFirst
		}
		if text[at+1] >= 'a' {
			f |= lowerSecond
		}
		at += 2
		all = append(all, reading{string(c[:]), at, f})
		if c[0] != '%' {
			break
		}
	}
	return all
}

// Unescape undoes the percent-escapes of special bytes.
func Unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	return percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
		c, _ := hex.DecodeString(escape[len(escape)-2:])
		if IsAlphanumeric(c[0]) {
			return "%" + escape[len(escape)-2:]
		}
		return string(c)
	})
}
