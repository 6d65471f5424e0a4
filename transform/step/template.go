package step

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"thresh/pipeline/field"
	"thresh/pipeline/jsonl"
	"thresh/transform/api"
)

// Template is a step's input: literal text with an item's fields between.
type Template struct {
	Fields   []field.Field
	literals []string // one more than Fields
	members  []string
}

func parseTemplate(text string) Template {
	t := Template{literals: api.Placeholder.Split(text, -1)}
	var names []string
	for _, match := range api.Placeholder.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	if names == nil {
		names = []string{text}
		t.literals = []string{"", ""}
	}
	for _, name := range names {
		f := field.New(name)
		t.Fields = append(t.Fields, f)
		t.members = append(t.members, f.Members()...)
	}
	return t
}

// Render returns the trimmed input for an item, or "" if all of its fields are blank.
func (t Template) Render(item gjson.Result) string {
	var text strings.Builder
	blank := true
	for i, f := range t.Fields {
		value := textOf(f.In(item))
		text.WriteString(t.literals[i])
		text.WriteString(value)
		blank = blank && strings.TrimSpace(value) == ""
	}
	if blank {
		return ""
	}
	text.WriteString(t.literals[len(t.Fields)])
	return strings.TrimSpace(text.String())
}

func textOf(value gjson.Result) string {
	switch {
	case jsonl.Blank(value):
		return ""
	case value.Type == gjson.Number && value.Raw != "":
		return value.Raw
	}
	return value.String()
}

// Members returns the top-level members that the template may read.
func (t Template) Members() []string { return t.members }

// Reads reports whether the template may read a top-level member.
func (t Template) Reads(member string) bool { return slices.Contains(t.members, member) }
