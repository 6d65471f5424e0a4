package frontier

import (
	"thresh/collect/extract"
	"thresh/collect/journal"
	"thresh/collect/urls"
)

// GapKind says whose doing a gap is.
type GapKind int

// The kinds of gap.
const (
	// OwnLimit is one that the user set.
	OwnLimit GapKind = iota
	DefaultLimit
	// Unread is a list that failed, that came without what it had, or that we may not read.
	Unread
)

const causeDepth = "max_depth"

// Gap is something that was not read to its natural end.
type Gap struct {
	Task           *Task
	Kind           GapKind
	Cause, Message string

	// former is what an emptied list had.
	former *extract.Result
	// neverWorked means that the page fails crawl after crawl, and has never listed anything.
	neverWorked bool
}

// gapIn returns what a visit left unread, or nil. A page that gives only its own item fails by itself.
func gapIn(t *Task, v *journal.Visit) *Gap {
	gap := &Gap{Task: t, Kind: Unread}
	hadLinks := v.Former != nil && v.Former.Links != nil
	switch {
	case t.Via != "" || t.Type.IsLeaf() && !t.Sitemap && !v.Truncated && v.Stalled == "":
		return nil
	case v.Failure != nil:
		gap.Cause = v.Failure.Reason
		gap.Message = v.Failure.Message
		gap.neverWorked = v.Former == nil && v.FailedBefore
	case v.Emptied && v.Former != nil:
		gap.Cause = "emptied"
		gap.Message = "it lists nothing of its own, but did; that is believed after 12 hours, or with --accept"
		gap.former = &v.Former.Result
	case v.Stalled != "":
		gap.Cause = journal.ReasonRequest
		gap.Message = v.Stalled
		if v.Format == "json" {
			gap.Cause = journal.ReasonErrorPage
		}
	case v.Truncated:
		gap.Kind, gap.Cause, gap.Message = scrollLimit(t, v)
	case v.Outcome == journal.Disallowed && (t.Sitemap || !t.Type.IsSingle() || hadLinks):
		gap.Cause = string(journal.Disallowed)
		gap.Message = "robots.txt disallows this list; put it under exclude if the crawl is whole without it"
		gap.neverWorked = v.Former == nil
	default:
		return nil
	}
	return gap
}

func scrollLimit(t *Task, v *journal.Visit) (kind GapKind, cause, message string) {
	switch {
	case v.Overflowed:
		return DefaultLimit, "too_large", "scrolling brought over 256 MiB; start from narrower lists"
	case t.Type.OwnScrollLimit:
		return OwnLimit, "max_steps", "scroll.max_steps was reached"
	}
	return DefaultLimit, "max_steps", "items were still arriving after 1,000 steps; set scroll.max_steps"
}

// LeaveUnread notes a task that will get no visit, as the run may not fetch it.
func (f *Frontier) LeaveUnread(t *Task) {
	if t.Via == "" {
		t.gap = &Gap{Task: t, Kind: OwnLimit, Cause: "offline", Message: "--offline has no stored page for it"}
	}
}

// Gaps returns what went unread, in the order in which it was found.
func (f *Frontier) Gaps() (gaps []*Gap) {
	for _, t := range f.all {
		if t.gap != nil && !f.onlyShrank(t.gap) {
			gaps = append(gaps, t.gap)
		}
	}
	return gaps
}

// MayHaveMoved reports whether the gap may be a list that the previous crawl had under another address.
func (g *Gap) MayHaveMoved() bool { return g.Kind == Unread && !g.neverWorked }

// ListsOf returns the pages of the lists that have the gaps. Items slide between
// a list's pages, so whatever any of them had may now lie in the gap.
func (f *Frontier) ListsOf(gaps []*Gap) (pages []*Task) {
	own, lists, series := map[*Task]bool{}, map[*Task]bool{}, map[string]bool{}
	for _, gap := range gaps {
		t := gap.Task
		own[t] = true
		switch {
		case t.Type.IsLeaf() && !t.Sitemap:
		case gap.neverWorked:
			own[t.paging.previous] = true
		case t.isSeed:
			series[urls.Series(t.URL)] = true
			lists[t] = true
		default:
			lists[t.paging.list] = true
		}
	}
	for _, t := range f.all {
		if own[t] || lists[t.paging.list] || t.isSeed && len(series) > 0 && series[urls.Series(t.URL)] {
			pages = append(pages, t)
		}
	}
	return pages
}
