package transform

import (
	"bufio"
	"time"

	"thresh/cache"
	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/safefile"
	"thresh/transform/api"
)

// strikesToPermanent is in how many runs an input must draw a 4xx alone to be given up on.
const strikesToPermanent = 3

// verdict is why a question failed. The items that ask the same question share it.
type verdict struct {
	step      string
	reason    api.Reason
	status    int
	message   string
	permanent bool
	strikes   int
	time      time.Time
	key       cache.Key // zero for what is judged without a request
	// fresh means that it is of this run; rejectedAlone, that it may earn a strike.
	fresh, rejectedAlone bool
}

// localVerdict is for a failure that is known without a request, and so is found anew by each run.
func localVerdict(s *step, reason api.Reason, message string) *verdict {
	return &verdict{step: s.Name, reason: reason, message: message, permanent: reason.Permanent()}
}

// verdicts is failures.jsonl: the memory of what failed, across runs.
type verdicts struct {
	byKey map[cache.Key]*verdict
	// byRev is what each item last failed with, in an earlier run.
	byRev map[cache.Key]*verdict
}

// readVerdicts loads the failures. With forgive, none of them stays permanent.
func readVerdicts(path string, forgive bool) (*verdicts, error) {
	v := &verdicts{byKey: map[cache.Key]*verdict{}, byRev: map[cache.Key]*verdict{}}
	return v, jsonl.EachRecord(path, func(f pipeline.Failure) {
		key, asked := cache.ParseKey(f.Key)
		rev, _ := cache.ParseKey(f.Rev)
		if !asked {
			return
		}
		found := &verdict{
			step: f.Step, reason: api.Reason(f.Reason), status: f.Status, message: f.Message,
			permanent: f.Permanent && !forgive, strikes: f.Strikes, time: f.Time, key: key,
		}
		v.byKey[key], v.byRev[rev] = found, found
	})
}

// barring returns the verdict that keeps a question from being asked in this run, or nil.
func (v *verdicts) barring(s *step, question cache.Key) *verdict {
	if found := v.on(s, question); found != nil && (found.permanent || found.fresh) {
		return found
	}
	return nil
}

// strikesOn returns how many strikes earlier runs gave a question.
func (v *verdicts) strikesOn(s *step, question cache.Key) int {
	if found := v.on(s, question); found != nil {
		return found.strikes
	}
	return 0
}

func (v *verdicts) on(s *step, question cache.Key) *verdict {
	if len(v.byKey) == 0 {
		return nil
	}
	return v.byKey[s.verdictKey(question)]
}

// pass records that a question has failed for this run.
func (v *verdicts) pass(s *step, q *question, alone bool) {
	key := s.verdictKey(q.key)
	v.byKey[key] = &verdict{
		step: s.Name, reason: q.failure.Reason, status: q.failure.Status, message: q.failure.Message,
		permanent: q.failure.Reason.Permanent(), strikes: q.strikes, time: time.Now().UTC().Truncate(time.Second), key: key,
		fresh: true, rejectedAlone: alone && q.failure.Rejected(),
	}
}

// strike counts this run against the inputs that a working step rejected.
func (v *verdicts) strike(s *step) {
	for _, found := range v.byKey {
		if found.rejectedAlone && found.step == s.Name {
			found.strikes++
			found.permanent = found.strikes >= strikesToPermanent
		}
	}
}

// failureLine returns an item's line of failures.jsonl.
func (l *ledger) failureLine(it *item) ([]byte, error) {
	input, err := l.read(it)
	if err != nil {
		return nil, err
	}
	id, _ := l.plan.idOf(input)
	v := it.failure
	failure := pipeline.Failure{
		ID: []byte(id.Raw), Step: v.step, Reason: string(v.reason), Permanent: v.permanent,
		Message: v.message, Status: v.status, Line: int(it.line), Time: v.time, Strikes: v.strikes,
	}
	if v.key != (cache.Key{}) {
		failure.Key, failure.Rev = v.key.String(), it.rev.String()
	}
	return jsonl.Marshal(failure), nil
}

// writeFailures replaces failures.jsonl with the items that are failing now.
func (l *ledger) writeFailures(path string) error {
	return safefile.Replace(path, func(w *bufio.Writer) error {
		for i := range l.items {
			if it := &l.items[i]; it.failure != nil {
				line, err := l.failureLine(it)
				if err != nil {
					return err
				}
				_, _ = w.Write(line)
			}
		}
		for _, bad := range l.badLines {
			_, _ = w.Write(jsonl.Marshal(bad))
		}
		return nil
	})
}
