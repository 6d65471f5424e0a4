package jobfile

import (
	"encoding"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Rewriter is a struct whose node is rewritten before it is decoded.
type Rewriter interface {
	Rewrite(at Pos, node *yaml.Node) (*yaml.Node, error)
}

// special is a type of this package that decodes itself.
type special interface {
	decode(d decoder, node *yaml.Node, k key) error
}

type decoder struct {
	file   *File
	needed []string
	// formOnly is set within a section that will not run, whose variables may be unset.
	formOnly bool
}

func (d decoder) decode(node *yaml.Node, value reflect.Value, k key) error {
	if value.Kind() == reflect.Pointer {
		value.Set(reflect.New(value.Type().Elem()))
		value = value.Elem()
	}
	switch target := value.Addr().Interface().(type) {
	case special:
		return target.decode(d, node, k)
	case encoding.TextUnmarshaler:
		return d.scalar(node, value, k)
	case Rewriter:
		rewritten, err := target.Rewrite(d.file.at(node), node)
		if err != nil {
			return err
		}
		node = rewritten
	}
	switch value.Kind() {
	case reflect.Struct:
		return d.mapping(node, value, k)
	case reflect.Slice:
		elements := listOf(node)
		value.Set(reflect.MakeSlice(value.Type(), len(elements), len(elements)))
		for i, element := range elements {
			if err := d.decode(element, value.Index(i), k); err != nil {
				return err
			}
		}
		if k.required && len(elements) == 0 {
			return d.file.at(node).Errorf("%s is an empty list", k.name)
		}
		return nil
	default:
		return d.scalar(node, value, k)
	}
}

func (d decoder) mapping(node *yaml.Node, value reflect.Value, parent key) error {
	at := d.file.at(node)
	keys := keysOf(value.Type())
	if pos := value.FieldByName("Pos"); pos.IsValid() {
		pos.Set(reflect.ValueOf(at))
	}
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
		if k.fallback != "" {
			fallback := &yaml.Node{Kind: yaml.ScalarNode, Value: k.fallback}
			if err := d.decode(fallback, value.FieldByIndex(k.index), k); err != nil {
				return err
			}
		}
	}
	if node.Kind != yaml.MappingNode {
		short := slices.IndexFunc(keys, func(k key) bool { return k.short })
		if short < 0 || node.Kind != yaml.ScalarNode {
			examples := strings.Join(names[:min(3, len(names))], ", ")
			return at.Errorf("%s needs keys under it, such as %s", parent.name, examples)
		}
		k := keys[short]
		k.name = parent.name
		return d.decode(node, value.FieldByIndex(k.index), k)
	}
	for name, child := range Pairs(node) {
		i := slices.Index(names, name.Value)
		if i < 0 {
			return at.At(name).Errorf("unknown key %q in %s; %s", name.Value, parent.name, Suggest(name.Value, names))
		}
		inner := d
		if node == d.file.root {
			inner.formOnly = !slices.Contains(d.needed, name.Value)
		}
		if err := inner.decode(child, value.FieldByIndex(keys[i].index), keys[i]); err != nil {
			return err
		}
	}
	for _, k := range keys {
		if k.required && !at.Has(k.name) {
			return at.Errorf("%s needs the key %q: %s", parent.name, k.name, k.doc)
		}
	}
	return nil
}

// single refuses a node that is not one value.
func (d decoder) single(node *yaml.Node, k key) error {
	switch at := d.file.at(node); {
	case node.Kind != yaml.ScalarNode:
		return at.Errorf("%s takes a single value; put quotes around one that starts with [ or {", k.name)
	case IsNull(node):
		return at.Errorf("%s has no value; put quotes around one that starts with #", k.name)
	}
	return nil
}

func (d decoder) scalar(node *yaml.Node, value reflect.Value, k key) error {
	if err := d.single(node, k); err != nil {
		return err
	}
	at := d.file.at(node)
	text, err := at.expand(node.Value)
	if err != nil {
		return d.unlessFormOnly(err)
	}
	if len(k.enum) > 0 && !slices.Contains(k.enum, text) {
		return at.Errorf("%s cannot be %q; %s", k.name, text, Suggest(text, k.enum))
	}
	if problem := set(value, text); problem != "" {
		return at.Errorf("%s: %s", k.name, problem)
	}
	if k.positive && value.IsZero() {
		return at.Errorf("%s must be above 0", k.name)
	}
	return nil
}

func (d decoder) unlessFormOnly(err error) error {
	if d.formOnly {
		return nil
	}
	return err
}

// set stores text in value, or says why it does not fit.
func set(value reflect.Value, text string) (problem string) {
	if target, ok := value.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := target.UnmarshalText([]byte(text)); err != nil {
			return err.Error()
		}
		return ""
	}
	switch value.Kind() {
	case reflect.Bool:
		word := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, strings.ToLower(text))
		if word < 0 {
			return strconv.Quote(text) + " is neither true nor false"
		}
		value.SetBool(word%2 == 1)
	case reflect.Int:
		n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
		if err != nil || n < 0 {
			return strconv.Quote(text) + " is not a whole number of 0 or more"
		}
		value.SetInt(int64(n))
	case reflect.Float64:
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || x < 0 || math.IsNaN(x) || math.IsInf(x, 0) {
			return strconv.Quote(text) + " is not a number of 0 or more, such as 0.25"
		}
		value.SetFloat(x)
	default:
		value.SetString(text)
	}
	return ""
}
