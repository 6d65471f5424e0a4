// Package jsonl reads, appends to and replaces files of JSON lines, and writes
// JSON the way those files hold it: compact, with all text as it is.
package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
	"unsafe"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"
)

// MaxDepth is the deepest nesting that is accepted.
const MaxDepth = 10_000

// Lenient lets through the repeated names and bad UTF-8 that real data has.
var Lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// AppendString appends text as a JSON string.
func AppendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // invalid UTF-8 becomes U+FFFD
	return dst
}

// AppendCompact appends a JSON value without white space or needless escapes.
// Numbers keep their digits.
func AppendCompact(dst, value []byte) ([]byte, error) {
	return jsontext.AppendFormat(dst, value, Lenient)
}

// AppendName appends the start of a member to an object under construction.
func AppendName(object []byte, name string) []byte {
	if object[len(object)-1] != '{' {
		object = append(object, ',')
	}
	return append(AppendString(object, name), ':')
}

// Marshal returns one of thresh's own records as a line, newline included.
func Marshal(record any) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record); err != nil {
		panic(fmt.Sprintf("encode %T: %v", record, err))
	}
	return line.Bytes()
}

// Valid reports whether value is JSON nested no deeper than MaxDepth.
func Valid(value []byte) bool {
	// gjson is the faster, but recurses without limit.
	if len(value) < MaxDepth {
		return gjson.ValidBytes(value)
	}
	return jsontext.Value(value).IsValid(Lenient)
}

// CheckObject says why line is not a JSON object in UTF-8, or returns nil.
func CheckObject(line []byte) error {
	switch {
	case !utf8.Valid(line):
		return errors.New("the text is not UTF-8")
	case !Valid(line):
		return fmt.Errorf("not valid JSON: %w", json.Unmarshal(line, new(json.RawMessage)))
	case line[0] != '{':
		return errors.New("not a JSON object")
	}
	return nil
}

// View parses value without copying it. The result, and every string taken
// from it, is good only for as long as value is unchanged.
func View(value []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(value), len(value)))
}

// Text returns a value as text: a string's content, or any other value as written.
func Text(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Null:
		return ""
	default:
		return value.Raw
	}
}

// Blank reports whether a value is missing, null, or an empty string, list or object.
func Blank(value gjson.Result) bool {
	return value.Type == gjson.Null || value.Raw == `""` || value.Raw == "[]" || value.Raw == "{}"
}

// AppendMembers copies the members of object to one under construction, but for those that skip picks.
func AppendMembers(dst []byte, object gjson.Result, skip func(name string) bool) []byte {
	object.ForEach(func(name, value gjson.Result) bool {
		if !skip(name.Str) {
			dst = append(AppendName(dst, name.Str), value.Raw...)
		}
		return true
	})
	return dst
}

// HashID names an item's id in a fixed size. The number 1 and the string "1" are different ids.
func HashID(id gjson.Result) xxh3.Uint128 { return xxh3.HashString128Seed(Text(id), uint64(id.Type)) }
