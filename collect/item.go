package collect

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"thresh/pipeline/jsonl"
)

// withCard returns a page's fields with its card's. The page's own value wins, unless it is empty.
func withCard(own, card []byte) gjson.Result {
	fields := jsonl.View(own)
	if card == nil {
		return fields
	}
	merged, values := []byte{'{'}, fields.Map()
	jsonl.View(card).ForEach(func(name, value gjson.Result) bool {
		if better, both := values[name.Str]; both && !jsonl.Blank(better) {
			value = better
		}
		delete(values, name.Str)
		merged = append(jsonl.AppendName(merged, name.Str), value.Raw...)
		return true
	})
	merged = jsonl.AppendMembers(merged, fields, func(name string) bool { return !values[name].Exists() })
	return jsonl.View(append(merged, '}'))
}

var idPart = strings.NewReplacer(`\`, `\\`, "|", `\|`)

// idOf returns an item's id as JSON, or "" if the fields that make it are all empty.
func (t *pageType) idOf(fields gjson.Result, address string) string {
	quoted := func(text string) string { return string(jsonl.AppendString(nil, text)) }
	if t.ID == nil && t.Each == nil {
		return quoted(address)
	}
	if t.ID == nil {
		sum := xxh3.HashString128(fields.Raw).Bytes()
		return quoted(hex.EncodeToString(sum[:10]))
	}
	parts := make([]string, len(t.ID))
	for i, name := range t.ID {
		value := fields.Get(gjson.Escape(name))
		if name == "url" && !value.Exists() {
			value = gjson.Parse(quoted(address))
		}
		if jsonl.Blank(value) {
			continue
		}
		if len(parts) == 1 {
			return value.Raw
		}
		parts[i] = idPart.Replace(jsonl.Text(value))
	}
	if !slices.ContainsFunc(parts, func(part string) bool { return part != "" }) {
		return ""
	}
	return quoted(strings.Join(parts, "|"))
}

// pagingKey names an item for the purpose of telling whether a page brought anything new.
func (t *pageType) pagingKey(item []byte) uint64 {
	if t.ID != nil {
		if id := t.idOf(jsonl.View(item), ""); id != "" {
			return xxh3.HashString(id)
		}
	}
	return xxh3.Hash(item)
}

// appendItem appends a line of raw.jsonl up to its _meta. A field named url takes the place of the page's.
func appendItem(line []byte, id, address string, fields gjson.Result) []byte {
	line = append(append(append(line, `{"id":`...), id...), `,"url":`...)
	if own := fields.Get("url"); !jsonl.Blank(own) {
		line = append(line, own.Raw...)
	} else {
		line = jsonl.AppendString(line, address)
	}
	return jsonl.AppendMembers(line, fields, func(name string) bool { return name == "id" || name == "url" })
}

// eachField visits the members of an item that are the job's own.
func eachField(item gjson.Result, visit func(name string, value gjson.Result)) {
	item.ForEach(func(name, value gjson.Result) bool {
		if name.Str != "id" && name.Str != "url" && name.Str != "_meta" {
			visit(name.Str, value)
		}
		return true
	})
}
