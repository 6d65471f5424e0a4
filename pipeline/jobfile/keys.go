package jobfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// key is a struct field as its tags describe it.
type key struct {
	name, doc, fallback       string
	enum                      []string
	required, positive, short bool
	index                     []int
	kind                      reflect.Type
}

func keysOf(structType reflect.Type) []key {
	var keys []key
	for field := range structType.Fields() {
		tag, ok := field.Tag.Lookup("yaml")
		if !ok {
			continue
		}
		words := strings.Split(tag, ",")
		has := func(option string) bool { return slices.Contains(words[1:], option) }
		if has("inline") {
			for _, inner := range keysOf(field.Type) {
				inner.index = slices.Concat(field.Index, inner.index)
				keys = append(keys, inner)
			}
			continue
		}
		keys = append(keys, key{
			name: words[0], doc: field.Tag.Get("doc"), fallback: field.Tag.Get("default"),
			enum:     choicesOf(field),
			required: has("required"), positive: has("positive"), short: has("short"),
			index: field.Index, kind: field.Type,
		})
	}
	return keys
}

// choicesOf returns the values that a field is limited to, by its type or else by its enum tag.
func choicesOf(field reflect.StructField) []string {
	if limited, ok := reflect.New(field.Type).Interface().(interface{ Choices() []string }); ok {
		return limited.Choices()
	}
	return strings.FieldsFunc(field.Tag.Get("enum"), func(r rune) bool { return r == ',' })
}

// Suggest returns a hint for a word that is not among the choices.
func Suggest(word string, choices []string) string {
	best, least := "", min(3, len(word)/3+2)
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)); distance < least {
			best, least = choice, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "choose from " + strings.Join(choices, ", ")
}
