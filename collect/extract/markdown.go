package extract

import (
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
)

// asDocument returns a copy of n within a document, which is what the libraries expect.
func asDocument(n *html.Node) *html.Node {
	top := dom.Clone(n, func(child *html.Node) bool { return !dom.Hidden(child) })
	if top.Type == html.DocumentNode {
		return top
	}
	document := &html.Node{Type: html.DocumentNode}
	document.AppendChild(top)
	return document
}

var markdown = converter.NewConverter(converter.WithPlugins(
	base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
	table.NewTablePlugin(table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithHeaderPromotion(true),
		table.WithPresentationTables(true), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
))

var blockInCell = []atom.Atom{
	atom.Table, atom.Tbody, atom.Thead, atom.Tfoot, atom.Tr, atom.Td, atom.Th,
	atom.Ul, atom.Ol, atom.Li, atom.Blockquote, atom.Hr,
	atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6,
}

func (p *Page) markdown(n *html.Node) string {
	document := asDocument(n)
	dom.RaiseDigits(document)
	p.prepare(document, false)
	text, _ := markdown.ConvertNode(document)
	return string(text)
}

// prepare makes links absolute, drops inline images, which only cost tokens, and
// flattens what the converter would give up a whole table for, running its cells together.
func (p *Page) prepare(n *html.Node, inCell bool) {
	if inCell && slices.Contains(blockInCell, n.DataAtom) {
		n.DataAtom, n.Data = atom.Div, "div"
	}
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool {
		// The converter allocates every cell that a span claims.
		return strings.HasPrefix(a.Val, "data:") || (a.Key == "colspan" || a.Key == "rowspan") && len(a.Val) > 2
	})
	for i, attribute := range n.Attr {
		if attribute.Key == "href" || attribute.Key == "src" {
			n.Attr[i].Val, _ = p.links().Resolve(attribute.Val)
		}
	}
	for child := range n.ChildNodes() {
		p.prepare(child, inCell || n.DataAtom == atom.Td || n.DataAtom == atom.Th)
	}
}
