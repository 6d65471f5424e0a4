package transform

import (
	"cmp"
	"time"

	"thresh/pipeline"
	"thresh/pipeline/pace"
	"thresh/pipeline/words"
	"thresh/transform/api"
)

// settle decides what follows from a reply: an answer, another try, a failed item, or a stop.
func (e *engine) settle(x exchange) {
	l, r, failure, now := x.lane, x.request, x.reply.Failure, time.Now()
	l.inFlight--
	e.account(x, now)
	if !e.check(x.err) {
		return
	}
	if failure == nil {
		e.accept(x, now)
	} else {
		e.setBack(l, r, failure, now)
	}
	if l.stopped {
		e.abandon(l, l.drain())
	}
}

// setBack deals with a request that failed as a whole.
func (e *engine) setBack(l *lane, r *request, failure *api.Failure, now time.Time) {
	for _, q := range r.questions {
		q.failure = failure
	}
	if failure.Reason == api.RateLimit {
		e.waitForLimit(l, r, failure, now)
		return
	}
	l.gate.Failed()
	e.handleFailure(l, r, failure, now)
}

// account replaces a request's worst case with what it did cost.
func (e *engine) account(x exchange, now time.Time) {
	l, reported := x.lane, x.reply.Usage
	spent := charge{requests: 1}
	if x.reply.Billed {
		likely := l.step.likelyUsage(loadOf(x.request.questions))
		usage := api.Usage{
			Characters:   cmp.Or(reported.Characters, likely.Characters),
			InputTokens:  cmp.Or(reported.InputTokens, likely.InputTokens),
			OutputTokens: cmp.Or(reported.OutputTokens, likely.OutputTokens),
		}
		spent.characters, spent.cost = usage.Characters, l.step.Price.of(1, usage)
		l.summary.Add(pipeline.Spend{Characters: spent.characters, Cost: spent.cost, InputTokens: reported.InputTokens, OutputTokens: reported.OutputTokens})
		l.tokens.Spend(now, reported.InputTokens+reported.OutputTokens-likely.InputTokens)
	}
	e.committed = e.committed.minus(x.request.reserved).plus(spent)
}

// accept deals with a reply that has an answer, or a failure, for each input.
func (e *engine) accept(x exchange, now time.Time) {
	l, r := x.lane, x.request
	var quota pace.Quota
	if time.Duration(l.step.Pace) == pace.Auto {
		quota = pace.ReadQuota(x.reply.Header, now, l.step.promptTokens+loadOf(r.questions).tokens+l.step.maxOutputTokens)
	}
	l.gate.Answered(now, quota)
	l.sizes.noteAnswered(r.questions)
	l.releaseRest(r, false, now)

	var lastFailure *api.Failure
	answered := false
	for i, q := range r.questions {
		if q.failure = x.reply.Answers[i].Failure; q.failure != nil {
			lastFailure = q.failure
			e.verdicts.pass(l.step, q, false)
		} else {
			answered = true
			l.summary.Sent++
			for range len(q.waiters) - 1 {
				countHit(l.summary, l.step, q.load)
			}
		}
		e.wake(q)
	}
	if answered {
		l.health, l.known = health{answered: true}, true
	} else {
		e.weigh(l, r, lastFailure, now)
	}
}

func rateLimited(l *lane, said string, why error) error {
	return pipeline.Stopf(pipeline.RetryLater, string(api.RateLimit), "step %s: the API at %s is limiting our rate (%s), and %v", l.step.Name, l.step.endpoint.Host, said, why)
}

func (e *engine) waitForLimit(l *lane, r *request, failure *api.Failure, now time.Time) {
	l.first(r)
	if err := l.gate.Refused(r.started, now, failure.Wait, l.step.retry); err != nil && !l.stopped {
		e.stop(l, rateLimited(l, failure.Message, err))
	}
}

func (e *engine) handleFailure(l *lane, r *request, failure *api.Failure, now time.Time) {
	alone := len(r.questions) == 1
	due, retry := now, false
	// A batch gets one more try whole; after that its pieces show where the fault lies.
	if failure.Transient && (alone || !r.piece && r.backoff.Failures() == 0) {
		var wait time.Duration
		wait, retry = r.backoff.Fail(l.step.retry)
		if !failure.Wait.Given {
			due = now.Add(wait)
		}
	}
	switch {
	case failure.Reason == api.BadAuth || failure.Reason == api.Quota:
		l.first(r)
	case retry:
		l.later(r, due)
	case alone || failure.Unfit:
		if failure.Reason == api.TooLarge {
			l.noteRefusedAlone(r)
		}
		l.releaseRest(r, true, now)
		for _, q := range r.questions {
			e.verdicts.pass(l.step, q, alone)
			e.wake(q)
		}
	case failure.Reason == api.TooLarge:
		l.splitForSize(r, failure, now)
	default:
		l.halve(r, due, false)
	}
	e.weigh(l, r, failure, now)
}

// weigh stops a lane whose failures show that going on is pointless.
func (e *engine) weigh(l *lane, r *request, failure *api.Failure, now time.Time) {
	stop := func(code pipeline.Code, what string) {
		e.stop(l, pipeline.Stopf(code, string(failure.Reason), "step %s: the API at %s %s (%s)", l.step.Name, l.step.endpoint.Host, what, failure.Message))
	}
	switch failure.Reason {
	case api.BadAuth:
		stop(pipeline.BadAccount, "refused the key")
	case api.Quota:
		stop(pipeline.BadAccount, "says that the account's quota or credit is spent")
	case api.Unusable:
		l.alive()
		if l.unusable++; l.unusable >= unusableToStop {
			stop(pipeline.BadData, "gave "+words.Count(l.unusable, "unusable answer")+" in a row; check the step before paying for more")
		}
	case api.APIError, api.RateLimit:
		if failure.Rejected() && r.questions[0].strikes > 0 {
			return // known to fail by itself
		}
		if err := l.gate.Pause(now, failure.Wait.Duration, l.step.retry); err != nil {
			stop(pipeline.RetryLater, "is unavailable, and "+err.Error())
		} else if l.failed(r, failure, l.step.retry, now) && !l.stopped {
			l.outage = true
			stop(pipeline.RetryLater, "is failing for unrelated items alike, so it is down or the step is wrong")
		}
	default:
		l.alive()
	}
}
