package hosts

import (
	"slices"
	"sort"
	"time"

	"thresh/collect/fetch"
	"thresh/collect/frontier"
	"thresh/collect/journal"
	"thresh/collect/robots"
	"thresh/pipeline/pace"
)

// mostLosses is how often a page may be in a browser that is lost before it counts against the page.
const mostLosses = 3

// FinishRobots ends a ReadRobots turn, with the rules or with why they are not available.
func (s *Set) FinishRobots(turn *Turn, rules robots.Rules, failure string, asked pace.Wait, now time.Time) {
	h := turn.host
	h.inFlight--
	if failure != "" {
		wait, again := h.robots.backoff.Fail(s.policy.Retry)
		wait = max(wait, asked.Duration)
		if again && wait <= s.policy.Retry.MaxWait {
			h.robots.due = now.Add(wait)
			return
		}
	}
	h.robots = robotsState{rules: rules, failure: failure}
}

// Finish ends a Fetch turn, and reports whether the task will be tried again. The visit
// is nil if the turn was abandoned. An error means that the site wants us gone.
func (s *Set) Finish(turn *Turn, v *journal.Visit, asked pace.Wait, now time.Time) (again bool, err error) {
	turn.host.inFlight--
	err = s.updateGate(turn, v, asked, now)
	if v != nil && v.Outcome == journal.Failed {
		again = s.retry(turn, v, now)
	}
	if !again {
		delete(s.tries, turn.Task)
	}
	return again, err
}

func (s *Set) updateGate(turn *Turn, v *journal.Visit, asked pace.Wait, now time.Time) (err error) {
	gate := turn.host.gate
	// One page that always draws a 429 must fail by itself before it could look like a block.
	policy := s.policy.Retry
	policy.Retries = max(policy.Retries+1, refusalsToBlock-1)
	switch {
	case v.FailedFor(journal.ReasonRateLimit):
		err = gate.Refused(turn.started, now, asked, policy)
	case v == nil || v.Outcome == journal.Failed:
		gate.Failed()
		err = gate.Pause(now, asked.Duration, policy)
	default:
		gate.Answered(now, pace.Quota{})
	}
	if err != nil {
		return Blocked(turn.Origin, "it is limiting our rate, and "+err.Error(), v.Failure.Message)
	}
	return nil
}

// retry queues a failed task again, if that may help.
func (s *Set) retry(turn *Turn, v *journal.Visit, now time.Time) (again bool) {
	t := turn.Task
	if s.tries[t] == nil {
		s.tries[t] = &tries{}
		if s.isServerFault(v) {
			turn.host.breaker.faults++
		}
	}
	tried := s.tries[t]
	switch {
	case v.FailedFor(journal.ReasonGuest) && tried.lapses == 0:
		tried.lapses++
		s.AddFirst(t)
		return true
	case v.FailedFor(string(fetch.BrowserLost)) && tried.losses < mostLosses:
		tried.losses++
		s.AddFirst(t)
		return true
	case !v.Transient && !v.FailedFor(journal.ReasonRateLimit):
		return false
	}
	wait, again := tried.backoff.Fail(s.policy.Retry)
	if again && v.FailedFor(journal.ReasonRateLimit) {
		s.Add(t) // the whole host has paused, so the page needs no wait of its own
	} else if again {
		s.retryAt(t, now.Add(wait))
	}
	return again
}

func (s *Set) retryAt(t *frontier.Task, due time.Time) {
	at := sort.Search(len(s.later), func(i int) bool { return s.later[i].due.After(due) })
	s.later = slices.Insert(s.later, at, retry{t, due})
	s.hostOf(t).waiting++
}

// isServerFault reports whether a failure speaks of the site. A page that failed last time too speaks of itself.
func (s *Set) isServerFault(v *journal.Visit) bool {
	ofBrowser := v.FailedFor(string(fetch.Missing), string(fetch.Crashed), string(fetch.BrowserLost))
	isFault := v.Transient && !ofBrowser || v.FailedFor(journal.ReasonMaintenance)
	return isFault && !v.FailedBefore && !s.policy.Accept
}

// Note takes in the crawl's last word on a fetched page. An error means that the site is down, or has shut us out.
func (s *Set) Note(turn *Turn, v *journal.Visit) error {
	h := turn.host
	switch {
	case v.Outcome == journal.Fetched:
		h.breaker.noteServed(v.Type)
	case v.Outcome != journal.Failed:
		h.breaker.faults = 0
	case s.isServerFault(v):
		return h.outage(v.Failure)
	case v.FailedFor(journal.ReasonRefused, journal.ReasonChallenge) && !v.RefusedBefore && !s.policy.Accept:
		h.breaker.noteRefusal(v.Type)
		return h.blockage(v.Failure)
	}
	return nil
}
