package transform

import (
	"thresh/pipeline"
	"thresh/pipeline/field"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
	"thresh/transform/api"
	"thresh/transform/output"
)

// checkLostFields refuses an input in which no item has a field that the output's live lines were made from.
// That is a column renamed or dropped upstream, which would retire every item, or null a step in each.
func (s *session) checkLostFields() error {
	x := &s.index
	if s.options.Accept || len(x.items) == 0 || x.withoutID < len(x.items) && len(x.survey.unseen) == 0 {
		return nil
	}
	var absent, changed []output.State
	for _, a := range x.absent {
		absent = append(absent, a.line)
	}
	for _, it := range x.items {
		if !it.done && it.line.Exists() {
			changed = append(changed, it.line)
		}
	}
	if x.withoutID == len(x.items) && s.options.Input == "" {
		if err := s.checkLost(s.plan.config.ID, 1, absent); err != nil {
			return err
		}
	}
	// A few items may well lose an optional field together.
	const many = 10
	for _, f := range x.survey.unseen {
		if err := s.checkLost(f, many, changed); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) checkLost(f field.Field, least int, lines []output.State) error {
	had := 0
	for _, state := range lines {
		if state.Gone || state.Origin() == output.OtherInput && s.options.Input == "" {
			continue
		}
		line, err := s.output.Read(state)
		if err != nil {
			return err
		}
		if !jsonl.Blank(f.In(line.Object)) {
			had++
		}
	}
	if had < least {
		return nil
	}
	return pipeline.Stopf(pipeline.BadData, string(api.NoText),
		"no item has the field %s, which %s had; correct the input or the job or, if that is right, add --accept",
		f, words.Count(had, "live item"))
}
