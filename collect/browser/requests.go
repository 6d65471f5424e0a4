package browser

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"thresh/collect/fetch"
	"thresh/collect/urls"
)

const (
	mostRequests = 50_000
	mostKinds    = 50
	longestKind  = 200
	// A request that is younger than this is on its way, rather than unanswered.
	overdue = 500 * time.Millisecond
)

// outcome is how a request has fared, in the words of requests.js.
type outcome string

const (
	stillPending outcome = "pending"
	gotAnswer    outcome = "answered"
	gotError     outcome = "error"
	broken       outcome = "broken"
	timedOut     outcome = "timeout"
	aborted      outcome = "aborted"
)

// dataRequest is one fetch or XMLHttpRequest of a page.
type dataRequest struct {
	Number int    `json:"number"`
	Method string `json:"method"`
	Host   string `json:"host"`
	Path   string `json:"path"`
	// Variant is a hash of the body and the query, less any cache-buster.
	Variant   uint32  `json:"variant"`
	Outcome   outcome `json:"outcome"`
	Status    int     `json:"status"`
	AgeMillis float64 `json:"age"`

	// step is the one in which it began.
	step int
	// lingered means that some view found it overdue.
	lingered bool
}

func (r *dataRequest) served() bool {
	return r.Outcome == gotAnswer && (r.Status/100 == 2 || r.Status == http.StatusNotModified)
}

func (r *dataRequest) unanswered() bool { return r.Outcome == stillPending && r.lingered }

// failure returns what went wrong, or "".
func (r *dataRequest) failure() string {
	refused := r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden
	busy := r.Status == http.StatusRequestTimeout || r.Status == http.StatusTooManyRequests
	switch {
	case r.Outcome == gotError:
		return "an error in the answer"
	case r.Outcome == broken:
		return "network error"
	case r.Outcome == timedOut:
		return "no answer"
	case r.Status >= 500 || busy || refused && r.step > 0:
		return fmt.Sprintf("HTTP %d", r.Status)
	}
	return ""
}

// kind names the request without what differs from page to page, of which own holds the page's words.
func (r *dataRequest) kind(own map[string]bool) string {
	segments := strings.Split(r.Path, "/")
	for i, segment := range segments {
		word, err := url.PathUnescape(segment)
		if err != nil {
			word = segment
		}
		if word != "" && (own[word] || strings.ContainsAny(word, "0123456789")) {
			segments[i] = "*"
		}
	}
	kind := r.Method + " " + r.Host + strings.Join(segments, "/")
	return kind[:min(len(kind), longestKind)]
}

// wordsOf returns the path segments and query values of addresses, and of an app's route after the #.
func wordsOf(addresses ...string) map[string]bool {
	words := map[string]bool{}
	for _, address := range addresses {
		for part := range strings.SplitSeq(address, "#") {
			parsed, err := url.Parse(part)
			if err != nil {
				continue
			}
			for segment := range strings.SplitSeq(parsed.EscapedPath(), "/") {
				word, _ := url.PathUnescape(segment)
				words[word] = true
			}
			for _, value := range slices.Concat(slices.Collect(maps.Values(parsed.Query()))...) {
				words[value] = true
			}
		}
	}
	return words
}

// step is the time up to a view: the first is the page's load, and each other a scroll.
type step struct{ clicked, fruitful bool }

// requestLog gathers a page's own requests, in the order in which they began.
type requestLog struct {
	requests []*dataRequest
	// steps holds those after the load.
	steps []step
	// document is the one that byNumber belongs to.
	document string
	byNumber map[int]*dataRequest
}

func (l *requestLog) beginStep(clicked bool) { l.steps = append(l.steps, step{clicked: clicked}) }

// markFruitful notes that the present step brought something new.
func (l *requestLog) markFruitful() {
	if len(l.steps) > 0 {
		l.steps[len(l.steps)-1].fruitful = true
	}
}

func (l *requestLog) stepOf(r *dataRequest) step {
	if r.step == 0 {
		return step{fruitful: true}
	}
	return l.steps[r.step-1]
}

