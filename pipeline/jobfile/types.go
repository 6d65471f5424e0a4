package jobfile

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"thresh/pipeline/jsonl"
)

// Duration is written 300ms, 2s, 30d or 0.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	written, scale := string(text), time.Duration(1)
	if days, ok := strings.CutSuffix(written, "d"); ok {
		written, scale = days+"h", 24
	}
	parsed, err := time.ParseDuration(written)
	if err != nil || parsed < 0 || parsed > (1<<63-1)/scale {
		return fmt.Errorf("%q is not a duration; write it like 300ms, 2s, 5m, 12h, 30d or 0", text)
	}
	*d = Duration(parsed * scale)
	return nil
}

// Std returns the duration as the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// Regexp is a regular expression in Go's syntax.
type Regexp struct{ *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Regexp) UnmarshalText(text []byte) (err error) {
	r.Regexp, err = regexp.Compile(string(text))
	return err
}

// MarshalText lets a Regexp, set or not, be part of a fingerprint.
func (r Regexp) MarshalText() ([]byte, error) {
	if r.Regexp == nil {
		return nil, nil
	}
	return r.Regexp.MarshalText()
}

// Text is a string that remembers where it stood, and whose unset variables
// are an error only once it is used: a forecast needs no key.
type Text struct {
	Pos   `json:"-"`
	Value string
	Unset error `json:"-"`
}

func (t *Text) decode(d decoder, node *yaml.Node, k key) error {
	t.Pos = d.file.at(node)
	t.Value, t.Unset = t.expand(node.Value)
	return d.single(node, k)
}

func (*Text) schema(*schemaBuilder) *jsonschema.Schema { return anyScalar() }

// Map is a mapping with keys of the user's choice, in the order written.
type Map[T any] []Entry[T]

// Entry is one key of a Map.
type Entry[T any] struct {
	Pos   `json:"-"`
	Name  string
	Value T
}

func (m *Map[T]) decode(d decoder, node *yaml.Node, k key) error {
	if node.Kind != yaml.MappingNode || k.required && len(node.Content) == 0 {
		return d.file.at(node).Errorf("%s needs name: value pairs under it", k.name)
	}
	for name, value := range Pairs(node) {
		entry := Entry[T]{Pos: d.file.at(name), Name: name.Value}
		if err := d.decode(value, reflect.ValueOf(&entry.Value).Elem(), key{name: name.Value}); err != nil {
			return err
		}
		*m = append(*m, entry)
	}
	return nil
}

func (*Map[T]) schema(b *schemaBuilder) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", AdditionalProperties: b.of(reflect.TypeFor[T]())}
}

// Names returns the keys.
func (m Map[T]) Names() []string {
	names := make([]string, len(m))
	for i, entry := range m {
		names[i] = entry.Name
	}
	return names
}

// JSON is any YAML value, as compact JSON. Numbers keep their digits, and what
// JSON would not read as a number (010, a date) stays text.
type JSON []byte

func (j *JSON) decode(d decoder, node *yaml.Node, _ key) (err error) {
	*j, err = appendJSON(nil, d.file.at(node))
	return d.unlessFormOnly(err)
}

func (*JSON) schema(*schemaBuilder) *jsonschema.Schema { return &jsonschema.Schema{} }

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

func appendJSON(dst []byte, at Pos) (_ []byte, err error) {
	switch node := at.node; node.Kind {
	case yaml.MappingNode:
		dst = append(dst, '{')
		for name, value := range Pairs(node) {
			if dst, err = appendJSON(jsonl.AppendName(dst, name.Value), at.At(value)); err != nil {
				return nil, err
			}
		}
		return append(dst, '}'), nil
	case yaml.SequenceNode:
		dst = append(dst, '[')
		for i, element := range node.Content {
			if i > 0 {
				dst = append(dst, ',')
			}
			if dst, err = appendJSON(dst, at.At(element)); err != nil {
				return nil, err
			}
		}
		return append(dst, ']'), nil
	default:
		text, err := at.expand(node.Value)
		switch {
		case IsNull(node):
			return append(dst, "null"...), err
		case node.ShortTag() == "!!bool":
			return strconv.AppendBool(dst, strings.EqualFold(text, "true")), err
		case node.Style == 0 && jsonNumber.MatchString(text):
			return append(dst, text...), err
		}
		return jsonl.AppendString(dst, text), err
	}
}
