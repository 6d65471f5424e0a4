package collect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"thresh/collect/frontier"
	"thresh/collect/journal"
	"thresh/collect/judge"
	"thresh/pipeline/jsonl"
)

const (
	// A page type is fetched both ways until firstSamples pages agree, and then once in sampleEvery.
	firstSamples = 3
	sampleEvery  = 20
)

// sampler decides, for one page type under render: auto, whether HTTP will do.
type sampler struct {
	agreed, sinceSample int
	// differs is final: the type needs the browser.
	differs bool
	// shapes are the kinds of page that a browser has vouched for.
	shapes map[string]bool
	// unchecked are the pages that were taken on trust.
	unchecked []*frontier.Task
	// overHTTP holds what HTTP gave, until the browser has had its turn.
	overHTTP map[*frontier.Task]*journal.Visit
}

type samplers map[*pageType]*sampler

func (all samplers) of(kind *pageType) *sampler {
	if all[kind] == nil {
		all[kind] = &sampler{shapes: map[string]bool{}, overHTTP: map[*frontier.Task]*journal.Visit{}}
	}
	return all[kind]
}

func (all samplers) methodFor(t *frontier.Task, kind *pageType) method {
	switch {
	case t.Sitemap || kind.render == byHTTP:
		return viaHTTP
	case kind.render == byAuto && !all.of(kind).differs && all.of(kind).overHTTP[t] == nil:
		return viaHTTP
	}
	return viaBrowser
}

// shapeOf says which fields, links and scripts a page has, but not their values.
func shapeOf(v *journal.Visit) string {
	parts := map[string]bool{string(v.Outcome): true, fmt.Sprint("scripts ", v.Scripts): true}
	for _, item := range v.Items {
		jsonl.View(item).ForEach(func(name, value gjson.Result) bool {
			if !jsonl.Blank(value) {
				parts["field "+name.Str] = true
			}
			return true
		})
	}
	for _, link := range v.Links {
		parts["link "+link.Type] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(parts)), ",")
}

func sameContent(a, b *journal.Visit) bool {
	return a.Outcome == b.Outcome && maps.Equal(judge.KeysOf(&a.Result), judge.KeysOf(&b.Result))
}

// trusts reports whether a page that came over HTTP can stand without a browser's second opinion.
func (s *sampler) trusts(v *journal.Visit) bool {
	s.sinceSample++
	if s.differs || s.agreed < firstSamples || s.sinceSample >= sampleEvery || !s.shapes[shapeOf(v)] {
		s.sinceSample = 0
		return false
	}
	return true
}

// takeOnTrust notes an unchecked page, and reports whether it must go to the browser after all.
func (s *sampler) takeOnTrust(t *frontier.Task) (redo bool) {
	s.unchecked = append(s.unchecked, t)
	return s.differs
}

// compare learns from a page fetched both ways. If they differ, it returns the pages that must be fetched again.
func (s *sampler) compare(overHTTP, rendered *journal.Visit) (redo []*frontier.Task) {
	switch {
	case rendered.Outcome == journal.Failed:
	case !sameContent(overHTTP, rendered):
		s.differs = true
		redo, s.unchecked = s.unchecked, nil
	case !rendered.IsEmpty(): // an empty page vouches for no other
		s.shapes[shapeOf(overHTTP)] = true
		s.agreed++
	}
	return redo
}

// lastWord returns a page to check before the crawl ends, if any was trusted since the last sample.
func (s *sampler) lastWord() *frontier.Task {
	last := len(s.unchecked) - 1
	if s.sinceSample == 0 || last < 0 || s.differs {
		return nil
	}
	t := s.unchecked[last]
	s.sinceSample = 0
	s.unchecked = s.unchecked[:last]
	return t
}

// weighSample reports whether an attempt under render: auto is the last word on its page.
func (c *crawl) weighSample(a *attempt) bool {
	s, t := c.samplers.of(a.kind), a.task
	if a.method == viaHTTP {
		a.visit.Unchecked = s.trusts(a.visit)
		if !a.visit.Unchecked {
			s.overHTTP[t] = a.visit
		}
		return a.visit.Unchecked
	}
	if overHTTP := s.overHTTP[t]; overHTTP != nil && !s.differs {
		for _, again := range s.compare(overHTTP, a.visit) {
			c.hosts.Add(again)
		}
		if s.differs {
			c.options.Reporter.Say("pages of type %s need the browser: %s differs over HTTP", t.Type.Name, t.URL)
		}
	}
	delete(s.overHTTP, t)
	return true
}

// sampleLastPages queues a last check for each type that is on HTTP, and reports whether there was any.
func (c *crawl) sampleLastPages() (queued bool) {
	for _, s := range c.samplers {
		if t := s.lastWord(); t != nil {
			s.overHTTP[t] = c.read(t)
			c.hosts.Add(t)
			queued = true
		}
	}
	return queued
}
