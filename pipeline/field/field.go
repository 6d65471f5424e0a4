// Package field finds values in items, and picks items, as users write that in jobs and flags.
package field

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"thresh/pipeline/jobfile"
)

// Field is a gjson path, or a member's name as it is written, such as "Street No." or "Size [cm]".
type Field struct {
	text string
	// member finds the member of that very name. It is empty if text does so as a path.
	member string
	isPath bool
	// nested means that text is only names and dots.
	nested bool
}

// foreignPath is how JSONPath and jq write paths.
var foreignPath = regexp.MustCompile(`^\$?\.\w|\w\[\d+\]`)

// New returns the field that text names.
func New(text string) Field {
	f := Field{text: text, isPath: jobfile.CheckPath(text) == nil}
	if escaped := gjson.Escape(text); escaped != text {
		f.member = escaped
		f.nested = strings.ReplaceAll(escaped, `\.`, ".") == text
	}
	return f
}

// Slip says how to mend a field that looks like another tool's kind of path, or returns nil.
// It is a slip only if no item has a member of that name, such as "Address[1]".
func (f Field) Slip() error {
	if foreignPath.MatchString(f.text) {
		return jobfile.CheckPath(f.text)
	}
	return nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Field) UnmarshalText(text []byte) error {
	*f = New(string(text))
	return nil
}

func (f Field) String() string { return f.text }

// In returns the field's value in an item.
func (f Field) In(item gjson.Result) gjson.Result {
	if f.member == "" {
		return item.Get(f.text)
	}
	if !f.isPath {
		return item.Get(f.member)
	}
	// As a path, a name such as "Price?" would match another member.
	first, second := f.member, f.text
	if f.nested {
		first, second = second, first
	}
	if value := item.Get(first); value.Exists() {
		return value
	}
	return item.Get(second)
}

// Members returns the names of the top-level members that the field may be read from.
func (f Field) Members() []string {
	root := Root(f.text)
	if !f.isPath || root == f.text {
		return []string{f.text}
	}
	return []string{f.text, root}
}

// Root returns the first name in a gjson path.
func Root(path string) string {
	var root []byte
	for i := 0; i < len(path) && path[i] != '.' && path[i] != '|'; i++ {
		if path[i] == '\\' && i+1 < len(path) {
			i++
		}
		root = append(root, path[i])
	}
	return string(root)
}
