package transform

import (
	"context"
	"fmt"
	"slices"
	"time"

	"thresh/cache"
	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/pace"
	"thresh/pipeline/progress"
	"thresh/pipeline/words"
)

// lane is one step at work.
type lane struct {
	queue
	health
	gate     *pace.Gate
	tokens   pace.TokenWindow
	summary  *pipeline.StepSummary
	inFlight int
	// hadText means that some item gave the step an input; known, that it has had an answer, in any run.
	hadText, known bool
	// stopped means that it sends no more; outage, that this is for failing on everything.
	stopped, outage bool
}

func allIdle(lanes []*lane) bool {
	return !slices.ContainsFunc(lanes, func(l *lane) bool { return l.inFlight > 0 || !l.empty() })
}

// engine is one goroutine that owns all of a run's state. Workers only send a
// request and store its answers, so what they hand back is already safe on disk.
type engine struct {
	walker
	lanes    []*lane
	lines    *jsonl.Appender
	failures *jsonl.Appender
	chunks   *chunkLog
	summary  *pipeline.TransformSummary

	// queued are the items that have not been looked at yet.
	queued []int32
	asked  map[cache.Key]*question
	// room is how many more items may send anything, under --limit.
	room int
	// committed is what has been spent, and the most that what is in flight may cost.
	committed charge
	work      chan exchange
	returned  chan exchange

	// outcome is the gravest reason for which anything was stopped.
	outcome error
	// fault is a local error, after which nothing more is written.
	fault error
}

func newEngine(w walker, summary *pipeline.TransformSummary, limit int) *engine {
	e := &engine{walker: w, summary: summary, asked: map[cache.Key]*question{}, queued: w.todo(), room: limit}
	if limit == 0 {
		e.room = len(e.queued)
	}
	gates, width := map[string]*pace.Gate{}, 0
	for _, s := range e.plan.steps {
		if gates[s.endpoint.Host] == nil {
			gates[s.endpoint.Host] = &pace.Gate{}
		}
		e.lanes = append(e.lanes, &lane{
			queue: queue{step: s}, gate: gates[s.endpoint.Host], tokens: pace.TokenWindow{PerMinute: s.TokensPerMinute},
			summary: &summary.Steps[s.position], hadText: summary.Done > 0, known: summary.Done > 0,
		})
		width += min(s.Concurrency, maxWorkers)
	}
	e.work, e.returned = make(chan exchange), make(chan exchange, width)
	return e
}

// run works until nothing more can be done, calling tick now and then.
func (e *engine) run(ctx context.Context, tick func() error) {
	defer close(e.work)
	ticker, timer := time.NewTicker(progress.Tick), time.NewTimer(time.Hour)
	defer ticker.Stop()
	interrupted := ctx.Done()
	for {
		e.feed()
		// A full disk must be noticed before anything more is bought.
		e.check(e.lines.Flush())
		wake := e.dispatch()
		if len(e.queued) == 0 && allIdle(e.lanes) {
			return
		}
		if e.hungry() {
			wake = time.Now()
		}
		if timer.Stop(); !wake.IsZero() {
			timer.Reset(time.Until(wake))
		}
		select {
		case x := <-e.returned:
			for e.settle(x); len(e.returned) > 0; {
				e.settle(<-e.returned)
			}
		case <-timer.C:
		case <-ticker.C:
			e.check(tick())
		case <-interrupted:
			interrupted, e.queued = nil, nil
			e.stopAll(context.Cause(ctx))
		}
	}
}

// check ends the run if err is a local fault, and reports whether all is well.
func (e *engine) check(err error) bool {
	if err != nil && e.fault == nil {
		e.fault, e.queued = err, nil
		e.stopAll(err)
	}
	return err == nil
}

func (e *engine) hungry() bool {
	return len(e.queued) > 0 && !slices.ContainsFunc(e.lanes, func(l *lane) bool { return l.stocked() })
}

// feed looks at a few more items.
func (e *engine) feed() {
	const slice = 512 // few enough that requests still start on time
	for i := 0; i < slice && e.hungry(); i++ {
		e.feedOne(0)
	}
}

func (e *engine) feedOne(position int) {
	index := e.queued[position]
	copy(e.queued[1:], e.queued[:position])
	e.queued = e.queued[1:]
	e.advance(index)
}

func (e *engine) note(reason error) { e.outcome = pipeline.GraverError(e.outcome, reason) }

// stop ends sending by a lane, and by those before it, whose answers could not be used.
// Later lanes go on, to finish the items that have got past it.
func (e *engine) stop(last *lane, reason error) {
	e.note(reason)
	lanes := e.lanes[:last.step.position+1]
	for _, l := range lanes {
		l.stopped = true
	}
	for _, l := range lanes {
		e.abandon(l, l.drain())
	}
}

func (e *engine) stopAll(reason error) { e.stop(e.lanes[len(e.lanes)-1], reason) }

// abandon gives questions up. Those that were refused carry the reason; those never sent stay pending.
func (e *engine) abandon(l *lane, questions []*question) {
	for _, q := range questions {
		if q.failure != nil && !q.failure.Reason.Permanent() {
			e.verdicts.pass(l.step, q, false)
		}
		e.wake(q)
	}
}

// progress describes the run as it stands.
func (e *engine) progress() progress.State {
	s := e.summary
	s.Pending = s.Items - s.Done - s.Failed
	addUp(s)
	state := progress.State{
		Counts: fmt.Sprintf("%s/%s done, %s cached, %s failed",
			words.Number(s.Done), words.Number(s.Items), words.Number(s.CacheHits), words.Number(s.Failed)),
		Finished: s.Written, Left: s.Pending,
	}
	for _, l := range e.lanes {
		if until := l.gate.PausedUntil(); !l.empty() && until.After(state.WaitingUntil) {
			state.WaitingFor, state.WaitingUntil = "the rate limit", until
		}
		if l.resume.After(state.WaitingUntil) && !l.stopped {
			state.WaitingFor, state.WaitingUntil = "the API to recover", l.resume
		}
	}
	return state
}

func addUp(summary *pipeline.TransformSummary) {
	summary.Spend = pipeline.Spend{}
	for _, step := range summary.Steps {
		summary.Add(step.Spend)
	}
}
