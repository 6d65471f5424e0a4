package schedule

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

func (s sizeLimits) allows(l Load) bool {
	return s.refused <= s.answered || l.Bytes <= max(s.answered, s.refused/2)
}

func (s sizeLimits) suspect(q *Question) bool {
	return s.refusedAlone > 0 && q.Bytes >= s.refusedAlone && q.Bytes > s.longestAnswered
}

func lower(known, size int) int {
	if known == 0 {
		return size
	}
	return min(known, size)
}

func longest(questions []*Question) (position int) {
	for i, q := range questions {
		if q.Bytes > questions[position].Bytes {
			position = i
		}
	}
	return position
}

// splitForSize deals with a batch that was too large: it suspects one input first, and then the total.
func (q *queue) splitForSize(call *Call, failure *api.Failure, now time.Time) {
	total := loadOf(call.Questions)
	position, named := failure.Culprit()
	switch {
	case named && position < len(call.Questions):
	case call.halved:
		q.sizes.refused = lower(q.sizes.refused, total.Bytes)
		q.halve(call, now, true)
		return
	case !q.sizes.allows(total):
		q.putBack(call.Questions) // it was sent before the limit was learnt
		return
	default:
		position = longest(call.Questions)
	}
	suspect := pieceOf(call.Questions[position])
	suspect.rest = pieceOf(without(call.Questions, position)...)
	q.first(suspect)
}

// noteAnswered learns from a call that got through. If it was a suspect, its batch was too large in total.
func (q *queue) noteAnswered(call *Call, now time.Time) {
	q.allowance.answered(call.Questions)
	q.miscounts.note(len(call.Questions), false)
	q.sizes.answered = max(q.sizes.answered, loadOf(call.Questions).Bytes)
	q.sizes.longestAnswered = max(q.sizes.longestAnswered, call.Questions[longest(call.Questions)].Bytes)
	if call.rest != nil {
		q.sizes.refused = lower(q.sizes.refused, loadOf(call.withRest()).Bytes)
		q.halve(call.rest, now, true)
	}
}

// noteFailedAlone learns from an input that failed by itself, and sends on what was held behind it.
func (q *queue) noteFailedAlone(call *Call, failure *api.Failure) {
	tooLarge := failure.Reason == api.TooLarge
	// One that the API named among longer ones says nothing about length.
	if tooLarge && longest(call.withRest()) == 0 {
		q.sizes.refusedAlone = lower(q.sizes.refusedAlone, call.Questions[0].Bytes)
	}
	if tooLarge && call.halved {
		q.sizes.refused = 0 // it, not the total, is what those batches were refused for
	}
	switch {
	case call.rest == nil:
	case slices.ContainsFunc(call.rest.Questions, q.sendsAlone):
		q.putBack(call.rest.Questions)
	default:
		q.first(call.rest)
	}
}
