package jobfile

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"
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
	Pos
	Value string
	Unset error
	// Public is Value without the secrets that variables put in it, and PublicUnset its error.
	Public      string
	PublicUnset error
}

func (t *Text) decode(d decoder, node *yaml.Node, k key) error {
	t.Pos = d.file.at(node)
	t.Value, t.Unset = t.expand(node.Value)
	t.Public, t.PublicUnset = t.expandPublic(node.Value)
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
