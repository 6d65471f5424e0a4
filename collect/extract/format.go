package extract

import (
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
	"thresh/pipeline/jsonl"
)

// textOf writes a match out in the field's format.
func (p *Page) textOf(f *Field, m match) string {
	n := m.node
	if n == nil {
		text := jsonl.Text(m.value)
		if f.Format == "" || f.Format == "html" {
			return text
		}
		// JSON often holds descriptions as HTML.
		var err error
		if n, err = html.Parse(strings.NewReader(text)); err != nil {
			return ""
		}
	}
	if f.Without != nil {
		keep := func(child *html.Node) bool { return child.Type != html.ElementNode || !f.Without.Match(child) }
		n = dom.Clone(n, keep)
	}
	if f.Main {
		n = mainContent(n)
	}
	switch f.Format {
	case "markdown":
		return p.markdown(n)
	case "html":
		var out strings.Builder
		for child := range n.ChildNodes() {
			_ = html.Render(&out, child)
		}
		return out.String()
	}
	if content, has := dom.Attr(n, "content"); has && n.DataAtom == atom.Meta {
		return dom.Fold(content)
	}
	return dom.Text(n)
}

var (
	declaredMain = cascadia.MustCompile("main, [role=main]")
	articles     = cascadia.MustCompile("article")
	furniture    = cascadia.MustCompile(`nav, footer, button,
		[role=navigation], [role=banner], [role=contentinfo], [role=search], [role=complementary],
		body > header, body > aside, aside:has(ul a),
		.breadcrumb, .breadcrumbs, .navheader, .navfooter, .navbar, .nav, .toc, #toc, #footer, #nav, #sidebar,
		.last-updated, .headerlink, .skip-link`)
)

// mainContent drops a page's furniture. Where the page does not say what its
// content is, Readability picks it, unless that would lose headings, code or tables.
func mainContent(n *html.Node) *html.Node {
	content := dom.Clone(n, func(child *html.Node) bool {
		return !dom.Hidden(child) && (child.Type != html.ElementNode || !furniture.Match(child))
	})
	if declared := declaredMain.MatchFirst(content); declared != nil {
		return declared
	}
	if found := articles.MatchAll(content); len(found) == 1 {
		return found[0]
	}
	if content.Type != html.DocumentNode && content.DataAtom != atom.Body && content.DataAtom != atom.Html {
		return content
	}
	parser := readability.NewParser()
	parser.KeepClasses = true // they name the language of code
	article, err := parser.ParseDocument(asDocument(content), nil)
	if err != nil || article.Node == nil || len(structure.MatchAll(article.Node)) < len(structure.MatchAll(content)) {
		return content
	}
	return article.Node
}

var structure = cascadia.MustCompile("h1, h2, pre, table")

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
