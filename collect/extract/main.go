package extract

import (
	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
)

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
