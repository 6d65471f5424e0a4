package transform

import (
	"fmt"
	"slices"
	"strings"

	"thresh/pipeline"
	"thresh/pipeline/field"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
	"thresh/transform/api"
	"thresh/transform/source"
)

// survey checks the steps against the members that the input has.
type survey struct {
	plan *Plan
	// unseen holds the steps' fields that no item has had, and members the names seen meanwhile.
	unseen  []field.Field
	members []string
	items   int
}

func newSurvey(plan *Plan) survey {
	v := survey{plan: plan}
	for _, s := range plan.steps {
		for _, f := range s.Input.Fields {
			if !plan.isInResult(f) {
				v.unseen = append(v.unseen, f)
			}
		}
	}
	return v
}

// add notes an item's members and reports whether it is gone. It refuses one that a step would overwrite.
func (v *survey) add(record source.Record) (gone bool, err error) {
	const mostListed = 40
	object := jsonl.View(record.JSON)
	v.unseen = slices.DeleteFunc(v.unseen, func(f field.Field) bool { return f.In(object).Exists() })
	listing := len(v.unseen) > 0 || v.items == 0
	v.items++
	for name, value := range object.ForEach {
		if s := v.plan.step(name.Str); s != nil {
			return false, s.Config.Pos.Key("name").Errorf(
				"the step %q would overwrite the member of that name on line %d of the input; rename the step",
				s.Name, record.Line)
		}
		if name.Str == field.Meta {
			gone = field.IsSet(value.Get("gone"))
		}
		if listing && len(v.members) < mostListed && !slices.Contains(v.members, name.Str) {
			v.members = append(v.members, strings.Clone(name.Str))
		}
	}
	return gone, nil
}

// check refuses a step with a field that no item has: its requests would be paid for with a hole in them.
func (v *survey) check(say func(string, ...any)) error {
	if v.items == 0 {
		say("the input has no items")
		return nil
	}
	for _, s := range v.plan.steps {
		var missing []string
		for _, f := range s.Input.Fields {
			if !slices.Contains(v.unseen, f) {
				continue
			}
			if slip := f.Slip(); slip != nil {
				return s.Config.Pos.Key("input").Errorf("input: no item has the field %s; %v", f, slip)
			}
			missing = append(missing, f.String())
		}
		if missing == nil {
			continue
		}
		message := fmt.Sprintf("step %s: no item has the field %s; the fields that exist are: %s",
			s.Name, strings.Join(missing, " or "), v.memberList())
		if sendsNothing := s.Config.Optional && len(missing) == len(s.Input.Fields); !sendsNothing {
			return pipeline.Stopf(pipeline.BadData, string(api.NoText), "%s", message)
		}
		say("%s", message)
	}
	return nil
}

func (v *survey) memberList() string { return words.Excerpt(strings.Join(v.members, ", "), 1000) }
