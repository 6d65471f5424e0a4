package browser

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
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
	garbled      outcome = "garbled"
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
	HTML      bool    `json:"html"`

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
	case r.Outcome == garbled:
		return "an answer that is not JSON"
	case r.Outcome == broken:
		return "network error"
	case r.Outcome == timedOut:
		return "no answer"
	case r.Status >= 500 || busy || refused && r.step > 0:
		return fmt.Sprintf("HTTP %d", r.Status)
	}
	return ""
}

// oddity returns what is odd about an answer that some sites give when all is well, or "".
func (r *dataRequest) oddity() string {
	const longEnough = 2000 // milliseconds
	missing := r.Status/100 == 4 && r.Status != http.StatusUnauthorized && r.Status != http.StatusForbidden
	switch {
	case r.served() && r.HTML:
		return "HTML in the place of data"
	case r.unanswered() && r.AgeMillis >= longEnough:
		return "no answer"
	case r.Status/100 == 4 && (!missing || r.step > 0):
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
