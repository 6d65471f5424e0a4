package frontier

import (
	"slices"

	"thresh/collect/journal"
)

// Recall returns a page's visit in the previous crawl, or nil.
type Recall func(journal.Key) *journal.Visit

// FormerLinks returns the pages that one led to in the previous crawl.
func (f *Frontier) FormerLinks(t *Task, recall Recall) (linked []*Task) {
	known := recall(t.Key()).Known()
	if known == nil {
		return nil
	}
	for _, link := range known.Links {
		if target := f.Target(t, link); target != nil {
			linked = append(linked, target)
		}
	}
	return linked
}

// FormerSelves returns what a page that the previous crawl lacks may have been there, as cursors and
// session ids change: the pages of its type that the nearest known page on the way to it no longer leads to.
func (f *Frontier) FormerSelves(t *Task, recall Recall) []*Task {
	if recall(t.Key()) != nil {
		return nil
	}
	for t.parent != nil && recall(t.parent.Key()) == nil {
		t = t.parent
	}
	if t.parent == nil {
		return nil
	}
	return slices.DeleteFunc(f.FormerLinks(t.parent, recall), func(other *Task) bool {
		return other.Type != t.Type || f.IsListed(other.Key())
	})
}

// IsListed reports whether this crawl's lists led to a page, and it has been visited.
func (f *Frontier) IsListed(key journal.Key) bool {
	t := f.Task(key)
	return t != nil && t.Visited() && t.Via == ""
}

// FormerRest stands for the rest of a dead end's list in the previous crawl, under whatever addresses.
// It is nil if there was none, or if the list ended in an empty page then too, as some always do.
func (f *Frontier) FormerRest(deadEnd *Task, recall Recall) *journal.Visit {
	rest := &journal.Visit{Outcome: journal.Fetched}
	seen := map[journal.Key]bool{}
	for queue := f.FormerSelves(deadEnd, recall); len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		v := recall(t.Key())
		if v == nil || seen[t.Key()] || f.IsListed(t.Key()) {
			continue
		}
		seen[t.Key()] = true
		known := v.Known()
		switch {
		case v.Emptied:
			return v
		case known == nil && v.Outcome != journal.Failed:
			return nil
		case known == nil:
			continue
		}
		rest.Items = append(rest.Items, known.Items...)
		for _, link := range known.Links {
			next := f.Target(t, link)
			if next != nil && isPaging(t, next) {
				queue = append(queue, next)
			} else {
				rest.Links = append(rest.Links, link)
			}
		}
	}
	if rest.IsEmpty() {
		return nil
	}
	return rest
}
