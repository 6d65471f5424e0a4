package schedule

import (
	"cmp"
	"slices"

	"thresh/transform/api"
)

// An unexplained failure is an input's own only if others succeeded around it.
//
// A success that was sent after the failure came back shows that at once. The
// rest is known when the run ends, from the failures that no success followed:
// a few of those are bad inputs that happened to come last, and more are an outage.
// So that an input which ends in bad rows does not look like one, a witness goes last.

// MostTrailing is how many failures may end a run without being taken for an outage.
const MostTrailing = 2

// mostTrailingNoMatches is that for replies that have the API's usual form, but no result.
// It grows with each such reply that a success has followed.
const mostTrailingNoMatches = 4

// history places a question's failures among its lane's calls, by their numbers.
type history struct {
	// first is the first failed call that it was in, and firstAlone the first in which it failed by itself.
	first, firstAlone int
	// last is the latest failed call that it was in. relapses counts those that came after another's success.
	last, relapses int
	// startedByLast is how many calls had started when its latest failure came back, and likewise its first alone.
	startedByLast, startedByFirstAlone int
	// besideSuccess means that it failed in a reply that answered others.
	besideSuccess bool
}

// success is a call that answered so many inputs.
type success struct{ number, answered int }

// evidence is what a lane has seen of its API in this run.
type evidence struct {
	started int
	// lastSuccess is the highest number of a call that brought a result; 0 if none did.
	lastSuccess int
	// recent lists the latest calls that brought results.
	recent []success
	// hadResult means that the step has had one in any run.
	hadResult bool
	// noMatches counts the replies without a result that a success has followed.
	noMatches int
	// tripped means that the breaker stopped the lane.
	tripped bool
	// undecided have been given up, and unfinished abandoned, after an unexplained failure.
	undecided, unfinished []*Question
}

func (e *evidence) failed(q *Question, call *Call, besideSuccess bool) {
	h := &q.history
	if h.first == 0 {
		h.first = call.number
	}
	if h.firstAlone == 0 && call.alone() {
		h.firstAlone = call.number
		h.startedByFirstAlone = e.started
	}
	if h.last > 0 && e.lastSuccess > h.last {
		h.relapses++
	}
	h.last = call.number
	h.startedByLast = e.started
	// An input that was left out of a reply, and has no result alone either, has failed in one way.
	h.besideSuccess = besideSuccess || h.besideSuccess && q.Failure.Cause == api.MissingResult
}

// succeeded notes a call that brought a result, and returns the questions that this puts the blame on.
func (e *evidence) succeeded(call *Call, answered int) (blamed []*Question) {
	const remembered = 256
	e.hadResult = true
	e.recent = append(e.recent[max(len(e.recent)-remembered, 0):], success{call.number, answered})
	e.lastSuccess = max(e.lastSuccess, call.number)
	for len(e.undecided) > 0 && e.undecided[0].history.startedByLast < call.number {
		if e.undecided[0].Failure.Cause == api.MissingResult {
			e.noMatches++
		}
		blamed = append(blamed, e.undecided[0])
		e.undecided = e.undecided[1:]
	}
	return blamed
}

// gaveUp notes a question that has had all of its tries, and reports whether the blame is already its own.
func (e *evidence) gaveUp(q *Question) (blamed bool) {
	if !q.Failure.Unexplained() {
		return false
	}
	if !q.history.besideSuccess {
		e.undecided = append(e.undecided, q)
	}
	return q.history.besideSuccess
}

func (e *evidence) abandoned(q *Question) {
	if q.Failure.Unexplained() {
		e.unfinished = append(e.unfinished, q)
	}
}

// failsAsBefore reports whether a question fails in the way that an earlier run blamed it for.
func failsAsBefore(q *Question) bool {
	return q.Blamed && q.Failure.Unexplained() && q.Failure.Status == q.BlamedStatus
}

