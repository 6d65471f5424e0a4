package extract

import (
	"errors"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
)

// What the converter takes, in steps.
const (
	stepsPerConverted = 48
	stepsPerCell      = 24
)

var (
	errMarkdownWork = errors.New("the page takes too much work to write as Markdown: " +
		"its quotes, lists or matches are nested too deep, or its text is too fragmented")
	errTableWork = errors.New("the page takes too much work to write as Markdown: " +
		"a table has too many cells once its rows and spans are filled out")
)

// place is where a node stands, as far as that makes it dearer to convert.
type place struct {
	depth int64
	// rewrites counts the ancestors that each write their content out again, and indent is what they add to a line.
	rewrites, indent int64
	// oneLine means that line breaks will be dropped.
	oneLine bool
}

// estimate foresees the converter's work, which cannot be interrupted.
type estimate struct {
	steps int64
	// brackets counts the [ that the line has left open. The converter searches on from each.
	brackets int64
}

func conversionSteps(document *html.Node) int64 {
	var e estimate
	e.add(document, place{})
	return e.steps
}

func (e *estimate) add(n *html.Node, at place) {
	size, lines := bytesOf(n), int64(0)
	if n.Type == html.TextNode {
		lines = int64(strings.Count(n.Data, "\n"))
	} else if breaksLine(n) {
		lines = 2
		if !at.oneLine {
			e.brackets = 0
		}
	}
	e.steps += stepsPerConverted + at.depth + size + at.rewrites*(size+lines*at.indent/2)/2
	e.addBrackets(n, size)

	inside := at.within(n)
	var joined int64 // the converter joins texts one at a time, copying all so far
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		e.add(child, inside)
		switch child.DataAtom {
		case atom.Input, atom.Textarea, atom.Link, atom.Meta: // these it removes first
		default:
			if child.Type != html.TextNode {
				joined = 0
				continue
			}
			e.steps += joined / 64
			joined += int64(len(child.Data))
		}
	}
}

func (e *estimate) addBrackets(n *html.Node, size int64) {
	const bytesPerStep = 16
	if n.Type != html.TextNode {
		e.steps += e.brackets * size / bytesPerStep
		return
	}
	var searched int64
	for i := range len(n.Data) {
		searched += e.brackets
		switch n.Data[i] {
		case '[':
			e.brackets++
		case ']':
			e.brackets = 0
		}
	}
	e.steps += searched / bytesPerStep
}

func breaksLine(n *html.Node) bool {
	switch n.DataAtom {
	case atom.P, atom.Div, atom.Br, atom.Li, atom.Tr, atom.Hr, atom.Pre, atom.Blockquote, atom.Dd, atom.Dt,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Section, atom.Article:
		return true
	}
	return false
}

func (at place) within(n *html.Node) place {
	at.depth++
	switch n.DataAtom {
	case atom.Blockquote, atom.Ul, atom.Del, atom.S, atom.Strike:
		at.rewrites++
		at.indent += 2
	case atom.Ol:
		start, _ := dom.Attr(n, "start")
		at.rewrites++
		at.indent += 3 + int64(min(len(start), 20))
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		at.rewrites++
		at.oneLine = true
	}
	return at
}

// tableSteps is the work of making a table a full grid, with a cell wherever a span reaches.
func tableSteps(table *html.Node) int64 {
	// grows has how many more cells reach into each row than into the one before.
	grows := map[int64]int64{}
	var row, rows, width, widest, inserted int64
	for n := range table.Descendants() {
		switch n.DataAtom {
		case atom.Tr:
			row++
			rows = max(rows, row)
			width += grows[row]
			delete(grows, row)
		case atom.Td, atom.Th:
			across, down := span(n, "colspan"), span(n, "rowspan")
			width += across
			grows[row+down] -= across
			inserted += across*down - 1
			rows = max(rows, row+down-1)
			widest = max(widest, width)
		}
	}
	// Each inserted cell moves the rest of its row along.
	return stepsPerCell*(rows*widest+inserted) + inserted*widest/16
}

func span(cell *html.Node, name string) int64 {
	text, has := dom.Attr(cell, name)
	if !has {
		return 1
	}
	count, _ := strconv.ParseInt(text, 10, 16)
	return max(count, 1)
}
