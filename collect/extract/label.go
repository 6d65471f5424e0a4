package extract

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/unicode/norm"

	"thresh/collect/dom"
)

const longestLabel = 200

// findLabelled visits the cells beside a label or, if there are none, what follows it in running text.
func findLabelled(root *html.Node, labels []string, visit visitor) {
	anyCell := false
	descend(root, func(n *html.Node) bool {
		cell := cellBeside(n, labels)
		anyCell = anyCell || cell != nil
		return cell == nil || visit(match{node: cell})
	})
	if !anyCell {
		findInline(root, root, labels, visit)
	}
}

func labelKey(text string) string {
	return strings.ToLower(strings.TrimRight(strings.ReplaceAll(norm.NFKC.String(text), " ", ""), ":"))
}

func nextElement(n *html.Node) *html.Node {
	for next := n.NextSibling; next != nil; next = next.NextSibling {
		if next.Type == html.ElementNode {
			return next
		}
	}
	return nil
}

// cellBeside returns the cell that n heads, if n is a heading cell with one of the labels.
func cellBeside(n *html.Node, labels []string) *html.Node {
	if n.DataAtom != atom.Th && n.DataAtom != atom.Dt && n.DataAtom != atom.Td {
		return nil
	}
	text := labelKey(dom.TextUpTo(n, longestLabel))
	for _, label := range labels {
		if text != label {
			continue
		}
		cell := nextElement(n)
		for n.DataAtom == atom.Dt && cell != nil && cell.DataAtom == atom.Dt { // terms may share a definition
			cell = nextElement(cell)
		}
		if cell != nil && (cell.DataAtom == atom.Td || cell.DataAtom == atom.Dd) {
			return cell
		}
	}
	return nil
}

// controls offer choices, so their text is neither a label nor a value.
var controls = []atom.Atom{atom.Nav, atom.Button, atom.Select}

// findInline returns false once the search has ended.
func findInline(parent, root *html.Node, labels []string, visit visitor) bool {
	for n := range parent.ChildNodes() {
		switch {
		case n.Type == html.TextNode:
			if value := valueAfter(n, root, labels); value != nil && !visit(match{node: value}) {
				return false
			}
		case !dom.Hidden(n) && !slices.Contains(controls, n.DataAtom) && !findInline(n, root, labels, visit):
			return false
		}
	}
	return true
}

// cutLabel parts a text at its first colon, unless that is within an address or a time.
func cutLabel(text string) (label, rest string, hasColon bool) {
	at := strings.IndexAny(text, ":：")
	if at < 0 || strings.HasPrefix(text[at:], "://") {
		return text, "", false
	}
	_, size := utf8.DecodeRuneInString(text[at:])
	return text[:at], text[at+size:], true
}

// valueAfter returns what a text labels, as an element, or nil.
func valueAfter(text, root *html.Node, labels []string) *html.Node {
	written, rest, _ := cutLabel(strings.TrimSpace(text.Data))
	if len(written) > longestLabel || written == "" || !slices.Contains(labels, labelKey(dom.Fold(written))) {
		return nil
	}
	if strings.TrimSpace(rest) != "" {
		_, rest, _ = cutLabel(text.Data)
		return restOfLine(text, rest)
	}
	// The label is the largest element that has nothing else.
	label, key := text, labelKey(dom.Fold(written))
	for label.Parent != root && labelKey(dom.TextUpTo(label.Parent, longestLabel)) == key {
		label = label.Parent
	}
	hasColon := strings.ContainsAny(dom.TextUpTo(label, longestLabel), ":：") || startsWithColon(label.NextSibling)
	if isCell(label) || !hasColon && !isMarkedAsLabel(text, label) {
		return nil
	}
	if value := restOfLine(label, ""); value != nil {
		return value
	}
	return blockAfter(label)
}

func isCell(n *html.Node) bool {
	return n.DataAtom == atom.Th || n.DataAtom == atom.Td || n.DataAtom == atom.Dt
}

func startsWithColon(n *html.Node) bool {
	if n == nil {
		return false
	}
	before, _, hasColon := cutLabel(dom.TextUpTo(n, longestLabel))
	return hasColon && before == ""
}

var labelClass = regexp.MustCompile(`(?i)label|key|name|title|term|head|caption`)