// add takes in what a document reports with a snapshot.
func (l *requestLog) add(document string, reported []dataRequest) {
	if document != l.document || l.byNumber == nil {
		for _, left := range l.byNumber {
			if left.Outcome == stillPending {
				left.Outcome = aborted
			}
		}
		l.document = document
		l.byNumber = map[int]*dataRequest{}
	}
	for _, report := range reported {
		r := l.byNumber[report.Number]
		if r == nil {
			if len(l.requests) == mostRequests {
				continue
			}
			r = &report
			r.step = len(l.steps)
			l.byNumber[r.Number] = r
			l.requests = append(l.requests, r)
		}
		r.Outcome = report.Outcome
		r.Status = report.Status
		r.lingered = r.lingered || r.Outcome == stillPending && report.AgeMillis >= float64(overdue.Milliseconds())
	}
}

// failedNow reports whether a request to an address has failed in the present step.
func (l *requestLog) failedNow(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(l.requests, func(r *dataRequest) bool {
		return r.step == len(l.steps) && r.Host == parsed.Host && r.Path == parsed.EscapedPath() && r.failure() != ""
	})
}

// unmended returns the requests that were not served, then or on a later try.
func (l *requestLog) unmended() map[*dataRequest]bool {
	type identity struct {
		method, host, path string
		variant            uint32
	}
	servedLater := map[identity]bool{}
	unmended := map[*dataRequest]bool{}
	for _, r := range slices.Backward(l.requests) {
		same := identity{r.Method, r.Host, r.Path, r.Variant}
		servedLater[same] = servedLater[same] || r.served()
		unmended[r] = !servedLater[same]
	}
	return unmended
}

// summarise fills in Served and Failed for a page that was asked for at an address.
func (l *requestLog) summarise(page *fetch.Page, address string) {
	if len(l.requests) == 0 {
		return
	}
	own := wordsOf(address, page.URL)
	unmended := l.unmended()
	// A kind that fails while rows arrive is a beacon, and one that hangs meanwhile is a long poll.
	beacons := map[string]bool{}
	longPolls := map[string]bool{}
	for _, r := range l.requests {
		if !l.stepOf(r).fruitful {
			continue
		}
		if unmended[r] && r.failure() != "" {
			beacons[r.kind(own)] = true
		}
		if r.lingered {
			longPolls[r.kind(own)] = true
		}
	}
	served := map[string]bool{}
	failed := map[string]fetch.FailedRequest{}
	for _, r := range l.requests {
		kind := r.kind(own)
		if r.served() {
			served[kind] = true
		}
		if !unmended[r] || r.failure() == "" && !r.unanswered() {
			continue
		}
		needless := beacons[kind] || longPolls[kind] && r.unanswered()
		stalled := !needless && l.stalls(r, served[kind], urls.Host(page.URL))
		if !failed[kind].Stalled && (stalled || !r.unanswered()) {
			failed[kind] = fetch.FailedRequest{Kind: kind, Cause: cmp.Or(r.failure(), "no answer"), Stalled: stalled}
		}
	}
	page.Served = bounded(slices.Sorted(maps.Keys(served)))
	page.Failed = bounded(slices.SortedFunc(maps.Values(failed), stalledFirst))
}

// stalls reports whether the list lacks rows for want of a request that failed.
func (l *requestLog) stalls(r *dataRequest, kindServed bool, pageHost string) bool {
	step := l.stepOf(r)
	if step.fruitful {
		return false
	}
	if step.clicked && kindServed {
		return true // even if more rows came: a further click may have skipped the missing page
	}
	for _, later := range l.steps[r.step:] {
		if later.fruitful {
			return false
		}
	}
	return kindServed || r.Host == pageHost && (r.Method == http.MethodGet || step.clicked)
}

func stalledFirst(a, b fetch.FailedRequest) int {
	switch {
	case a.Stalled == b.Stalled:
		return cmp.Compare(a.Kind, b.Kind)
	case a.Stalled:
		return -1
	}
	return 1
}

func bounded[T any](kinds []T) []T { return kinds[:min(len(kinds), mostKinds)] }
