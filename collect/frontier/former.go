package frontier

import (
	"slices"

	"thresh/collect/extract"
	"thresh/collect/journal"
)

// FormerLinks returns the pages that one led to in the previous crawl.
func (f *Frontier) FormerLinks(t *Task) (linked []*Task) {
	known := f.config.Recall(t.Key()).Known()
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
func (f *Frontier) FormerSelves(t *Task) []*Task {
	if f.config.Recall(t.Key()) != nil {
		return nil
	}
	for t.parent != nil && f.config.Recall(t.parent.Key()) == nil {
		t = t.parent
	}
	if t.parent == nil {
		return nil
	}
	return slices.DeleteFunc(f.FormerLinks(t.parent), func(other *Task) bool {
		return other.Type != t.Type || f.IsListed(other.Key())
	})
}

// IsListed reports whether this crawl's lists led to a page, and it has been visited.
func (f *Frontier) IsListed(key journal.Key) bool {
	t := f.Task(key)
	return t != nil && t.Visited() && t.Via == ""
}

// FormerRest stands for the rest of a dead end's list in the previous crawl, under whatever addresses.
// It is nil if there was none, or if the list ended in an empty or repeated page then too, as some always do.
func (f *Frontier) FormerRest(deadEnd *Task) *journal.Visit {
	rest := &journal.Visit{Outcome: journal.Fetched}
	seen := map[journal.Key]bool{}
	for queue := f.FormerSelves(deadEnd); len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		v := f.config.Recall(t.Key())
		if v == nil || seen[t.Key()] || f.IsListed(t.Key()) {
			continue
		}
		seen[t.Key()] = true
		known := v.Known()
		switch {
		case v.Emptied:
			return v
		case known == nil && v.Outcome != journal.Failed || v.Repeat:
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

// onlyShrank reports whether all that an emptied page had, and led to, is now on other pages or dead.
func (f *Frontier) onlyShrank(gap *Gap) bool {
	type page struct {
		task   *Task
		result *extract.Result
	}
	if gap.former == nil || gap.former.IsEmpty() {
		return false
	}
	queued := map[journal.Key]bool{}
	for queue := []page{{gap.Task, gap.former}}; len(queue) > 0; queue = queue[1:] {
		t, former := queue[0].task, queue[0].result
		for _, item := range former.Items {
			if f.memory.seen[sighting{nil, itemKey(t.Type, item, former)}] == nil {
				return false
			}
		}
		for _, link := range former.Links {
			target := f.Target(t, link)
			if target == nil || f.isAccountedFor(target.Key()) || queued[target.Key()] {
				continue
			}
			queued[target.Key()] = true
			known := f.config.Recall(target.Key()).Known()
			switch {
			case known == nil:
			case target.Type.IsSingle() && !target.Sitemap:
				return false
			default:
				queue = append(queue, page{target, &known.Result})
			}
		}
	}
	return true
}

// isAccountedFor reports whether a list still leads to a page, or the page itself has said that it is dead.
func (f *Frontier) isAccountedFor(key journal.Key) bool {
	t := f.Task(key)
	return t != nil && (t.Via == "" || t.paging.isDeadEnd)
}
