package collect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"thresh/pipeline"
	"thresh/pipeline/jsonl"
)

// night is what a finished crawl found, and what it could not have seen.
type night struct {
	// spool holds the items' lines up to their _meta.
	spool *jsonl.Appender
	items []nightItem
	byID  map[xxh3.Uint128]int
	fills fills
	// lacking counts the items left out for want of each field, and conflicts those whose id another had.
	lacking   map[string]int
	conflicts int

	// held are the items of failed pages, by id and by their page's address.
	held      map[xxh3.Uint128]doubt
	heldPages map[string]doubt
	// dead pages, and those that were read, are certain whatever else went unseen.
	certain map[string]bool
	// partial is why other pages' absence proves nothing, if it does not.
	partial doubt
}

// doubt is why an item that a crawl did not see may still be there.
type doubt int

const (
	noDoubt doubt = iota
	// hollow: a page came, but empty. That keeps its items, and counts against the night's health.
	hollow
	// unseen: a page did not come, or was not asked for.
	unseen
)

type nightItem struct {
	span jsonl.Span
	hash uint64
	// row means that it is one of several on its page, and may move between pages without changing.
	row       bool
	published bool
}

// gather walks the finished crawl from its seeds. Pages finish in any order;
// this order is the site's own, so the same site always gives the same items.
func (c *crawl) gather(spool *jsonl.Appender) (*night, error) {
	n := &night{
		spool: spool, byID: map[xxh3.Uint128]int{}, lacking: map[string]int{},
		held: map[xxh3.Uint128]doubt{}, heldPages: map[string]doubt{}, certain: map[string]bool{},
	}
	type stop struct {
		task *task
		card []byte
	}
	var queue []stop
	queued := make(map[*task]int, len(c.tasks))
	reach := func(t *task, card []byte) {
		if t == nil || t.line.Length == 0 {
			return
		}
		if at, known := queued[t]; !known {
			queued[t], queue = len(queue), append(queue, stop{t, card})
		} else if queue[at].card == nil {
			queue[at].card = card
		}
	}
	for _, s := range c.plan.seeds {
		reach(c.tasks[s.url], nil)
	}
	c.summary.Pages = 0
	for i := 0; i < len(queue); i++ {
		t := queue[i].task
		v, err := c.worker.tonight.read(t.line)
		if err != nil {
			return nil, err
		}
		for _, link := range v.Links {
			page, _, _ := strings.Cut(link.URL, "#")
			next := cmp.Or(c.tasks[link.URL], c.tasks[page], c.arrived[link.URL])
			if next != nil && next.kind.name == link.Type {
				reach(next, link.Card)
			} else {
				reach(next, nil)
			}
		}
		c.tally(v)
		if err := n.add(t.kind, v, queue[i].card, c.summary); err != nil {
			return nil, err
		}
		// A list that is suddenly empty may be a site in trouble, so its items get one more night.
		// The last page of a range, though, comes and goes with the number of items.
		if v.Emptied && !c.options.Accept && (t.vital || t.depth > 0) {
			n.partial = max(n.partial, hollow)
			c.options.Reporter.Say("%s lists nothing, but did last time; "+
				"what it listed is not marked gone unless that lasts", t.url)
		}
		if v.Outcome == disallowed {
			n.missed(t.url, c.worker.last.recall(t.url))
		}
	}
	for address := range c.tooDeep {
		n.missed(address, c.worker.last.recall(address))
	}
	if c.cut || len(c.unanswered) > 0 {
		n.partial = unseen
	}
	c.summary.Items, c.summary.Fields, c.summary.Partial = len(n.items), n.fills.list, n.partial != noDoubt
	return n, nil
}

func (c *crawl) tally(v *visit) {
	s := c.summary
	switch s.Pages++; v.Outcome {
	case dead:
		s.DeadLinks++
	case skipped:
		s.Skipped++
	case disallowed:
		s.Disallowed++
	default:
		if v.Blank > 0 && (len(v.Items) == 0 || v.Outcome == failed) {
			s.EmptyPages++
		}
	}
}

