package output

import (
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"thresh/cache"
	"thresh/pipeline"
	"thresh/pipeline/field"
	"thresh/pipeline/jsonl"
	"thresh/transform/step"
)

// State is what a run keeps of an item's latest line. It holds no text, so that a million fit in little memory.
type State struct {
	Span                  jsonl.Span
	Gone, Stale, Expired  bool
	fromOther, unaccepted bool
}

// Exists reports whether there is a line.
func (s State) Exists() bool { return s.Span.Length > 0 }

// Origin returns which input the line's item came from.
func (s State) Origin() Origin {
	switch {
	case s.fromOther:
		return OtherInput
	case s.unaccepted:
		return Unaccepted
	}
	return OwnInput
}

func (l Line) state() State { return stateWith(l.meta, Origin(l.notes.Get("origin").Str)) }

func stateWith(meta gjson.Result, origin Origin) State {
	state := State{fromOther: origin == OtherInput, unaccepted: origin == Unaccepted}
	for name, mark := range meta.ForEach {
		switch name.Str {
		case "gone":
			state.Gone = field.IsSet(mark)
		case "stale":
			state.Stale = field.IsSet(mark)
		}
	}
	return state
}

// Entry is a line as a run first reads it.
type Entry struct {
	ID  xxh3.Uint128
	Rev cache.Key
	State
}

// Index is an output's lines, in order. An id may have several, of which the last counts.
type Index struct {
	Entries    []Entry
	unreadable []jsonl.Span
}

// ReadIndex indexes an output, and refuses a file that transform plainly did not write.
func ReadIndex(path string, id field.Field, steps []*step.Step, now time.Time) (index Index, err error) {
	ours, torn := false, false
	err = jsonl.EachLine(path, func(text jsonl.Line) bool {
		isObject := text.Bytes[0] == '{'
		torn = isObject && !jsonl.Valid(text.Bytes)
		if torn || !isObject {
			index.unreadable = append(index.unreadable, text.Span)
			return true
		}
		line := View(text.Bytes)
		ours = ours || line.notes.Exists()
		entry := Entry{jsonl.HashID(line.ID(id)), cache.ParseKey(line.notes.Get("rev").Str), line.state()}
		entry.Span = text.Span
		entry.Expired = line.ExpiredResults(steps, now) != nil
		index.Entries = append(Roomy(index.Entries), entry)
		return true
	})
	lines := len(index.Entries) + len(index.unreadable)
	if onlyTorn := torn && lines == 1; lines > 0 && !ours && !onlyTorn {
		return index, pipeline.Errorf(pipeline.Usage,
			"%s holds data that transform did not write; move it, or choose another output", path)
	}
	return index, err
}

// Roomy quadruples a full list. For a million entries, append's small steps
// would copy each several times, and leave the old copies on the heap.
func Roomy[T any](list []T) []T {
	if len(list) < cap(list) {
		return list
	}
	return slices.Grow(list, 3*len(list))
}
