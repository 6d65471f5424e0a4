package frontier

import (
	"slices"

	"github.com/zeebo/xxh3"

	"thresh/collect/extract"
	"thresh/collect/journal"
	"thresh/collect/urls"
)

// Links from a page to its own type are paging. These end it naturally.
const (
	// mostRepeats pages in a row that equal an earlier one, or that lead only to ids that their list has had.
	mostRepeats = 3
	// mostEmpty pages in a row that bring their list nothing but the next link.
	mostEmpty = 50
	// longestLoop is how far back a repeat is looked for.
	longestLoop = 100
)

// mostFruitless pages in a row with nothing new to the crawl are a trap, such as filters that combine without end.
// That is no natural end, so it leaves a gap.
const mostFruitless = 5000

// paging is a page's place in its list.
type paging struct {
	// list is the first page of the list, and previous the page whose paging led here.
	list, previous *Task
	content        uint64
	// repeats and empties count the pages in a row, up to this one, that were so.
	repeats, empties int

	// awaited counts the item pages that it opened and whose ids are yet to be seen.
	awaited            int
	hadNewID, hadOldID bool
	// stale counts the pages in a row whose new links led only to old ids.
	stale int
	// held is its paging, kept back until those ids are known.
	held []*Task
	// lister is the page that awaits this one's id.
	lister *Task
	// trapped is set on a list that has had a stale page.
	trapped bool
}

// sighting is an item, a link or an id within one list, or within the crawl if list is nil.
type sighting struct {
	list *Task
	key  uint64
}

type pagingMemory struct {
	// seen holds the page that first had each thing.
	seen      map[sighting]*Task
	fruitless int
}

// see notes a thing on a page, and reports whether no other page of that list had it before.
func (m *pagingMemory) see(list, page *Task, key uint64) bool {
	first := m.seen[sighting{list, key}]
	if first == nil {
		m.seen[sighting{list, key}] = page
	}
	return first == nil || first == page
}

// contentKeys names a page's items and its links to other types, before any filter.
func contentKeys(t *Task, result *extract.Result) (keys []uint64) {
	for _, item := range slices.Concat(result.Items, result.Withheld) {
		keys = append(keys, itemKey(t.Type, item, result))
	}
	for _, link := range slices.Concat(result.Links, result.WithheldLinks) {
		if link.Type != t.Type.Name || t.Sitemap {
			keys = append(keys, xxh3.HashString(link.URL))
		}
	}
	return keys
}

func itemKey(kind *extract.Type, item []byte, result *extract.Result) uint64 {
	if kind.ID != nil {
		if id := kind.IDOf(item, "", 0); id != "" {
			return xxh3.HashString(id)
		}
	}
	if kind.IsSingle() {
		return xxh3.HashSeed(item, result.Digest) // pages with equal fields are still different items
	}
	return xxh3.Hash(item)
}

// turnPage opens the paging links of a page, unless its list has come to its end.
func (f *Frontier) turnPage(t *Task, v *journal.Visit, next []*Task) {
	if t.Type.IsLeaf() && !t.Sitemap {
		return
	}
	keys := contentKeys(t, &v.Result)
	newToCrawl, newToList := false, false
	t.paging.content = v.Digest
	for _, key := range keys {
		t.paging.content += key
		newToCrawl = f.memory.see(nil, t, key) || newToCrawl
		newToList = len(next) > 0 && f.memory.see(t.paging.list, t, key) || newToList
	}
	f.memory.fruitless++
	if newToCrawl {
		f.memory.fruitless = 0
	}
	t.countRuns(len(keys) > 0, newToList || len(next) > 1 || v.BareCards > 0 && !t.isRepeat())
	joinList(t, v, next)
	switch {
	case t.paging.repeats >= mostRepeats || t.paging.empties >= mostEmpty:
	case f.memory.fruitless >= mostFruitless && f.config.MaxPages == 0:
		leaveFruitless(next)
	case t.paging.list.paging.trapped && t.paging.awaited > 0:
		t.paging.held = next
	default:
		f.admitAll(next)
	}
}

