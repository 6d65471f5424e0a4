package content

import (
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
)

// A search for the headline reads dropped parts too, since a page's header may hold it.
type search struct {
	claimed claims
	// left is the prose that is still to come, of the page's total.
	left, total int
	best        *part
	most        float64
}

// findHeadline returns the element that is likeliest to be the page's own heading, or nil.
func findHeadline(page *part, claimed claims) *part {
	s := search{claimed: claimed, left: page.prose(), total: page.prose()}
	s.visit(page, false, false)
	return s.best
}

func (s *search) visit(p *part, inFurniture, inMain bool) {
	if couldBeHeadline(p) {
		if points := s.points(p, inFurniture, inMain); points > s.most {
			s.best, s.most = p, points
		}
	}
	if !inFurniture {
		s.left -= p.own.prose()
	}
	for child := p.first; child != nil; child = child.next {
		s.visit(child, inFurniture || child.dropped, inMain || p.own.mains > 0)
	}
}

func couldBeHeadline(p *part) bool {
	const mostNodes = 100
	if p.text == 0 || p.text > longestHeadline || p.end-p.start > mostNodes || p.parent == nil {
		return false
	}
	return level(p.node) > 0 || p.headings == 0 && isBlock(p) && kindOf(attr(p.node, "class"))&title != 0
}

// points weighs the signs of a headline. It has to repeat the page's title, or to be an h1.
func (s *search) points(p *part, inFurniture, inMain bool) float64 {
	points := 0.0
	if likeness := s.claimed.likeness(dom.Text(p.node)); likeness > 1.0/3 {
		points += 6 + 2*likeness
	}
	if p.is(atom.H1) {
		points += 5
	}
	if logo := inFurniture && p.mostlyLinks(); points == 0 || logo {
		return 0
	}
	if level(p.node) == 0 {
		points -= 4
	}
	if !inFurniture {
		points += 2
	}
	if inMain {
		points++
	}
	if !p.mostlyLinks() {
		points++
	}
	if s.left < s.total/5 {
		points -= 5
	}
	return points
}

// headingBefore returns the last heading before the picked text, for a page with no better sign of its headline.
func headingBefore(scope *part) *part {
	var heading *part
	reached := false
	scope.walk(func(p *part) bool {
		reached = reached || p.own.picked > 0
		if !reached && p.own.headings > 0 && p.text > 0 {
			heading = p
		}
		return !reached
	})
	return heading
}
