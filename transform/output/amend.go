package output

import (
	"slices"
	"time"

	"thresh/pipeline/field"
	"thresh/pipeline/jsonl"
)

// Amendment changes a line without its item at hand. The line loses its rev, so that it is rebuilt once the item is.
type Amendment struct {
	// Gone is when the item was found to have left its input; the zero time changes nothing.
	Gone  time.Time
	Stale bool
	// Erase names steps whose results become null, and Disown those whose results stay but are not used again.
	Erase, Disown []string
}

// Amend returns the changed line.
func (l Line) Amend(a Amendment) NewLine {
	erased := func(name string) bool { return slices.Contains(a.Erase, name) }
	line := []byte{'{'}
	for name, value := range l.Object.ForEach {
		switch {
		case erased(name.Str):
			line = appendMember(line, name.Str, "null")
		case name.Str != field.Meta:
			line = appendMember(line, name.Str, value.Raw)
		}
	}
	line = append(jsonl.AppendName(line, field.Meta), '{')
	if l.meta.IsObject() {
		line = jsonl.AppendMembers(line, l.meta, func(name string) bool {
			return name == notesMember || name == "stale" && a.Stale || name == "gone" && !a.Gone.IsZero()
		})
	}
	if !a.Gone.IsZero() {
		line = jsonl.AppendString(jsonl.AppendName(line, "gone"), a.Gone.Format(time.RFC3339Nano))
	}
	if a.Stale {
		line = appendMember(line, "stale", "true")
	}

	line = append(jsonl.AppendName(line, notesMember), `{"steps":{`...)
	for name, stamp := range l.notes.Get("steps").ForEach {
		switch {
		case erased(name.Str):
		case slices.Contains(a.Disown, name.Str):
			line = Stamp{}.appendText(jsonl.AppendName(line, name.Str))
		default:
			line = appendMember(line, name.Str, stamp.Raw)
		}
	}
	line = append(line, '}')
	line = jsonl.AppendMembers(line, l.notes, func(name string) bool { return name == "rev" || name == "steps" })
	line = append(line, "}}}"...)
	return NewLine{line, View(line).state()}
}
