package transform

import (
	"slices"
	"time"

	"thresh/pipeline"
	"thresh/pipeline/pace"
	"thresh/transform/api"
)

// maxWorkers bounds a step's concurrency, whatever the job says.
const maxWorkers = 4096

// exchange is a request on its way to a worker, and back with its reply.
type exchange struct {
	lane    *lane
	request *request
	reply   api.Reply
	// err is set if the answers could not be stored.
	err error
}

// dispatch starts every request that may start, and returns when to try again.
// Later steps go first, so that items finish.
func (e *engine) dispatch() (wake time.Time) {
	for _, l := range slices.Backward(e.lanes) {
		for started := true; started; {
			var due time.Time
			started, due = e.startOne(l, time.Now())
			wake = pace.Sooner(wake, due)
		}
	}
	return wake
}

func (l *lane) width() int {
	switch {
	case l.doubted():
		return 1
	case !l.answered:
		return min(l.step.Concurrency, unprovenConcurrency)
	}
	return min(l.step.Concurrency, maxWorkers)
}

func (e *engine) startOne(l *lane, now time.Time) (started bool, due time.Time) {
	opens, open := l.gate.Opens()
	if l.stopped || l.empty() || !open || l.inFlight >= l.width() {
		return false, due
	}
	if opens = pace.Later(opens, l.resume); opens.After(now) {
		if err := l.gate.Pause(now, l.gate.PausedUntil().Sub(now), l.step.retry); err != nil {
			e.stop(l, rateLimited(l, "its rate-limit headers say that no request is left", err))
			return true, due
		}
		return false, opens
	}
	r, due := e.pick(l, now)
	if r == nil {
		return false, due
	}
	if !e.afford(l, r) {
		return l.stopped, time.Time{}
	}
	total := loadOf(r.questions)
	tokens := l.step.promptTokens + total.tokens
	if due = l.tokens.Opens(tokens); due.After(now) {
		l.first(r)
		return false, due
	}

	r.started, r.probe, r.reserved = now, l.doubted(), l.step.worstCase(total)
	e.committed = e.committed.plus(r.reserved)
	l.gate.Start(time.Now(), time.Duration(l.step.Pace))
	l.tokens.Spend(now, tokens)
	l.summary.Requests++
	l.inFlight++
	x := exchange{lane: l, request: r}
	select {
	case e.work <- x:
	default:
		go e.worker(x)
	}
	return true, time.Time{}
}

func (e *engine) pick(l *lane, now time.Time) (*request, time.Time) {
	if l.doubted() {
		if len(e.queued) > 0 {
			e.feedOne(pace.Spread(l.probes, len(e.queued)))
		}
		return l.probe(now, l.probes)
	}
	// A batch that is not full waits for as long as more can come.
	last := len(e.queued) == 0 && allIdle(e.lanes[:l.step.position])
	return l.next(now, last)
}

// afford reports whether the budget allows the request, which it may first cut
// down. If not, the request is back in its queue, or the run has stopped.
func (e *engine) afford(l *lane, r *request) bool {
	budget := e.plan.config.Budget
	over := func(total load) string { return budget.exceededBy(e.committed.plus(l.step.worstCase(total))) }
	limit := over(loadOf(r.questions))
	if limit == "" {
		return true
	}
	// What is in flight may turn out cheaper than its worst case.
	if slices.ContainsFunc(e.lanes, func(other *lane) bool { return other.inFlight > 0 }) {
		l.first(r)
		return false
	}
	count, total := 0, r.questions[0].load
	for over(total) == "" {
		count++
		total = total.plus(r.questions[count].load)
	}
	if count == 0 {
		l.first(r)
		e.stop(l, pipeline.Stopf(pipeline.RetryLater, "budget", "the budget of %s for one run is reached", limit))
		return false
	}
	l.putBack(r.questions[count:])
	r.questions = r.questions[:count:count]
	return true
}

// worker sends requests until the run ends. It stores each reply's answers
// before it reports back, so a kill can lose only what is on the wire.
func (e *engine) worker(x exchange) {
	for more := true; more; x, more = <-e.work {
		s, questions := x.lane.step, x.request.questions
		inputs := make([]string, len(questions))
		for i, q := range questions {
			inputs[i] = q.text
		}
		x.reply = s.endpoint.Send(inputs)
		x.err = e.answers.store.Put(s.entries(questions, x.reply, time.Now())...)
		e.returned <- x
	}
}
