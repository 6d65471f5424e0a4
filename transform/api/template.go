package api

import (
	"bytes"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"thresh/pipeline/jsonl"
)

// Placeholder matches {{name}}, and captures the name.
var Placeholder = regexp.MustCompile(`\{\{\s*([^{}]*?)\s*\}\}`)

const (
	inputMark  = "{{input}}"
	inputsMark = "{{inputs}}"
)

var fieldLike = regexp.MustCompile(`^[\pL_][\pL\d_.]*$`)

// tidyPlaceholders gives the two placeholders their one spelling, and refuses
// what looks like a third, which would be sent, and paid for, as it stands.
func tidyPlaceholders(text string) (tidy string, err error) {
	tidy = Placeholder.ReplaceAllStringFunc(text, func(written string) string {
		name := Placeholder.FindStringSubmatch(written)[1]
		if name == "input" || name == "inputs" {
			return "{{" + name + "}}"
		}
		if fieldLike.MatchString(name) {
			err = fmt.Errorf(`a request can hold only {{input}} or {{inputs}}, not %s; `+
				`name fields in the step's input, as in input: "{{title}}: {{body}}"`, written)
		}
		return written
	})
	return tidy, err
}

// template is text with places for one input, which is escaped to suit the place.
type template struct {
	literals []string
	escape   func(dst []byte, input string) []byte
}

func newTemplate(text string, escape func([]byte, string) []byte) template {
	return template{strings.Split(text, inputMark), escape}
}

func (t template) usesInput() bool { return len(t.literals) > 1 }

func (t template) append(dst []byte, input string) []byte {
	for i, literal := range t.literals {
		if i > 0 {
			dst = t.escape(dst, input)
		}
		dst = append(dst, literal...)
	}
	return dst
}

func verbatim(dst []byte, input string) []byte { return append(dst, input...) }

func inJSONString(dst []byte, input string) []byte {
	start := len(dst)
	dst = jsonl.AppendString(dst, input)
	return append(dst[:start], dst[start+1:len(dst)-1]...)
}

func inQuery(dst []byte, input string) []byte {
	// Every server reads %20 as a space; not every one reads + so.
	return append(dst, strings.ReplaceAll(url.QueryEscape(input), "+", "%20")...)
}

func inPath(dst []byte, input string) []byte {
	if input == "." || input == ".." {
		return append(dst, bytes.Repeat([]byte("%2E"), len(input))...)
	}
	return inQuery(dst, input)
}

// listTemplate is text with places for a whole batch.
type listTemplate struct {
	around    []template
	element   template
	separator string
}

func (t listTemplate) isList() bool { return len(t.around) > 1 }

func (t listTemplate) usesInput() bool {
	for _, part := range t.around {
		if part.usesInput() {
			return true
		}
	}
	return false
}

func (t listTemplate) append(dst []byte, inputs []string) []byte {
	for i, part := range t.around {
		for j := 0; i > 0 && j < len(inputs); j++ {
			if j > 0 {
				dst = append(dst, t.separator...)
			}
			dst = t.element.append(dst, inputs[j])
		}
		dst = part.append(dst, inputs[0])
	}
	return dst
}

func newListTemplate(text, element, separator string, escape func([]byte, string) []byte) listTemplate {
	t := listTemplate{element: newTemplate(element, escape), separator: separator}
	for part := range strings.SplitSeq(text, inputsMark) {
		t.around = append(t.around, newTemplate(part, escape))
	}
	return t
}
