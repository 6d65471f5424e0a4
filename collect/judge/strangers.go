package judge

import (
	"github.com/zeebo/xxh3"

	"thresh/collect/journal"
)

// Strangers gathers the bare pages of a type whose other pages have the site's menus. They have
// no former item to be compared with, as on a first crawl. It counts them by what they gave.
type Strangers map[uint64]int

func valuesOf(v *journal.Visit) uint64 { return xxh3.Hash(firstItem(&v.Result)) }

// Add takes in a visit.
func (s Strangers) Add(v *journal.Visit) { s[valuesOf(v)]++ }

// Condemn fails a visit that has few of its fields, or the very values of another, and reports whether it did.
func (s Strangers) Condemn(v, earlier *journal.Visit) bool {
	if !isUnjudged(v) || !v.Scant && s[valuesOf(v)] < 2 {
		return false
	}
	condemn(v, earlier)
	return true
}
