package judge

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"thresh/collect/fetch"
	"thresh/collect/journal"
)

// Served is the kinds of request that have succeeded for one type of page. Only
// those count when they fail, so a beacon that never works costs nothing. It is safe for concurrent use.
type Served struct{ kinds sync.Map }

// Add notes kinds that have succeeded.
func (s *Served) Add(kinds []string) {
	for _, kind := range kinds {
		s.kinds.Store(kind, true)
	}
}

// Has reports whether a kind has succeeded.
func (s *Served) Has(kind string) bool {
	_, has := s.kinds.Load(kind)
	return has
}

// judgeRequests deals with a page whose own requests for data have failed.
func (t *trial) judgeRequests() {
	v := t.visit
	v.Served = t.Page.Served
	t.Served.Add(v.Served)
	if t.known != nil {
		t.Served.Add(t.known.Served)
	}
	var failed *fetch.FailedRequest
	for i, request := range t.Page.Failed {
		switch {
		case request.Stalled || failed == nil && t.Served.Has(request.Kind):
			failed = &t.Page.Failed[i]
		case !t.Served.Has(request.Kind):
			v.Unserved = append(v.Unserved, request.Kind)
		}
	}
	if failed == nil {
		return
	}
	v.Unserved = nil
	if !slices.Contains(v.Served, failed.Kind) && t.Served.Has(failed.Kind) {
		v.Served = append(slices.Clone(v.Served), failed.Kind) // the next crawl must know it too
	}
	message := fmt.Sprintf("its own request %s failed: %s", failed.Kind, failed.Cause)
	wasWhole := t.known != nil && t.Earlier.Stalled == ""
	unchanged := wasWhole && maps.Equal(KeysOf(&t.known.Result), KeysOf(&v.Result))
	switch {
	case unchanged && !failed.Stalled:
	case t.Final && t.Scrolls && !t.Type.IsSingle() && (unchanged || !wasWhole) && !v.IsEmpty():
		// The rows so far overwrite nothing that was better.
		v.Stalled = message
	default:
		t.failForNow(journal.ReasonRequest, message)
	}
}
