package inspect

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"thresh/pipeline/field"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
)

// Flatten visits an item's values by dotted name. Lists stay whole, and transform's bookkeeping is left out.
func Flatten(item gjson.Result, visit func(name string, value gjson.Result)) {
	flatten("", item, 0, visit)
}

func flatten(prefix string, object gjson.Result, depth int, visit func(string, gjson.Result)) {
	const deepest = 8
	object.ForEach(func(key, value gjson.Result) bool {
		name := key.Str
		// The member "a.b" must not share a name with b within a.
		if strings.Contains(name, ".") && object.Get(field.Root(name)).IsObject() {
			name = gjson.Escape(name)
		}
		switch {
		case name == "transform" && prefix == "_meta.":
		case value.IsObject() && value.Raw != "{}" && depth < deepest:
			flatten(prefix+name+".", value, depth+1, visit)
		default:
			visit(prefix+name, value)
		}
		return true
	})
}

// Abbreviate returns a value on one line of about width characters, with a vector reduced to its start and size.
func Abbreviate(value gjson.Result, width int) string {
	if !value.IsArray() || len(value.Raw) <= width {
		text := jsonl.Text(value)
		short := words.Excerpt(text, width)
		if value.Type == gjson.Null {
			return "null"
		}
		if len(text) > width && strings.HasSuffix(short, "…") {
			short += " (" + words.Count(len([]rune(text)), "character") + ")"
		}
		return short
	}
	count := int(value.Get("#").Int())
	switch first := value.Get("0"); {
	case first.Type == gjson.Number && count > 3:
		return fmt.Sprintf("[%.4g, %.4g, %.4g, …] (%s)",
			first.Num, value.Get("1").Num, value.Get("2").Num, words.Count(count, "number"))
	case first.Get("text").Exists() && first.Get("result").Exists():
		return fmt.Sprintf("%s; the first: %s → %s", words.Count(count, "chunk"),
			words.Excerpt(first.Get("text").Str, width/3), Abbreviate(first.Get("result"), width/3))
	}
	return fmt.Sprintf("%s (%s)", words.Excerpt(value.Raw, width), words.Count(count, "value"))
}
