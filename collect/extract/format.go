package extract

import (
	"strings"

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
