// Package output reads and writes output.jsonl, and logs the chunks that each change to it adds or removes.
//
// A line is its own record of being done. It ends in
//
//	"_meta": {..., "transform": {"rev": R, "steps": {NAME: S}, "answered": {NAME: TIME}, "origin": O, "id": ID}}
//
// R is the version of the item and the steps that the line is for; a line that
// is not done has none. S is a Stamp. In answered are the steps with a ttl, and answers that may have replaced others.
// An item has its id here if it has none of its own, or if chunks are logged under it.
package output

import (
	"bytes"
	"encoding/hex"
	"time"

	"github.com/tidwall/gjson"

	"thresh/cache"
	"thresh/pipeline/field"
	"thresh/pipeline/jsonl"
	"thresh/transform/step"
)

const notesMember = "transform"

// Origin says which input an item came from, if that is not simply the job's own.
type Origin string

// The origins.
const (
	OwnInput Origin = ""
	// OtherInput is one named by --input. Its items never leave the job's, so they are never gone.
	OtherInput Origin = "other"
	// Unaccepted is the job's input on a day when it had lost most of its items. A
	// rerun must not take its new items for proof that the others are no loss.
	Unaccepted Origin = "unaccepted"
)

// Stamp says where a step's result came from.
type Stamp struct {
	// Fingerprint is zero if the result must not be used again.
	Fingerprint cache.Key
	// Rules is zero in a line that was written beside cache format 1.
	Rules    step.RulesTag
	Answered time.Time
}

func (s Stamp) appendText(dst []byte) []byte {
	dst = hex.AppendEncode(append(dst, '"'), s.Fingerprint[:])
	if s.Rules != (step.RulesTag{}) {
		dst = hex.AppendEncode(dst, s.Rules[:])
	}
	return append(dst, '"')
}

func parseStamp(text string) (s Stamp) {
	length := min(len(text), hex.EncodedLen(len(s.Fingerprint)))
	s.Fingerprint = cache.ParseKey(text[:length])
	if len(text)-length == hex.EncodedLen(len(s.Rules)) {
		_, _ = hex.Decode(s.Rules[:], []byte(text[length:]))
	}
	return s
}

// Line is a view of a line, good for as long as its bytes are unchanged. The zero Line has nothing.
type Line struct {
	Object      gjson.Result
	meta, notes gjson.Result
}

// View returns the view of a line of valid JSON.
func View(line []byte) Line {
	l := Line{Object: jsonl.View(line)}
	// Looking from the end saves reading through the item.
	const name = `"` + field.Meta + `":`
	at := bytes.LastIndex(line, []byte(name+"{"))
	if isLastMember := at >= 0 && jsonl.Valid(line[at+len(name):len(line)-1]); isLastMember {
		l.meta = jsonl.View(line[at+len(name) : len(line)-1])
		l.notes = l.meta.Get(notesMember)
	}
	if !l.notes.Exists() {
		l.meta = l.Object.Get(field.Meta)
		l.notes = l.meta.Get(notesMember)
	}
	return l
}

// ID returns the id of the line's item.
func (l Line) ID(id field.Field) gjson.Result {
	if own := id.In(l.Object); !jsonl.Blank(own) {
		return own
	}
	if noted := l.notes.Get("id"); noted.Exists() {
		return noted
	}
	return ContentID([]byte(l.Object.Raw))
}

// loggedID returns the id that the line's chunks were logged under, as JSON. The job's id may have changed since.
func (l Line) loggedID(id field.Field) string {
	if noted := l.notes.Get("id"); noted.Exists() {
		return noted.Raw
	}
	return l.ID(id).Raw
}

// Item returns the line without what transform has added: its marks, its results, and any member that isStep picks.
func (l Line) Item(isStep func(name string) bool) []byte {
	stamps := l.notes.Get("steps")
	item := jsonl.AppendMembers([]byte{'{'}, l.Object, func(name string) bool {
		return name == field.Meta || isStep(name) || stamps.Get(gjson.Escape(name)).Exists()
	})
	item = append(jsonl.AppendName(item, field.Meta), '{')
	if l.meta.IsObject() {
		item = jsonl.AppendMembers(item, l.meta, func(name string) bool {
			return name == notesMember || name == "stale" || name == "failed"
		})
	}
	return append(item, "}}"...)
}

// ContentID returns the id of an item that has none. It ignores white space
// and escapes, which differ between the tools that write JSON.
func ContentID(item []byte) gjson.Result {
	compact, _ := jsonl.AppendCompact(nil, item)
	return gjson.Parse(`"` + cache.Digest(compact).String() + `"`)
}

// Gone reports whether the line's item has left its site or its input.
func (l Line) Gone() bool { return field.IsSet(l.meta.Get("gone")) }

// Result returns what the line has for a step, as JSON; "" if nothing.
func (l Line) Result(name string) string { return l.Object.Get(gjson.Escape(name)).Raw }

// Stamp returns the stamp of a step's result.
func (l Line) Stamp(name string) Stamp {
	if !l.notes.Exists() {
		return Stamp{}
	}
	name = gjson.Escape(name)
	stamp := parseStamp(l.notes.Get("steps." + name).Str)
	if answered := l.notes.Get("answered." + name); answered.Exists() {
		stamp.Answered = answered.Time()
	}
	return stamp
}

// Disowned reports whether a step has a result that must not be used again.
func (l Line) Disowned(name string) bool {
	return l.notes.Get("steps."+gjson.Escape(name)).Exists() && l.Stamp(name).Fingerprint.IsZero()
}

// StepWith returns the name of the step whose result has that fingerprint, or "".
func (l Line) StepWith(fingerprint cache.Key) string {
	for name, stamp := range l.notes.Get("steps").ForEach {
		if parseStamp(stamp.Str).Fingerprint == fingerprint {
			return name.Str
		}
	}
	return ""
}
