package judge

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"thresh/collect/fetch"
	"thresh/collect/journal"
	"thresh/collect/urls"
)

// Served is the kinds of request that have succeeded for one type of page. Only
// those count when they fail, so a beacon that never works costs nothing. It is safe for concurrent use.
type Served struct {
	mu sync.Mutex
	// pages holds the one page that each kind has worked for, or "" if there are several.
	pages map[string]string
}

// Add notes kinds that have succeeded for a page.
func (s *Served) Add(page string, kinds []string) {
	if len(kinds) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pages == nil {
		s.pages = map[string]string{}
	}
	for _, kind := range kinds {
		if other, known := s.pages[kind]; known && other != page {
			s.pages[kind] = ""
		} else {
			s.pages[kind] = page
		}
	}
}

// Has reports whether a kind has succeeded.
func (s *Served) Has(kind string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, has := s.pages[kind]
	return has
}

// HasSiblings reports whether two pages have each had a request of their own beside a kind,
// as /api/mug and /api/kettle are beside /api/saucer.
func (s *Served) HasSiblings(kind string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := ""
	for other, page := range s.pages {
		if page == "" || path.Dir(other) != path.Dir(kind) {
			continue
		}
		if first != "" && page != first {
			return true
		}
		first = page
	}
	return false
}

// judgeRequests deals with a page whose own requests for data have failed.
func (t *trial) judgeRequests() {
	v := t.visit
	v.Served = t.Page.Served
	t.Served.Add(t.URL, v.Served)
	if t.known != nil {
		t.Served.Add(t.URL, t.known.Served)
	}
	failed := t.failedRequests()
	if len(failed) == 0 {
		return
	}
	v.Unserved = nil
	first := failed[0]
	if !slices.Contains(v.Served, first.Kind) && t.Served.Has(first.Kind) {
		v.Served = append(slices.Clone(v.Served), first.Kind) // the next crawl must know it too
	}
	message := fmt.Sprintf("its own request %s failed: %s", first.Kind, first.Cause)
	wasWhole := t.known != nil && (t.Earlier.Stalled == "" || t.Earlier.Former != nil)
	unchanged := wasWhole && maps.Equal(KeysOf(&t.known.Result), KeysOf(&v.Result))
	onlyStalled := !slices.ContainsFunc(failed, func(r fetch.FailedRequest) bool { return !r.Stalled })
	switch {
	case unchanged && (!first.Stalled || first.Odd):
	case t.Final && t.Scrolls && !t.Type.IsSingle() && (onlyStalled || !wasWhole) && t.countEntries(&v.Result) > 1:
		// The rows so far came of requests that succeeded, or overwrite nothing.
		v.Stalled = message
	default:
		t.failForNow(journal.ReasonRequest, message)
	}
}

// failedRequests returns the page's failed requests that count, gravest first, and notes the others in the visit.
func (t *trial) failedRequests() (failed []fetch.FailedRequest) {
	v := t.visit
	for _, request := range t.Page.Failed {
		switch {
		case request.Odd && t.isNewlyOdd(request):
			failed = append(failed, request)
		case request.Odd:
			v.Odd = append(v.Odd, request.Kind)
		case request.Stalled || t.Served.Has(request.Kind) || t.lacksRowsFor(request) || t.mayHaveWorked(request):
			failed = append(failed, request)
		default:
			v.Unserved = append(v.Unserved, request.Kind)
		}
	}
	return failed
}

// isNewlyOdd reports whether a request that gave this page data last time has had an odd answer.
func (t *trial) isNewlyOdd(request fetch.FailedRequest) bool {
	if t.known == nil || t.Accept {
		return false
	}
	// A list may really have got shorter.
	if request.Stalled && t.hasLastedANight() {
		return false
	}
	return slices.Contains(t.known.Served, request.Kind) && !slices.Contains(t.known.Odd, request.Kind)
}

// lacksRowsFor reports whether a start that scrolls has at most a notice to show for the only request that it made.
func (t *trial) lacksRowsFor(request fetch.FailedRequest) bool {
	isOnlyRequest := len(t.Page.Served) == 0 && len(t.Page.Failed) == 1
	return t.Required && t.Scrolls && isOnlyRequest && t.isToOwnHost(request) && t.countEntries(&t.visit.Result) <= 1 &&
		!t.Type.IsSingle()
}

func (t *trial) isToOwnHost(request fetch.FailedRequest) bool {
	return strings.Contains(request.Kind, " "+urls.Host(t.Page.URL)+"/")
}

// mayHaveWorked reports whether a page was last read by the first release, which kept no record of its requests.
// That is doubted for one night.
func (t *trial) mayHaveWorked(request fetch.FailedRequest) bool {
	if t.known == nil || t.known.Format != "" || t.Accept || t.hasLastedANight() {
		return false
	}
	return t.isToOwnHost(request) && strings.HasPrefix(request.Kind, http.MethodGet)
}

func (t *trial) hasLastedANight() bool {
	return t.Earlier != nil && !t.Earlier.Since.IsZero() && t.Time.Sub(t.Earlier.Since) >= journal.OneNight
}

// judgeHollow deals with a list in which a click has newly shown no rows, while it lacks some that it had.
func (t *trial) judgeHollow() {
	v := t.visit
	if !v.Hollow || v.Stalled != "" || t.known == nil || t.known.Hollow || t.Accept || t.hasLastedANight() {
		return
	}
	if t.countEntries(&v.Result)+1 >= t.countEntries(&t.known.Result) {
		return
	}
	const message = "a click for more showed no rows; that is believed after 12 hours, or with --accept"
	if t.Final {
		v.Stalled = message
	} else {
		t.failForNow(journal.ReasonRequest, message)
	}
}

// isUnfinished reports whether a browser's page still shows a placeholder, and has a request out or had a value there.
func (t *trial) isUnfinished() bool {
	if t.Page.RenderedFrom == "" || t.Accept || !t.visit.HasPlaceholder() {
		return false
	}
	return t.Page.GivenUp != nil || t.known != nil && !t.known.HasPlaceholder()
}

func (t *trial) describePlaceholder() string {
	if t.Page.GivenUp == nil {
		return "a field shows a placeholder, such as \"Loading…\", where it had a value"
	}
	return "a field still shows a placeholder, and there is no answer to " + strings.Join(t.Page.GivenUp, " or ")
}
