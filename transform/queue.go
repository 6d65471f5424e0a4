package transform

import (
	"slices"
	"sort"
	"time"

	"thresh/cache"
	"thresh/pipeline/pace"
	"thresh/transform/api"
)

// question is one distinct input that needs an answer.
type question struct {
	key  cache.Key
	text string
	load
	waiters []int32
	// failure is what its latest request failed with.
	failure *api.Failure
	strikes int
}

// request is questions that are sent together.
type request struct {
	questions []*question
	notBefore time.Time
	backoff   pace.Backoff
	// piece means that it was split from a failed batch, and halved that it came of halving for size.
	piece, halved bool
	// rest is the remainder of a batch refused for size, held until this, its suspect, has been tried alone.
	rest *request
	// probe means that it is sent to see whether a failing API works.
	probe bool

	started  time.Time
	reserved charge
}

func loadOf(questions []*question) (total load) {
	for _, q := range questions {
		total = total.plus(q.load)
	}
	return total
}

// queue holds a step's questions until they are sent.
type queue struct {
	step       *step
	fresh      []*question
	freshBytes int
	// again holds requests that have failed or been split, by the time that they are due.
	again []*request
	sizes sizeLimits
}

func (q *queue) add(asked *question) {
	q.fresh = append(q.fresh, asked)
	q.freshBytes += asked.bytes
}

// putBack returns questions to the front, to be batched anew.
func (q *queue) putBack(questions []*question) {
	q.fresh = slices.Concat(questions, q.fresh)
	q.freshBytes += loadOf(questions).bytes
}

// later schedules a request, behind those due no later.
func (q *queue) later(r *request, due time.Time) {
	r.notBefore = due
	at := sort.Search(len(q.again), func(i int) bool { return q.again[i].notBefore.After(due) })
	q.again = slices.Insert(q.again, at, r)
}

// first schedules a request ahead of all.
func (q *queue) first(r *request) {
	r.notBefore = time.Time{}
	q.again = slices.Insert(q.again, 0, r)
}

func (q *queue) empty() bool { return len(q.fresh)+len(q.again) == 0 }

// stocked reports whether more questions would only take up memory. A stocked
// queue has a full batch or a retry, so it never waits for more.
func (q *queue) stocked() bool {
	return len(q.fresh) >= 2*q.step.batchSize+64 || q.freshBytes >= 2*q.step.batchBytes+1<<20 || len(q.again) >= 1024
}

// sendAlone reports whether a question is likely to sink any batch that it joins.
func (q *queue) sendAlone(asked *question) bool {
	return asked.strikes > 0 || q.sizes.suspect(asked)
}

// fits reports whether a batch of that load may be sent.
func (q *queue) fits(l load) bool {
	s := q.step
	return s.overhead+l.bytes <= s.batchBytes && q.sizes.allows(l) && (s.TokensPerMinute == 0 || s.promptTokens+l.tokens <= s.TokensPerMinute)
}

// batch takes the next batch of fresh questions. Unless last, it waits for a full one.
func (q *queue) batch(last bool) *request {
	count, total := 0, load{}
	for ; count < len(q.fresh) && count < q.step.batchSize; count++ {
		next := q.fresh[count]
		if q.sendAlone(next) {
			return q.takeFresh(count)
		}
		if count > 0 && !q.fits(total.plus(next.load)) {
			break
		}
		total = total.plus(next.load)
	}
	if count == 0 || !last && count == len(q.fresh) && count < q.step.batchSize && q.fits(total) {
		return nil
	}
	r := &request{questions: slices.Clone(q.fresh[:count])}
	clear(q.fresh[:count])
	q.fresh, q.freshBytes = q.fresh[count:], q.freshBytes-total.bytes
	return r
}

func (q *queue) takeFresh(position int) *request {
	asked := q.fresh[position]
	q.fresh, q.freshBytes = slices.Delete(q.fresh, position, position+1), q.freshBytes-asked.bytes
	return &request{questions: []*question{asked}}
}

// next takes the request to send now, or says when one will be due.
func (q *queue) next(now time.Time, last bool) (r *request, due time.Time) {
	if len(q.again) > 0 {
		if due = q.again[0].notBefore; !due.After(now) {
			r, q.again = q.again[0], q.again[1:]
			return r, due
		}
	}
	return q.batch(last), due
}

// probe takes one question from far down the queue, as unlike those that have been failing as can be had.
func (q *queue) probe(now time.Time, number int) (r *request, due time.Time) {
	if len(q.fresh) > 0 {
		return q.takeFresh(len(q.fresh) - 1), due
	}
	for i := len(q.again) - 1; i >= 0; i-- {
		if batch := q.again[i]; len(batch.questions) > 1 && !batch.notBefore.After(now) {
			at := pace.Spread(number, len(batch.questions))
			r = &request{questions: []*question{batch.questions[at]}, piece: true}
			batch.questions = slices.Delete(slices.Clone(batch.questions), at, at+1)
			return r, due
		}
	}
	return q.next(now, true)
}

// halve schedules the two halves of a request.
func (q *queue) halve(r *request, due time.Time, forSize bool) {
	for half := range slices.Chunk(r.questions, (len(r.questions)+1)/2) {
		q.later(&request{questions: half, piece: true, halved: forSize}, due)
	}
}

// drain empties the queue and returns its questions.
func (q *queue) drain() []*question {
	questions := q.fresh
	for _, r := range q.again {
		questions = append(questions, r.all()...)
	}
	q.fresh, q.freshBytes, q.again = nil, 0, nil
	return questions
}

// all returns the request's questions and those held behind it.
func (r *request) all() []*question {
	if r.rest == nil {
		return r.questions
	}
	return slices.Concat(r.questions, r.rest.questions)
}
