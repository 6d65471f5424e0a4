package judge

import (
	"slices"

	"thresh/collect/journal"
)

// Looks gathers the looks of a crawl's visits. The zero value is ready to use.
type Looks struct {
	// replaced holds one item that each look has replaced, and standsIn the looks that have replaced two.
	replaced map[uint64]uint64
	standsIn map[uint64]bool
}

// looksOf returns a visit's look and, as that misses a token made of letters, its values and its title.
func looksOf(v *journal.Visit) []uint64 {
	looks := []uint64{v.Look, v.Values}
	if v.Lessened {
		looks = append(looks, v.Title)
	}
	return slices.DeleteFunc(looks, func(look uint64) bool { return look == 0 })
}

func isUnjudged(v *journal.Visit) bool {
	return v.Outcome == journal.Fetched || v.FailedFor(journal.ReasonEmpty)
}

// Add takes in a visit.
func (l *Looks) Add(v *journal.Visit) {
	if l.replaced == nil {
		l.replaced = map[uint64]uint64{}
		l.standsIn = map[uint64]bool{}
	}
	for _, look := range looksOf(v) {
		first, known := l.replaced[look]
		switch {
		case v.Displaced || !isUnjudged(v):
			l.standsIn[look] = true
		case v.Was == 0:
		case !known:
			l.replaced[look] = v.Was
		case first != v.Was:
			l.standsIn[look] = true
		}
	}
}

// Condemn fails a visit if its look has turned out to be an interstitial's, and reports whether it did.
func (l *Looks) Condemn(v, earlier *journal.Visit) bool {
	if !isUnjudged(v) || !slices.ContainsFunc(looksOf(v), func(look uint64) bool { return l.standsIn[look] }) {
		return false
	}
	condemn(v, earlier)
	return true
}

func condemn(v, earlier *journal.Visit) {
	v.Fail(journal.ReasonInterstitial, 0, standsIn)
	v.Withhold(earlier)
}
