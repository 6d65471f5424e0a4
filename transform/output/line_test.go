package output

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"thresh/cache"
	"thresh/pipeline/field"
	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
	"thresh/transform/step"
)

// Whatever an item holds, its line is JSON that has its members, and gives back its result and its marks.
func FuzzALineReadsBack(f *testing.F) {
	for _, item := range []string{
		`{}`, `{ "id" : 1 }`, `{"_meta":7}`, `{"_meta":{"gone":"x","stale":1,"transform":{"rev":"other"}},"a":2}`,
		`{"a":{"_meta":{"transform":{}}}}`, `{"_meta":{"_meta":{"transform":{"steps":{}}}}}`, `{"\u005fmeta":{"b":1}}`,
	} {
		f.Add(item)
	}
	s := &step.Step{Name: "the.step", Config: &step.Config{TTL: jobfile.Duration(time.Hour)}}
	stamp := Stamp{Fingerprint: cache.Key{1}, Rules: step.RulesTag{2}, Answered: time.Unix(3, 0).UTC()}
	f.Fuzz(func(t *testing.T, item string) {
		item = strings.TrimSpace(item)
		if item == "" || jsonl.CheckObject([]byte(item)) != nil || gjson.Get(item, gjson.Escape(s.Name)).Exists() {
			return
		}
		var draft Draft
		draft.Reset([]byte(item))
		draft.Add(s, `"result"`, stamp)
		written := draft.Line(Marks{Stale: true, Origin: OtherInput})
		text := written.Bytes
		line := View(text)
		state := line.state()
		if state != written.state {
			t.Fatalf("%s is read as %+v, but was written as %+v", text, state, written.state)
		}
		marked := state.Stale && state.Origin() == OtherInput && state.Gone == field.IsGone(gjson.Parse(item))
		if !json.Valid(text) || line.Result(s.Name) != `"result"` || line.Stamp(s.Name) != stamp || !marked {
			t.Fatalf("%s became %s", item, text)
		}

		text = line.Amend(Amendment{Gone: stamp.Answered, Erase: []string{s.Name}}).Bytes
		amended := View(text)
		erased := amended.Result(s.Name) == "null" && amended.Stamp(s.Name).Fingerprint.IsZero()
		if !json.Valid(text) || !amended.Gone() || !erased {
			t.Fatalf("%s was amended to %s", item, text)
		}
		for name, value := range gjson.Parse(item).Map() {
			if name != field.Meta && amended.Object.Map()[name].Raw != value.Raw {
				t.Fatalf("%s lost its member %q in %s", item, name, text)
			}
		}
	})
}