func (f *Frontier) admitAll(tasks []*Task) {
	for _, t := range tasks {
		f.admit(t)
	}
}

func leaveFruitless(tasks []*Task) {
	const message = "5,000 pages in a row had nothing new; exclude such links, or set max_pages to go on"
	for _, t := range tasks {
		t.gap = &Gap{Task: t, Kind: DefaultLimit, Cause: "nothing_new", Message: message}
	}
}

// Repeats returns the pages that equal an earlier page of their list.
func (f *Frontier) Repeats() (tasks []*Task) {
	for _, t := range f.all {
		if t.paging.repeats > 0 {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func (t *Task) isRepeat() bool {
	earlier := t.paging.previous
	for steps := 0; earlier != nil && steps < longestLoop; steps++ {
		if earlier.paging.content == t.paging.content {
			return true
		}
		earlier = earlier.paging.previous
	}
	return false
}

func (t *Task) countRuns(hasContent, progressed bool) {
	var before paging
	if t.paging.previous != nil {
		before = t.paging.previous.paging
	}
	t.paging.repeats = 0
	if hasContent && t.isRepeat() {
		t.paging.repeats = before.repeats + 1
	}
	t.paging.empties = 0
	if !progressed {
		t.paging.empties = before.empties + 1
	}
}

// joinList puts the pages that t's paging leads to in its list. Of several, those
// whose address is of another series, as a subcategory's is, begin their own.
func joinList(t *Task, v *journal.Visit, next []*Task) {
	for _, page := range next {
		if page.paging.previous != nil {
			continue
		}
		page.paging.previous = t
		page.SkipActions = max(t.SkipActions, v.Submitted)
		if len(next) == 1 || urls.Series(page.URL) == urls.Series(v.Address()) {
			page.paging.list = t.paging.list
		}
	}
}

// awaitID makes a list wait for the id of an item page that it has opened.
// Links that carry a session id are new every time, so only the ids can tell that it goes nowhere.
func (f *Frontier) awaitID(t, item *Task) {
	if item.open && !t.Sitemap && item.Type.IsSingle() && item.Type.ID != nil && t.Type.Follows(t.Type.Name) {
		item.paging.lister = t
		t.paging.awaited++
	}
}

// noteID tells the list that awaits a page's id, and lets its paging go on once it has them all.
func (f *Frontier) noteID(item *Task, v *journal.Visit) {
	t := item.paging.lister
	if t == nil {
		return
	}
	item.paging.lister = nil
	for _, fields := range v.Items {
		id := item.Type.IDOf(extract.WithCard(fields, t.cardFor(item)), v.Address(), 0)
		isNew := id == "" || f.memory.see(t.paging.list, t, xxh3.HashStringSeed(id, 1))
		t.paging.hadNewID = t.paging.hadNewID || isNew
		t.paging.hadOldID = t.paging.hadOldID || !isNew
	}
	t.paging.awaited--
	if t.paging.awaited > 0 {
		return
	}
	if t.paging.hadOldID && !t.paging.hadNewID {
		t.paging.list.paging.trapped = true
		t.paging.stale = 1
		if t.paging.previous != nil {
			t.paging.stale += t.paging.previous.paging.stale
		}
	}
	// A stale page with several links would multiply them.
	if t.paging.stale == 0 || t.paging.stale < mostRepeats && len(t.paging.held) == 1 {
		f.admitAll(t.paging.held)
	}
	t.paging.held = nil
}

func (t *Task) cardFor(linked *Task) []byte {
	if t.cards == nil {
		return nil
	}
	return t.cardAt(slices.Index(t.links, linked))
}

func (t *Task) cardAt(index int) []byte {
	if index < 0 || index >= len(t.cards) {
		return nil
	}
	return t.cards[index]
}
