package transform

import (
	"slices"
	"time"

	"thresh/transform/api"
)

// sizeLimits is what a run has learnt of an API's limits, in bytes of input.
type sizeLimits struct {
	// answered is the largest batch that got through.
	answered int
	// refused is the smallest batch that was refused although its longest input was fine; 0 if none was.
	refused int
	// refusedAlone is the smallest input that was refused by itself; 0 if none was.
	refusedAlone int
	// longestAnswered is the largest input that got through. Bytes are not tokens, so it may be the larger.
	longestAnswered int
}

func (s sizeLimits) allows(l load) bool {
	return s.refused <= s.answered || l.bytes <= max(s.answered, s.refused/2)
}

func (s sizeLimits) suspect(q *question) bool {
	return s.refusedAlone > 0 && q.bytes >= s.refusedAlone && q.bytes > s.longestAnswered
}

func (s *sizeLimits) noteAnswered(questions []*question) {
	s.answered = max(s.answered, loadOf(questions).bytes)
	for _, q := range questions {
		s.longestAnswered = max(s.longestAnswered, q.bytes)
	}
}

func lower(known, size int) int {
	if known == 0 {
		return size
	}
	return min(known, size)
}

// splitForSize deals with a batch that was too large: it suspects one input first, and then the total.
func (q *queue) splitForSize(r *request, failure *api.Failure, now time.Time) {
	total := loadOf(r.questions)
	named, isNamed := failure.Culprit()
	isNamed = isNamed && named < len(r.questions)
	switch {
	case !isNamed && r.halved:
		q.sizes.refused = lower(q.sizes.refused, total.bytes)
		q.halve(r, now, true)
		return
	case !isNamed && !q.sizes.allows(total):
		q.putBack(r.questions) // it was sent before the limit was learnt
		return
	case !isNamed:
		named = 0
		for i, candidate := range r.questions {
			if candidate.bytes > r.questions[named].bytes {
				named = i
			}
		}
	}
	rest := &request{questions: slices.Delete(slices.Clone(r.questions), named, named+1), piece: true}
	q.first(&request{questions: r.questions[named : named+1], piece: true, rest: rest})
}

// noteRefusedAlone learns from an input that is too large by itself.
func (q *queue) noteRefusedAlone(r *request) {
	// One that the API named among longer ones says nothing about length.
	size := r.questions[0].bytes
	if !slices.ContainsFunc(r.all()[1:], func(other *question) bool { return other.bytes > size }) {
		q.sizes.refusedAlone = lower(q.sizes.refusedAlone, size)
	}
	if r.halved {
		q.sizes.refused = 0 // it, not the total, is what those batches were refused for
	}
}

// releaseRest sends on the remainder of a batch once its suspect has been judged.
func (q *queue) releaseRest(suspect *request, guilty bool, now time.Time) {
	rest := suspect.rest
	switch {
	case rest == nil:
	case guilty && !slices.ContainsFunc(rest.questions, q.sendAlone):
		q.first(rest)
	case guilty:
		q.putBack(rest.questions)
	default:
		q.sizes.refused = lower(q.sizes.refused, loadOf(suspect.all()).bytes)
		q.halve(rest, now, true)
	}
	suspect.rest = nil
}
