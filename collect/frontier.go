package collect

import (
	"strings"

	"github.com/zeebo/xxh3"

	"thresh/collect/extract"
	"thresh/collect/urls"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/pace"
)

// task is one URL of a crawl.
type task struct {
	url     string
	kind    *pageType
	sitemap bool
	// vital means that the job itself names it, so that it cannot be skipped as a dead link could.
	vital bool
	depth int
	hint  string
	// barren grows along a run of pages that bring nothing new.
	barren int

	backoff pace.Backoff
	// lapses and losses count the tries that a lapsed login and a lost browser have cost it.
	lapses, losses int
	// overHTTP is what HTTP gave under render: auto, kept until the browser has had its turn.
	overHTTP *visit

	// line is its visit in tonight's journal; empty until it has one.
	line jsonl.Span
	// followed means that its links have been added; with pagingEnded, all but those to its own type.
	followed, pagingEnded bool
}

// frontier decides which URLs belong to a crawl, each once.
type frontier struct {
	plan  *Plan
	tasks map[string]*task
	// arrived holds the addresses that redirects have led to, with the task that they led from.
	arrived map[string]*task
	// room is how many more pages the limit allows; negative if there is none.
	room int
	// cut means that the limit kept a page out, and tooDeep lists those that the depth did.
	cut     bool
	tooDeep map[string]bool
	skipped map[string]bool

	// items and contents hold the hashes of what has been seen, to tell when paging goes nowhere.
	items, contents map[uint64]bool

	// admit queues a new task; revisit follows a finished one's links again.
	admit, revisit func(*task)
}

func newFrontier(plan *Plan, limit int) *frontier {
	f := &frontier{
		plan:     plan,
		room:     -1,
		tasks:    map[string]*task{},
		arrived:  map[string]*task{},
		tooDeep:  map[string]bool{},
		skipped:  map[string]bool{},
		items:    map[uint64]bool{},
		contents: map[uint64]bool{},
	}
	for _, most := range []int{plan.config.MaxPages, limit} {
		if most > 0 && (f.room < 0 || most < f.room) {
			f.room = most
		}
	}
	return f
}

func (f *frontier) seed() {
	for _, s := range f.plan.seeds {
		f.add(&task{url: s.url, kind: s.kind, sitemap: s.sitemap, vital: !s.guessed})
	}
}

// add reports whether the task's URL was new.
func (f *frontier) add(t *task) bool {
	deepest := f.plan.config.MaxDepth
	if known := f.tasks[t.url]; known != nil {
		// Pages finish in any order, so a shorter way to one may turn up late.
		if t.depth < known.depth && deepest != nil {
			if known.depth = t.depth; known.followed {
				f.revisit(known)
			}
		}
		return false
	}
	switch {
	case f.arrived[t.url] != nil:
		return false
	case deepest != nil && t.depth > *deepest:
		f.tooDeep[strings.Clone(t.url)] = true
		return true
	case t.sitemap:
	case f.room == 0:
		f.cut = true
		return true
	default:
		f.room--
	}
	t.url = strings.Clone(t.url) // it may lie within a whole page
	f.tasks[t.url] = t
	delete(f.tooDeep, t.url)
	f.admit(t)
	return true
}

// target returns the task that a link on parent's page asks for, or nil if the job does not follow it.
func (f *frontier) target(parent *task, link extract.Link) *task {
	t := &task{url: link.URL, kind: f.plan.typeNamed(link.Type), depth: parent.depth + 1, hint: hintOf(link)}
	if parent.sitemap {
		t.kind, t.depth, t.sitemap = parent.kind, parent.depth, link.Type == ""
		t.vital = t.sitemap
	}
	if t.kind == nil {
		return nil
	}
	if t.kind.render == byHTTP {
		t.url, _, _ = strings.Cut(t.url, "#") // only a browser has routes
	}
	if !f.plan.identity.Scope.Allows(t.url) || !t.sitemap && urls.IsFile(t.url) {
		if !f.skipped[t.url] {
			f.skipped[strings.Clone(t.url)] = true
		}
		return nil
	}
	if !t.sitemap && !f.plan.follows(t.url) {
		return nil
	}
	return t
}

// Paging ends when a run of pages has gathered this much barrenness. A page
// with nothing, or with exactly what another had, gathers it fast. One whose
// items were all seen elsewhere does so slowly, as lists often overlap.
const (
	mostBarren                      = 20
	emptyPage, branching, knownPage = 7, 4, 1
)

// follow adds a visit's links. Those to pages of its own type are its paging.
func (f *frontier) follow(parent *task, v *visit) {
	if v.Final != "" {
		f.arrived[v.Final] = parent
	}
	var paging []*task
	var content uint64
	fresh, branches := false, 0
	for _, link := range v.Links {
		switch t := f.target(parent, link); {
		case t == nil:
		case t.kind == parent.kind && !parent.sitemap:
			if paging = append(paging, t); f.tasks[t.url] == nil {
				branches++
			}
		default:
			content += xxh3.HashString(t.url)
			fresh = f.add(t) || fresh
		}
	}
	if !parent.followed && len(paging) > 0 {
		for i := 0; v.Outcome == fetched && i < len(v.Items); i++ {
			key := parent.kind.pagingKey(v.Items[i])
			content += key
			fresh, f.items[key] = fresh || !f.items[key], true
		}
		switch {
		case fresh:
			parent.barren = 0
		case branches > 1:
			parent.barren += branching
		case content == 0 || f.contents[content]:
			parent.barren += emptyPage
		default:
			parent.barren += knownPage
		}
		f.contents[content], parent.pagingEnded = true, parent.barren >= mostBarren
	}
	parent.followed = true
	for i := 0; !parent.pagingEnded && i < len(paging); i++ {
		paging[i].barren = parent.barren
		f.add(paging[i])
	}
}
