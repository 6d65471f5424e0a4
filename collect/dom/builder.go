package dom

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// deepest is the nesting past which the library takes over.
const deepest = 500

// builder is the shortcut of Parser.Parse. Each method reports false as soon as
// the page needs more of the standard than it knows, and the tree is dropped.
type builder struct {
	*Parser
	scanner
	open []openElement // from the body down
	// standards means that the page is not in quirks mode.
	standards bool
	// commentsTo is where comments go after </body> or </html>.
	commentsTo *html.Node
	merges     int
}

type openElement struct {
	*html.Node
	role role
}

// sentinel is added to a piece of a page before the library parses it. If it
// comes out as the last element, the piece ended where we took it to.
const sentinel = "<thresh-end>"

func isSentinel(n *html.Node) bool {
	return n != nil && n.Type == html.ElementNode && n.Data == "thresh-end"
}

func (p *Parser) parsePlain(source string) *html.Node {
	if strings.IndexByte(source, '\r') >= 0 {
		source = strings.ReplaceAll(strings.ReplaceAll(source, "\r\n", "\n"), "\r", "\n")
	}
	b := builder{Parser: p, scanner: scanner{source: source, at: strings.Index(source, "<body")}}
	if b.at < 0 || strings.IndexByte(source, 0) >= 0 {
		return nil
	}
	p.nodes, p.attributes = p.nodes[:0], p.attributes[:0]
	b.markup()
	// Only if that was the real <body>, and not text in a comment or script, does the space land within it.
	root, err := Parse(source[:b.at] + " " + sentinel)
	if err != nil || root.LastChild.LastChild == nil {
		return nil
	}
	body := root.LastChild.LastChild
	space := body.FirstChild
	if space == nil || space.Type != html.TextNode || space.Data != " " || !isSentinel(space.NextSibling) {
		return nil
	}
	body.RemoveChild(space.NextSibling)
	body.RemoveChild(space)
	b.open = append(make([]openElement, 0, 32), openElement{body, special | boundary})
	b.standards = len(source) > 15 && strings.EqualFold(source[:15], "<!doctype html>")
	for b.at < len(source) {
		if !b.addText(b.text()) || b.at < len(source) && !b.addMarkup() {
			return nil
		}
	}
	return root
}

func (b *builder) top() openElement { return b.open[len(b.open)-1] }

func (b *builder) addText(text string) bool {
	const mostMerges = 1000 // each copies the text so far
	if text == "" {
		return true
	}
	top := b.top()
	if top.role&grid != 0 || b.commentsTo != nil {
		if blank := strings.Trim(text, " \n\t\f\r") == ""; !blank && top.role&grid != 0 {
			return false
		} else if !blank {
			b.commentsTo = nil
		}
	}
	if top.DataAtom == atom.Pre && top.FirstChild == nil || top.DataAtom == atom.Textarea {
		if text = strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n"); text == "" {
			return true
		}
	}
	if last := top.LastChild; last != nil && last.Type == html.TextNode {
		last.Data += text
		b.merges++
	} else {
		top.AppendChild(b.newNode(html.TextNode, text))
	}
	return b.merges < mostMerges
}

func (b *builder) addMarkup() bool {
	start := b.at
	b.markup()
	switch b.token.Type {
	case html.CommentToken:
		parent := b.top().Node
		if b.commentsTo != nil {
			parent = b.commentsTo
		}
		parent.AppendChild(b.newNode(html.CommentNode, b.token.Data))
		return true
	case html.StartTagToken, html.SelfClosingTagToken:
		b.commentsTo = nil
		return b.start(start)
	case html.EndTagToken:
		return b.end()
	default:
		return false
	}
}

func (b *builder) push(name string, kind atom.Atom, r role, attributes []html.Attribute) {
	element := b.newNode(html.ElementNode, name)
	element.DataAtom, element.Attr = kind, b.keep(attributes)
	b.top().AppendChild(element)
	if r&void == 0 {
		b.open = append(b.open, openElement{element, r})
	}
}

// find returns the depth of the nearest open element that is wanted, or 0 if one that stops the search comes first.
func (b *builder) find(wanted func(openElement) bool, stop role) int {
	for depth := len(b.open) - 1; depth > 0; depth-- {
		if wanted(b.open[depth]) {
			return depth
		}
		if b.open[depth].role&stop != 0 {
			break
		}
	}
	return 0
}

func is(kind atom.Atom) func(openElement) bool {
	return func(e openElement) bool { return e.DataAtom == kind }
}

// closeTo closes the element at depth, if that is not 0, and all within it.
func (b *builder) closeTo(depth int) bool {
	if depth == 0 {
		return true
	}
	closed := b.open[depth:]
	b.open = b.open[:depth]
	return !slices.ContainsFunc(closed, func(e openElement) bool { return e.role&sticky != 0 })
}

