package failures

import (
	"github.com/zeebo/xxh3"

	"thresh/cache"
	"thresh/pipeline"
	"thresh/pipeline/jsonl"
)

// Carry makes Save keep these items in the list. They are of another input, so this run says nothing of them.
func (l *Log) Carry(ids []xxh3.Uint128) { l.carried = ids }

// carriedLines returns a line for each carried item whose question is still failing.
func (l *Log) carriedLines() (lines []pipeline.Failure, err error) {
	if l.carried == nil {
		return nil, nil
	}
	wanted := map[xxh3.Uint128]bool{}
	for _, id := range l.carried {
		wanted[id] = true
	}
	err = jsonl.EachRecord(l.folder.Path(pipeline.FailuresFile), func(line pipeline.Failure) {
		id := jsonl.HashID(jsonl.View(line.ID))
		if line.Step == "" || !wanted[id] {
			return
		}
		if line.Key != "" {
			record := l.records[cache.ParseKey(line.Key)]
			if record == nil {
				return
			}
			line = record.Line(line.ID, line.Line)
		}
		delete(wanted, id)
		lines = append(lines, line)
	})
	return lines, err
}
