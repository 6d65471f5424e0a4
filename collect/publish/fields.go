package publish

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"thresh/collect/extract"
	"thresh/pipeline"
	"thresh/pipeline/jsonl"
)

// manyValues is how many distinct values make a field's collapse to one a fault. No more are counted.
const manyValues = 10

const longestFirst = 200

// fieldTally says how often a field has a value, and how many distinct ones.
type fieldTally struct {
	pipeline.FieldFill
	Distinct int `json:"distinct"`
	values   []uint64
	// first is the start of its first value, as JSON.
	first string
}

type fields []fieldTally

func (f fields) find(name string) *fieldTally {
	for i := range f {
		if f[i].Name == name {
			return &f[i]
		}
	}
	return nil
}

// named returns a field, which it adds if need be.
func (f *fields) named(name string) *fieldTally {
	if known := f.find(name); known != nil {
		return known
	}
	*f = append(*f, fieldTally{FieldFill: pipeline.FieldFill{Name: strings.Clone(name)}})
	return &(*f)[len(*f)-1]
}

func (f *fields) add(item gjson.Result) {
	eachField(item, func(name string, value gjson.Result) {
		field := f.named(name)
		field.Of++
		if jsonl.Blank(value) {
			return
		}
		field.Filled++
		if field.Distinct == manyValues {
			return
		}
		if hash := xxh3.HashString(value.Raw); !slices.Contains(field.values, hash) {
			field.values = append(field.values, hash)
			field.Distinct++
			field.first = cmp.Or(field.first, strings.Clone(value.Raw[:min(len(value.Raw), longestFirst)]))
		}
	})
}

func (f fields) fills() (fills []pipeline.FieldFill) {
	for _, field := range f {
		const fewItems = 3
		first := gjson.Parse(field.first)
		isOnly := field.Distinct == 1 && 2*field.Filled > field.Of
		if isOnly && (extract.IsPlaceholder(first) || field.Filled >= fewItems && extract.MayBePlaceholder(first)) {
			field.Placeholder = first.String()
		}
		fills = append(fills, field.FieldFill)
	}
	return fills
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

func isItem(line []byte) bool { return jsonl.Valid(line) && jsonl.View(line).Get("id").Exists() }
