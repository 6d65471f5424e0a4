package jobfile

import (
	"errors"
	"strings"
)

// CheckPath refuses the mistakes in a gjson path that would otherwise find
// nothing without a word: JSONPath or jq syntax, and unclosed brackets.
func CheckPath(path string) error {
	if strings.HasPrefix(path, "$.") || strings.HasPrefix(path, ".") && !strings.HasPrefix(path, "..") {
		return errors.New("a gjson path has no leading $ or dot; write it like data.0.text")
	}
	depth, quoted := 0, false
	for i := 0; i < len(path) && depth >= 0; i++ {
		switch c := path[i]; {
		case c == '\\':
			i++
		case c == '"' && depth > 0:
			quoted = !quoted
		case quoted:
		case c == '[' && depth == 0 && i > 0 && !strings.ContainsRune(".|:", rune(path[i-1])):
			return errors.New("a gjson path has no [n]; write it like data.0.text")
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		}
	}
	if depth != 0 {
		return errors.New("the brackets in this gjson path do not pair up")
	}
	return nil
}

// Path is a gjson path.
type Path string

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) error {
	*p = Path(text)
	return CheckPath(string(text))
}
