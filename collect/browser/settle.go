package browser

import (
	"time"

	"thresh/collect/extract"
	"thresh/collect/urls"
)

const (
	// quietFor is how long the document must stand still.
	quietFor = 40 * time.Millisecond
	// A page that never stands still, as with a clock, is read after restlessFor.
	restlessFor = 3 * time.Second
	// A request that takes longer than this, or half of the page's timeout, is taken for a long poll.
	longPoll = 10 * time.Second
)

// settle waits until the page has no request out, no short timer running, and has stopped changing.
func (v *visit) settle() error {
	patience := min(longPoll, v.tab.identity.Timeout/2)
	started := time.Now()
	restless := started.Add(min(restlessFor, patience))
	for {
		_, before := v.network(patience)
		var quiet bool
		err := v.tab.call(v.step, &quiet, "quiet", quietFor.Milliseconds(), time.Until(restless).Milliseconds())
		if err != nil {
			return err
		}
		busy, after := v.network(patience)
		if !busy && after == before && (quiet || time.Now().After(restless)) || time.Since(started) > patience*3/2 {
			return nil
		}
	}
}

// settleStep is settle after a scroll or a click. It waits out the timeout for the next rows, which are no long poll.
func (v *visit) settleStep(began time.Time) error {
	if err := v.settle(); err != nil || !v.awaitsRows(began) {
		return err
	}
	for v.awaitsRows(began) && time.Since(began) < v.tab.identity.Timeout {
		if err := v.sleep(quietFor); err != nil {
			return err
		}
	}
	v.renewDeadline()
	if v.awaitsRows(began) {
		return nil
	}
	return v.settle()
}

// awaitsRows reports whether a request is out that a step has caused, and whose like has been answered before.
func (v *visit) awaitsRows(began time.Time) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, request := range v.requests {
		isCaused := request.started.After(began) && request.started.Sub(began) < restlessFor
		if isCaused && v.answeredAt[urls.Series(request.url)] {
			return true
		}
	}
	return false
}

// network reports whether a request is worth waiting for, and a count that changes with each start and end.
func (v *visit) network(patience time.Duration) (busy bool, activity int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, request := range v.requests {
		busy = busy || time.Since(request.started) < patience
	}
	return busy, v.activity
}

// presentOnceSettled reports whether an element is there, at once if it is.
func (v *visit) presentOnceSettled(selector *extract.Selector) (present bool, err error) {
	if err := v.tab.call(v.step, &present, "has", selector.Text); err != nil || present {
		return present, err
	}
	if err := v.settle(); err != nil {
		return false, err
	}
	err = v.tab.call(v.step, &present, "has", selector.Text)
	return present, err
}
