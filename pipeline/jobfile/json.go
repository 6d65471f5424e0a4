package jobfile

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"thresh/pipeline/jsonl"
)

// JSON is any YAML value, as compact JSON. Numbers keep their digits, and what
// JSON would not read as a number (010, a date) stays text.
type JSON []byte

func (j *JSON) decode(d decoder, node *yaml.Node, _ key) (err error) {
	*j, err = appendJSON(nil, d.file.at(node), Pos.expand)
	return d.unlessFormOnly(err)
}

func (*JSON) schema(*schemaBuilder) *jsonschema.Schema { return &jsonschema.Schema{} }

// JSONText is JSON that may hold secrets, and so is kept as a Text. The zero value is absent.
type JSONText struct{ Text }

//nolint:unparam // the error is the interface's; unset variables are kept for later
func (j *JSONText) decode(d decoder, node *yaml.Node, _ key) error {
	j.Pos = d.file.at(node)
	value, unset := appendJSON(nil, j.Pos, Pos.expand)
	public, publicUnset := appendJSON(nil, j.Pos, Pos.expandPublic)
	j.Value, j.Unset = string(value), unset
	j.Public, j.PublicUnset = string(public), publicUnset
	return nil
}

func (*JSONText) schema(*schemaBuilder) *jsonschema.Schema { return &jsonschema.Schema{} }

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// appendJSON appends the whole value even if a variable in it is unset, and then names the first such.
func appendJSON(dst []byte, at Pos, expand expander) (_ []byte, unset error) {
	var err error
	switch node := at.node; node.Kind {
	case yaml.MappingNode:
		dst = append(dst, '{')
		for name, value := range Pairs(node) {
			dst, err = appendJSON(jsonl.AppendName(dst, name.Value), at.At(value), expand)
			unset = cmp.Or(unset, err)
		}
		return append(dst, '}'), unset
	case yaml.SequenceNode:
		dst = append(dst, '[')
		for i, element := range node.Content {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst, err = appendJSON(dst, at.At(element), expand)
			unset = cmp.Or(unset, err)
		}
		return append(dst, ']'), unset
	default:
		text, err := expand(at, node.Value)
		return appendScalar(dst, node, text), err
	}
}

func appendScalar(dst []byte, node *yaml.Node, text string) []byte {
	switch {
	case IsNull(node):
		return append(dst, "null"...)
	case node.ShortTag() == "!!bool":
		return strconv.AppendBool(dst, strings.EqualFold(text, "true"))
	case node.Style == 0 && jsonNumber.MatchString(text):
		return append(dst, text...)
	}
	return jsonl.AppendString(dst, text)
}