// failsByItself reports whether a question's failures say nothing more about the API.
func (e *evidence) failsByItself(q *Question) bool {
	h := q.history
	// Halving a batch leaves its bad inputs for last, but they have failed between successes on the way.
	outlived := h.firstAlone > 0 && (e.lastSuccess > h.firstAlone || h.relapses >= 2)
	return failsAsBefore(q) || outlived && q.Failure.Unexplained()
}

// wasOutlived reports whether a call succeeded that began after a question had failed by itself.
func (e *evidence) wasOutlived(q *Question) bool {
	return q.history.firstAlone > 0 && q.history.startedByFirstAlone < e.lastSuccess
}

// trails reports whether nothing speaks against a question's failure being the start of an outage.
func (e *evidence) trails(q *Question) bool {
	// That the rest of its batch got through counts only if the API then kept working.
	return !e.failsByItself(q) && (e.tripped || e.lastSuccess < q.history.first || e.lastSuccess == 0)
}

// overtaken returns the failures of an outage that began while calls were on the wire together.
// Calls arrive in any order, so a few successes among many failures do not show that the API still worked.
func (e *evidence) overtaken(failed []*Question) []*Question {
	failed = slices.DeleteFunc(slices.Clone(failed), func(q *Question) bool {
		return failsAsBefore(q) || q.history.startedByLast < e.lastSuccess || e.wasOutlived(q)
	})
	slices.SortFunc(failed, func(a, b *Question) int { return a.history.first - b.history.first })
	for i, q := range failed {
		answered := 0
		for _, s := range e.recent {
			if s.number >= q.history.first {
				answered += s.answered
			}
		}
		if count := len(failed) - i; count > MostTrailing+1 && count > answered {
			return failed[i:]
		}
	}
	return nil
}

// trailing returns the failures that may be the start of an outage.
func (e *evidence) trailing() map[*Question]bool {
	failed := slices.Concat(e.undecided, e.unfinished)
	trailing := map[*Question]bool{}
	for _, q := range failed {
		if e.trails(q) {
			trailing[q] = true
		}
	}
	for _, q := range e.overtaken(failed) {
		trailing[q] = true
	}
	return trailing
}

// conclude returns the questions to blame. If the run ended in an outage of mostly 403s, it returns one.
func (e *evidence) conclude() (blamed []*Question, forbidden *api.Failure) {
	trailing := e.trailing()
	down, refused := false, 0
	for _, q := range slices.Concat(e.undecided, e.unfinished) {
		down = down || trailing[q] && q.Failure.Unavailable()
		if trailing[q] && q.Failure.Cause == api.Forbidden {
			forbidden = cmp.Or(forbidden, q.Failure)
			refused++
		}
	}
	few := len(trailing) <= MostTrailing
	outage := len(trailing) > 0 && (e.lastSuccess == 0 || !few || down)

	// A no-match in the API's usual form is some evidence in itself that the API works.
	noMatchCounts := e.hadResult && len(trailing) <= mostTrailingNoMatches+e.noMatches && !e.tripped
	for _, q := range e.undecided {
		noMatch := q.Failure.Cause == api.MissingResult && q.Failure.WellFormed
		// An input that was blamed before gets no strike from an outage that fails every other too.
		failedAmongSuccesses := !trailing[q] && (few || !failsAsBefore(q))
		if !outage || failedAmongSuccesses || noMatch && noMatchCounts {
			blamed = append(blamed, q)
		}
	}
	// One or two bad inputs can trip the breaker with their retries alone. More must have failed in an earlier run too.
	for _, q := range e.unfinished {
		if e.tripped && (!outage && q.history.firstAlone > 0 || q.Suspect && e.wasOutlived(q)) {
			blamed = append(blamed, q)
		}
	}
	// One or two inputs' 403 is no verdict on a key that has worked.
	if outage && 2*refused > len(trailing) && (!few || !e.hadResult) {
		return blamed, forbidden
	}
	return blamed, nil
}
