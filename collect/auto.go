package collect

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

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
	// shapes are the kinds of result that a browser has vouched for.
	shapes map[string]bool
	// unchecked are the pages that were taken on trust.
	unchecked []*task
}

// shapeOf says which fields and links a page has, but not what they are.
func shapeOf(v *visit) string {
	parts := map[string]bool{string(v.Outcome): true}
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

func sameContent(a, b *visit) bool {
	return a.Outcome == b.Outcome && maps.Equal(keysOf(a.Result), keysOf(b.Result))
}

// trusts reports whether a page that came over HTTP can stand without a browser's second opinion.
func (s *sampler) trusts(v *visit) bool {
	if s.sinceSample++; s.differs || s.agreed < firstSamples || s.sinceSample >= sampleEvery || !s.shapes[shapeOf(v)] {
		s.sinceSample = 0
		return false
	}
	return true
}

// compare learns from a page fetched both ways. If they differ, it returns the pages that must be fetched again.
func (s *sampler) compare(overHTTP, rendered *visit) (redo []*task) {
	switch {
	case rendered.Outcome == failed:
	case !sameContent(overHTTP, rendered):
		s.differs, redo, s.unchecked = true, s.unchecked, nil
	case len(rendered.Items)+len(rendered.Links) > 0: // an empty page vouches for no other
		if s.shapes == nil {
			s.shapes = map[string]bool{}
		}
		s.shapes[shapeOf(rendered)] = true
		s.agreed++
	}
	return redo
}

// lastWord returns a page to check before the crawl ends, if any was trusted since the last sample.
func (s *sampler) lastWord() *task {
	last := len(s.unchecked) - 1
	if s.sinceSample == 0 || last < 0 {
		return nil
	}
	t := s.unchecked[last]
	s.sinceSample, s.unchecked = 0, s.unchecked[:last]
	return t
}