func (b *builder) start(from int) bool {
	t := &b.token
	r := roles[t.DataAtom]
	cannotNest := t.DataAtom == atom.A || t.DataAtom == atom.Form || t.DataAtom == atom.Button
	switch isPart := r&tablePart != 0 && t.DataAtom != atom.Table; {
	case r&rare != 0 || len(b.open) > deepest || isPart && !b.placeInTable() || !isPart && b.top().role&grid != 0:
		return false
	case r&island != 0:
		return b.addIsland(from)
	case cannotNest && b.find(is(t.DataAtom), 0) > 0:
		return false
	case (t.DataAtom == atom.Li || t.DataAtom == atom.Dd || t.DataAtom == atom.Dt) && !b.closeListItem():
		return false
	}
	if r&closesP != 0 {
		paragraph := b.find(is(atom.P), boundary)
		quirkyTable := paragraph > 0 && t.DataAtom == atom.Table && !b.standards
		if quirkyTable || !b.closeTo(paragraph) || r&b.top().role&heading != 0 {
			return false
		}
	}
	if r&sticky != 0 && t.DataAtom != atom.Form && len(t.Attr) > 1 {
		// The library leaves them sorted.
		slices.SortFunc(t.Attr, func(a, b html.Attribute) int { return strings.Compare(a.Key, b.Key) })
	}
	b.push(t.Data, t.DataAtom, r, t.Attr)
	if r&rawText == 0 {
		return true
	}
	text, ok := b.through(t.Data)
	if t.DataAtom == atom.Title || t.DataAtom == atom.Textarea {
		text = unescape(text)
	}
	// Within a script, <!-- changes what ends it.
	endUnsure := t.DataAtom == atom.Script && strings.Contains(text, "<!--")
	return ok && !endUnsure && b.addText(text) && b.closeTo(len(b.open)-1)
}

func (b *builder) closeListItem() bool {
	for depth := len(b.open) - 1; depth > 0; depth-- {
		switch e := b.open[depth]; e.DataAtom {
		case atom.Li, atom.Dd, atom.Dt:
			return (e.DataAtom == atom.Li) != (b.token.DataAtom == atom.Li) || b.closeTo(depth)
		case atom.Address, atom.Div, atom.P:
		default:
			if e.role&special != 0 {
				return true
			}
		}
	}
	return true
}

// placeInTable closes and opens what it takes for a part of a table to go where it belongs.
func (b *builder) placeInTable() bool {
	table := b.find(is(atom.Table), 0)
	if table == 0 {
		return false
	}
	inside := b.open[table+1:]
	hasSection := len(inside) > 0 && inside[0].role&grid != 0 && inside[0].DataAtom != atom.Colgroup
	parent := table
	switch b.token.DataAtom {
	case atom.Col:
		return b.top().DataAtom == atom.Colgroup
	case atom.Td, atom.Th:
		if parent += 2; !hasSection || len(inside) < 2 {
			return false
		}
	case atom.Tr:
		if parent++; len(inside) == 0 {
			b.push("tbody", atom.Tbody, roles[atom.Tbody], nil)
		} else if !hasSection {
			return false
		}
	}
	return b.closeTo(parent + 1)
}

func (b *builder) end() bool {
	t := &b.token
	if top := b.top(); top.Data == t.Data && len(b.open) > 1 {
		b.open, b.commentsTo = b.open[:len(b.open)-1], nil
		return true
	}
	if t.DataAtom == atom.Body || t.DataAtom == atom.Html {
		b.commentsTo = b.open[0].Parent
		if t.DataAtom == atom.Html {
			b.commentsTo = b.commentsTo.Parent
		}
		return b.find(is(atom.Table), 0) == 0
	}
	b.commentsTo = nil
	r := roles[t.DataAtom]
	depth := b.find(func(e openElement) bool { return e.Data == t.Data }, 0)
	if depth == 0 {
		// A stray end tag is ignored, with a few exceptions.
		exception := r&(heading|rare|tablePart) != 0 || t.DataAtom == atom.P || t.DataAtom == atom.Br
		return !exception && b.top().role&grid == 0
	}
	return r&special != 0 && !slices.ContainsFunc(b.open[depth+1:], func(e openElement) bool {
		if r&tablePart != 0 {
			return e.DataAtom == atom.Table
		}
		isList := e.DataAtom == atom.Ul || e.DataAtom == atom.Ol
		return e.role&(boundary|r&heading) != 0 || t.DataAtom == atom.Li && isList
	}) && b.closeTo(depth)
}

var tagName = regexp.MustCompile(`</?([a-zA-Z][^\s/>]*)`)

// addIsland has the library parse an element by itself, if nothing in it could reach outside.
func (b *builder) addIsland(from int) bool {
	name := b.token.Data
	inside, ok := b.through(name)
	if !ok {
		return false
	}
	for _, match := range tagName.FindAllStringSubmatch(inside, -1) {
		inner := strings.ToLower(match[1])
		harmless := inner == "option" || inner == "optgroup" || inner == "title" || inner == "style"
		sameName := func(e openElement) bool { return e.Data == inner }
		if !harmless && roles[atom.Lookup([]byte(inner))] != 0 || b.find(sameName, 0) > 0 {
			return false
		}
	}
	parent := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	nodes, err := html.ParseFragment(strings.NewReader(b.source[from:b.at]+sentinel), parent)
	if err != nil || len(nodes) != 2 || !isSentinel(nodes[1]) {
		return false
	}
	room := deepest - len(b.open)
	if strings.Count(inside, "<") > room && depthOf(nodes[0]) > room {
		return false
	}
	b.top().AppendChild(nodes[0])
	return true
}

func depthOf(n *html.Node) (depth int) {
	for child := range n.ChildNodes() {
		depth = max(depth, depthOf(child))
	}
	return depth + 1
}
