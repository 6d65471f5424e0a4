package jobfile

import (
	"encoding"
	"path"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema returns the JSON Schema of the job files that decode into T.
func Schema[T any]() *jsonschema.Schema {
	builder := &schemaBuilder{definitions: map[string]*jsonschema.Schema{}}
	root := builder.object(reflect.TypeFor[T]())
	root.Schema = "http://json-schema.org/draft-07/schema#"
	root.Title = "thresh job"
	root.Definitions = builder.definitions
	return root
}

type schemaBuilder struct{ definitions map[string]*jsonschema.Schema }

type describesItself interface {
	schema(*schemaBuilder) *jsonschema.Schema
}

func anyScalar() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
}

// orVariable lets ${VAR} stand wherever a number or a boolean may.
func orVariable(kind string) *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{kind, "string"}, Pattern: `\$\{`}
}

func (b *schemaBuilder) of(t reflect.Type) *jsonschema.Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch target := reflect.New(t).Interface().(type) {
	case describesItself:
		return target.schema(b)
	case encoding.TextUnmarshaler:
		return anyScalar()
	}
	switch t.Kind() {
	case reflect.Struct:
		name := path.Base(t.PkgPath()) + "." + t.Name()
		if _, begun := b.definitions[name]; !begun {
			b.definitions[name] = nil // fields nest within fields
			b.definitions[name] = b.object(t)
		}
		return &jsonschema.Schema{AllOf: []*jsonschema.Schema{{Ref: "#/definitions/" + name}}}
	case reflect.Slice:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "array", Items: b.of(t.Elem())}, b.of(t.Elem())}}
	case reflect.Bool:
		return orVariable("boolean")
	case reflect.Int:
		return orVariable("integer")
	case reflect.Float64:
		return orVariable("number")
	default:
		return anyScalar()
	}
}

func (b *schemaBuilder) object(t reflect.Type) *jsonschema.Schema {
	object := &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	short := false
	for _, k := range keysOf(t) {
		property := b.of(k.kind)
		property.Description = k.doc
		if k.fallback != "" {
			property.Description += " (default: " + k.fallback + ")"
		}
		for _, choice := range k.enum {
			property.Enum = append(property.Enum, choice)
		}
		if k.required {
			object.Required = append(object.Required, k.name)
		}
		object.Properties[k.name] = property
		object.PropertyOrder = append(object.PropertyOrder, k.name)
		short = short || k.short
	}
	if short {
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{object, anyScalar()}}
	}
	return object
}