// missed notes a page that was not asked for. If the last crawl had it, what lay behind it is unseen.
func (n *night) missed(address string, earlier *visit) {
	n.heldPages[address] = unseen
	if earlier != nil && (earlier.Outcome == fetched || earlier.Outcome == failed) {
		n.partial = unseen
	}
}

func (n *night) add(kind *pageType, v *visit, card []byte, summary *pipeline.CollectSummary) error {
	for _, name := range v.Lacking {
		n.lacking[name]++
		summary.Dropped++
	}
	if v.Outcome == failed {
		n.hold(kind, v, card)
		return nil
	}
	if v.Truncated {
		n.partial = unseen
	}
	if single := kind.Each == nil && !v.Sitemap; single && v.Outcome == fetched && len(v.Items) == 0 {
		n.heldPages[v.address()] = hollow
	} else if single && v.Outcome != disallowed {
		n.certain[v.address()] = true
	}
	var line []byte
	for _, own := range v.Items {
		fields := withCard(own, card)
		id := kind.idOf(fields, v.address())
		if id == "" {
			n.lacking[strings.Join(kind.ID, " and ")]++
			summary.Dropped++
			n.heldPages[v.address()] = hollow
			continue
		}
		key, item := jsonl.HashID(gjson.Parse(id)), nightItem{hash: xxh3.HashString(fields.Raw), row: kind.Each != nil}
		if first, repeated := n.byID[key]; repeated {
			if summary.Duplicates++; n.items[first].hash != item.hash {
				n.conflicts++
			}
			continue
		}
		var err error
		line = appendItem(line[:0], id, v.address(), fields)
		if item.span, err = n.spool.Append(line); err != nil {
			return err
		}
		n.byID[key], n.items = len(n.items), append(n.items, item)
		n.fills.count(fields)
	}
	for _, misfit := range v.Misfits {
		fill := n.fills.of(misfit.Field)
		fill.Misfits, fill.Example = fill.Misfits+1, cmp.Or(fill.Example, misfit.Text)
	}
	return nil
}

// hold protects what a failed page had, and what may lie behind it. Items
// slide between a list's pages, so that is any item that was not seen.
func (n *night) hold(kind *pageType, v *visit, card []byte) {
	why := unseen
	if v.failedFor(reasonEmpty, reasonMaintenance) {
		why = hollow
	}
	n.heldPages[v.URL], n.heldPages[v.address()] = why, why
	for _, own := range v.Items {
		n.held[jsonl.HashID(gjson.Parse(kind.idOf(withCard(own, card), v.address())))] = why
	}
	if v.Sitemap || kind.Each != nil || kind.Follow != nil && len(v.Links) == 0 {
		n.partial = max(n.partial, why)
	}
}

// doubtAbout returns why an earlier item that is not among tonight's may still exist.
func (n *night) doubtAbout(id xxh3.Uint128, address string) doubt {
	if why := max(n.held[id], n.heldPages[address]); why != noDoubt || n.certain[address] {
		return why
	}
	return n.partial
}

// fills counts how often each field has a value.
type fills struct{ list []pipeline.FieldFill }

func (f *fills) find(name string) int {
	return slices.IndexFunc(f.list, func(fill pipeline.FieldFill) bool { return fill.Name == name })
}

func (f *fills) of(name string) *pipeline.FieldFill {
	at := f.find(name)
	if at < 0 {
		at, f.list = len(f.list), append(f.list, pipeline.FieldFill{Name: strings.Clone(name)})
	}
	return &f.list[at]
}

func (f *fills) count(item gjson.Result) {
	eachField(item, func(name string, value gjson.Result) {
		fill := f.of(name)
		if fill.Of++; !jsonl.Blank(value) {
			fill.Filled++
		}
	})
}
