package content

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
)

// A part is a visible node, with totals for all that is left in it, so that no rule has to walk it again.
type part struct {
	node                *html.Node
	parent, first, next *part
	// start is the part's place in the page's order, and end that of its last descendant.
	start, end int
	dropped    bool
	// signed is true of a part that had an author or a date in it.
	signed bool
	own    size
	size
}

// A size counts text in bytes without spaces, which weighs a Japanese sentence about as much as an English one.
type size struct {
	text     int
	linked   int // text in links
	picked   int // text that Readability takes for the article
	code     int // text in code
	blocks   int // pre elements
	tables   int // tables of data, and lists of terms
	headings int
	titles   int // h1 elements
	teasers  int // headings that link to another page
	links    int
	images   int
	mains    int
}

func (s *size) add(other size) {
	s.text += other.text
	s.linked += other.linked
	s.picked += other.picked
	s.code += other.code
	s.blocks += other.blocks
	s.tables += other.tables
	s.headings += other.headings
	s.titles += other.titles
	s.teasers += other.teasers
	s.links += other.links
	s.images += other.images
	s.mains += other.mains
}

func (s *size) prose() int { return s.text - s.linked }

func (s *size) mostlyLinks() bool { return s.linked > s.prose() }

// setting is what a node's ancestors make of its text.
type setting struct{ link, heading bool }

// A tree holds the parts of a page, in order. It is reused, as allocating them was most of a manual's cost.
type tree struct{ parts []part }

var trees = sync.Pool{New: func() any { return new(tree) }}

// read returns the part for n, which is good until release.
func (t *tree) read(n *html.Node) *part {
	t.parts = slices.Grow(t.parts, countParts(n)) // so that no part moves
	return t.measure(n, setting{})
}

func countParts(n *html.Node) int {
	count := 1
	for child := n.FirstChild; child != nil && !isCode(n); child = child.NextSibling {
		count += countParts(child)
	}
	return count
}

func (t *tree) release() {
	clear(t.parts)
	t.parts = t.parts[:0]
	trees.Put(t)
}

func (t *tree) measure(n *html.Node, in setting) *part {
	place := len(t.parts)
	t.parts = t.parts[:place+1]
	p := &t.parts[place]
	p.node, p.start, p.end = n, place, place
	if n.Type == html.TextNode {
		p.own = sizeOfText(n.Data, in)
		p.size = p.own
		return p
	}
	switch {
	case n.DataAtom == atom.A:
		href := attr(n, "href")
		in.link = href != "" && (href[0] != '#' || !in.heading)
		p.own.links = 1
	case isCode(n):
		p.own = sizeOfCode(n, in)
		p.size = p.own
		return p
	case n.DataAtom == atom.Img:
		p.own.images = 1
	case level(n) > 0:
		in.heading = true
		p.own.headings = 1
	}
	if isMain(n) {
		p.own.mains = 1
	}
	if n.DataAtom == atom.H1 {
		p.own.titles = 1
	}
	link := &p.first
	for child := range n.ChildNodes() {
		if !dom.Hidden(child) {
			*link = t.measure(child, in)
			(*link).parent = p
			p.end = (*link).end
			p.add((*link).size)
			link = &(*link).next
		}
	}
	if level(n) > 0 && p.mostlyLinks() {
		p.own.teasers = 1
	}
	if n.DataAtom == atom.Dl || n.DataAtom == atom.Table && p.holdsData() {
		p.own.tables = 1
	}
	p.add(p.own)
	return p
}

func sizeOfText(text string, in setting) size {
	var s size
	for i := range len(text) {
		if text[i] > ' ' {
			s.text++
		}
	}
	if in.link {
		s.linked = s.text
	}
	return s
}

// isCode is true of the elements that stay or go whole, and so have no parts within them.
func isCode(n *html.Node) bool { return n.DataAtom == atom.Pre || n.DataAtom == atom.Code }

func inCode(n *html.Node) bool { return !dom.Hidden(n) && n.DataAtom != atom.Button }

func sizeOfCode(n *html.Node, in setting) size {
	var s size
	if n.Type == html.TextNode {
		s = sizeOfText(n.Data, in)
		s.code = s.text
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if inCode(child) {
			s.add(sizeOfCode(child, in))
		}
	}
	if n.DataAtom == atom.Pre {
		s.blocks = 1
	}
	return s
}

// holdsData tells a table of data, which has rows of several cells, from one that lays out a page.
func (p *part) holdsData() bool {
	rows := 0
	for group := range p.children() {
		for row := range group.children() {
			cells := 0
			for cell := range row.children() {
				if cell.is(atom.Td) || cell.is(atom.Th) {
					cells++
				}
			}
			if cells > 1 {
				rows++
			}
		}
	}
	return rows > 1 && p.titles == 0
}

// recount brings the totals up to date after parts were dropped or picked.
func (p *part) recount() {
	p.size = p.own
	for child := range p.children() {
		child.recount()
		p.add(child.size)
	}
}

// children yields those that have not been dropped.
func (p *part) children() iter.Seq[*part] {
	return func(yield func(*part) bool) {
		for child := p.first; child != nil; child = child.next {
			if !child.dropped && !yield(child) {
				return
			}
		}
	}
}

// walk visits what is left within p, in order, and enters the parts for which visit returns true.
func (p *part) walk(visit func(*part) bool) {
	for child := p.first; child != nil; child = child.next {
		if !child.dropped && visit(child) && !child.dropped {
			child.walk(visit)
		}
	}
}

// innermost descends from p for as long as a child element passes the test.
func (p *part) innermost(test func(*part) bool) *part {
	for child := range p.children() {
		if child.node.Type == html.ElementNode && test(child) {
			return child.innermost(test)
		}
	}
	return p
}

func (p *part) holds(other *part) bool {
	return p != nil && other != nil && p.start <= other.start && other.end <= p.end
}

func (p *part) hasBlocks() bool {
	for child := range p.children() {
		if isBlock(child) {
			return true
		}
	}
	return false
}

func (p *part) within(name atom.Atom) bool {
	return p != nil && (p.is(name) || p.parent.within(name))
}

func (p *part) is(name atom.Atom) bool { return p.node.DataAtom == name }

// copy builds the nodes of what is left.
func (p *part) copy() *html.Node {
	if isCode(p.node) {
		return dom.Clone(p.node, inCode)
	}
	n := dom.Clone(p.node, func(*html.Node) bool { return false })
	for child := range p.children() {
		n.AppendChild(child.copy())
	}
	return n
}

func attr(n *html.Node, name string) string {
	value, _ := dom.Attr(n, name)
	return strings.TrimSpace(value)
}

func isMain(n *html.Node) bool { return n.DataAtom == atom.Main || attr(n, "role") == "main" }

// level is a heading's rank, and 0 for any other node.
func level(n *html.Node) int {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(n.Data[1] - '0')
	}
	return 0
}