// isMarkedAsLabel is for a label without a colon. It must begin its line and be stressed, or be one of a pair.
func isMarkedAsLabel(text, label *html.Node) bool {
	if previous := sibling(label, -1); previous != nil && !endsLine(previous) && !endsLine(label) {
		return false
	}
	marked := false
	for n := text; n != label.Parent; n = n.Parent {
		class, _ := dom.Attr(n, "class")
		if n.DataAtom == atom.A {
			return false
		}
		marked = marked || isStressed(n) || labelClass.MatchString(class)
	}
	value := sibling(label, +1)
	isPair := sibling(label, -1) == nil && value != nil && sibling(value, +1) == nil && value.DataAtom != atom.Li
	return marked || isPair && label != text
}

func isStressed(n *html.Node) bool {
	return n.DataAtom == atom.B || n.DataAtom == atom.Strong || n.DataAtom == atom.Label || isHeading(n)
}

// sibling returns the nearest one before or after a node that shows anything.
func sibling(n *html.Node, direction int) *html.Node {
	for {
		if direction < 0 {
			n = n.PrevSibling
		} else {
			n = n.NextSibling
		}
		if n == nil || !dom.Hidden(n) && (endsLine(n) || dom.TextUpTo(n, 1) != "") {
			return n
		}
	}
}

func endsLine(n *html.Node) bool { return n.Type == html.ElementNode && dom.StandsApart(n) }

// isNextLabel reports whether a node labels something else.
func isNextLabel(n, label *html.Node) bool {
	text := dom.TextUpTo(n, longestLabel)
	if strings.HasSuffix(text, ":") || strings.HasSuffix(text, "：") {
		return len(text) > len("：")
	}
	return n.Type == html.ElementNode && text != "" &&
		(startsWithColon(n.NextSibling) || isStressed(n) && n.DataAtom == label.DataAtom && sibling(label, +1) != n)
}

// restOfLine gathers a first text and the siblings after a label, up to the line's end or the next label.
func restOfLine(label *html.Node, first string) *html.Node {
	line := &html.Node{Type: html.ElementNode, DataAtom: atom.Span, Data: "span", Parent: label.Parent}
	line.AppendChild(&html.Node{Type: html.TextNode, Data: first})
	var only *html.Node
	for n := label.NextSibling; n != nil && !endsLine(label); n = n.NextSibling {
		if endsLine(n) || isNextLabel(n, label) {
			break
		}
		part := dom.Clone(n, func(*html.Node) bool { return true })
		if line.FirstChild == line.LastChild && first == "" && startsWithColon(n) && n.Type == html.TextNode {
			_, part.Data, _ = cutLabel(n.Data)
		}
		line.AppendChild(part)
		if n.Type == html.ElementNode {
			only = n
		}
	}
	// A bar or a dot may part it from the next label.
	if last := line.LastChild; last.Type == html.TextNode {
		last.Data = strings.TrimRight(last.Data, " \t\r\n\u00a0|·•;,/")
	}
	switch text := dom.Text(line); {
	case only != nil && dom.Text(only) == text && text != "":
		return only // so that attr can read it
	case text == "":
		return nil
	}
	return line
}

// blockAfter returns the value of a label that has its line to itself.
func blockAfter(label *html.Node) *html.Node {
	next := sibling(label, +1)
	if next != nil && next.DataAtom == atom.Br {
		if after := sibling(next, +1); after == nil || isNextLabel(after, label) || hasOwnLabel(after) {
			return nil
		}
		return restOfLine(&html.Node{Parent: label.Parent, NextSibling: next.NextSibling}, "")
	}
	if next == nil || label.DataAtom == atom.Li || slices.Contains(controls, next.DataAtom) {
		return nil
	}
	if isNextLabel(next, label) || hasOwnLabel(next) || isHeading(next) {
		return nil
	}
	if !endsLine(next) {
		return restOfLine(&html.Node{Parent: label.Parent, NextSibling: next}, "")
	}
	return next
}

var ownLabel = regexp.MustCompile(`^\pL[\pL .-]{0,30}(?:: |：)`)

// hasOwnLabel reports whether a node is the next line of a list, after a label whose value is missing.
func hasOwnLabel(n *html.Node) bool { return ownLabel.MatchString(dom.TextUpTo(n, longestLabel)) }
