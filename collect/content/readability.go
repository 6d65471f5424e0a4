package content

import (
	"strconv"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
)

// Readability reads a part again for each of its ancestors, so it is given no page beyond these.
const (
	mostParts = 20_000
	mostDepth = 60
	mostText  = 500_000
)

// pick marks the text that Readability takes for the article. Its own output is
// not used, as that lacks the headline and some tables and code.
func pick(scope *part) {
	var s sketch
	body := element(atom.Body)
	for child := range scope.children() {
		body.AppendChild(s.draw(child, 1))
	}
	if s.parts > mostParts || s.depth > mostDepth || scope.text > mostText {
		return
	}
	top := element(atom.Html)
	top.AppendChild(body)
	document := &html.Node{Type: html.DocumentNode}
	document.AppendChild(top)

	parser := readability.NewParser()
	parser.DisableJSONLD = true
	article, err := parser.ParseAndMutate(document, nil)
	if err != nil || article.Node == nil {
		return
	}
	for n := range article.Node.Descendants() {
		if i, err := strconv.Atoi(attr(n, mark)); err == nil {
			s.texts[i].own.picked = s.texts[i].text
		}
	}
	scope.recount()
}

// mark is the attribute by which a text node is known again after Readability has copied it.
const mark = "part"

// A sketch is a copy of a page with only what Readability judges by.
type sketch struct {
	texts        []*part
	parts, depth int
}

func (s *sketch) draw(p *part, depth int) *html.Node {
	s.parts++
	s.depth = max(s.depth, depth)
	if p.node.Type == html.TextNode {
		return s.text(p, p.node.Data)
	}
	n := &html.Node{Type: p.node.Type, DataAtom: p.node.DataAtom, Data: p.node.Data}
	if isCode(n) {
		n.AppendChild(s.text(p, dom.Text(p.node)))
	}
	for _, a := range p.node.Attr {
		switch a.Key {
		case "class", "id", "role", "href", "rel", "itemprop", "aria-hidden":
			n.Attr = append(n.Attr, a)
		}
	}
	for child := range p.children() {
		n.AppendChild(s.draw(child, depth+1))
	}
	return n
}

func (s *sketch) text(p *part, text string) *html.Node {
	marked := []html.Attribute{{Key: mark, Val: strconv.Itoa(len(s.texts))}}
	s.texts = append(s.texts, p)
	return &html.Node{Type: html.TextNode, Data: text, Attr: marked}
}

func element(name atom.Atom) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: name, Data: name.String()}
}
