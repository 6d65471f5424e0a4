package frontier

import (
	"slices"

	"thresh/collect/journal"
	"thresh/collect/urls"
)

// A list goes on changing while it is read. An entry that moves from a page that has not been read to one
// that has is on none, as if it had been removed. Only reading that page again tells the two apart.

// SlidTo returns the pages that may now have an entry which their list had in the previous crawl, and seems to lack.
func (f *Frontier) SlidTo(read func(*Task) *journal.Visit) (pages []*Task) {
	for _, list := range f.pagedLists() {
		pages = append(pages, f.slidWithin(list, read)...)
	}
	return pages
}

// pagedLists returns the pages of each list that has several, unless one of them is a gap.
func (f *Frontier) pagedLists() (lists [][]*Task) {
	type name struct{ series, kind string }
	positions := map[name]int{}
	for _, t := range f.all {
		if t.Type.IsSingle() || t.Sitemap || !t.Visited() {
			continue
		}
		first := t.paging.list
		list := name{first.URL, t.Type.Name}
		if first.isSeed {
			list.series = urls.Series(first.URL)
		}
		if _, known := positions[list]; !known {
			positions[list] = len(lists)
			lists = append(lists, nil)
		}
		lists[positions[list]] = append(lists[positions[list]], t)
	}
	hasGap := func(t *Task) bool { return t.gap != nil && t.gap.former == nil }
	return slices.DeleteFunc(lists, func(list []*Task) bool {
		return len(list) < 2 || slices.ContainsFunc(list, hasGap)
	})
}

func (f *Frontier) slidWithin(list []*Task, read func(*Task) *journal.Visit) (pages []*Task) {
	now := placeEntries(list, read)
	var before uint64
	lacking, anyLacking := false, false
	for _, key := range f.formerEntries(list) {
		page := now.pageOf[key]
		if page == nil {
			lacking, anyLacking = true, true
			continue
		}
		// A removal further up moves the head of each page to the end of the one before.
		if above := now.pageOf[before]; lacking && above != nil && above != page && now.lastOn[above] == before {
			pages = append(pages, above)
		}
		before, lacking = key, false
	}
	// An entry that jumps to the top, as when it is edited, pushes the others down, so that one is seen twice.
	if anyLacking && now.overlap {
		pages = append(pages, list[0])
	}
	seen := map[*Task]bool{}
	return slices.DeleteFunc(pages, func(t *Task) bool {
		repeated := seen[t]
		seen[t] = true
		return repeated
	})
}

// placement is where a list's entries stand.
type placement struct {
	// pageOf has the first page with each entry, and lastOn the last entry that each page is the first to have.
	pageOf map[uint64]*Task
	lastOn map[*Task]uint64
	// overlap means that some page's last entry is on another too.
	overlap bool
}

func placeEntries(list []*Task, read func(*Task) *journal.Visit) placement {
	p := placement{pageOf: map[uint64]*Task{}, lastOn: map[*Task]uint64{}}
	for _, t := range list {
		v := read(t)
		if v == nil {
			continue
		}
		for _, key := range contentKeys(t, &v.Result) {
			if first := p.pageOf[key]; first != nil {
				p.overlap = p.overlap || first != t && p.lastOn[first] == key
				continue
			}
			p.pageOf[key] = t
			p.lastOn[t] = key
		}
	}
	return p
}

// formerEntries returns those that the pages had in the previous crawl, in order, each once.
func (f *Frontier) formerEntries(list []*Task) (keys []uint64) {
	seen := map[uint64]bool{}
	for _, t := range list {
		known := f.config.Recall(t.Key()).Known()
		if known == nil {
			continue
		}
		for _, key := range contentKeys(t, &known.Result) {
			if !seen[key] {
				seen[key] = true
				keys = append(keys, key)
			}
		}
	}
	return keys
}
