package content

import (
	"strings"

	"thresh/collect/dom"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// dropFurniture drops what the markup calls navigation, controls, or the site's header and footer.
func dropFurniture(page *part) {
	var contents []*part
	page.walk(func(p *part) bool {
		if p.node.Type != html.ElementNode {
			return false
		}
		if isContents(p) && p.mains == 0 && !p.is(atom.Body) {
			contents = append(contents, p)
			return false
		}
		p.dropped = isFurniture(p) && !wrapsContent(p, page)
		return true
	})
	page.recount()
	for _, p := range contents {
		p.dropped = p.text < page.text/2 // or else it is what the page is for
	}
	if len(contents) > 0 {
		page.recount()
	}
}

func isContents(p *part) bool {
	for name := range strings.FieldsSeq(attr(p.node, "class")) {
		if name == "toc" {
			return !p.is(atom.Nav)
		}
	}
	return attr(p.node, "id") == "toc" && !p.is(atom.Nav)
}

// wrapsContent is true of furniture that was misnamed or left unclosed.
func wrapsContent(p, page *part) bool {
	return p.mains > 0 || p.text == page.text || p.titles > 0 && p.prose() > max(enough, page.prose()/2)
}

func isFurniture(p *part) bool {
	switch p.node.DataAtom {
	case atom.Nav, atom.Dialog:
		return true
	case atom.Button:
		return level(p.parent.node) == 0 // an accordion's heading is a button
	case atom.Footer:
		return !p.parent.is(atom.Blockquote)
	case atom.Header:
		if p.parent.is(atom.Body) {
			return true
		}
	case atom.Aside:
		if p.parent.is(atom.Body) || p.mostlyLinks() && !isNote(p) {
			return true
		}
	}
	switch attr(p.node, "role") {
	case "navigation", "banner", "contentinfo", "search", "complementary", "dialog", "alertdialog", "menu", "menubar":
		return true
	}
	names := attr(p.node, "class")
	id := attr(p.node, "id")
	if (id == "footer" || id == "nav" || id == "sidebar") && !isNamedAfterHeading(p.node, id) {
		return true
	}
	for name := range strings.FieldsSeq(names) {
		switch name {
		case "breadcrumb", "breadcrumbs", "navheader", "navfooter", "navbar", "nav",
			"last-updated", "headerlink", "skip-link", "mw-editsection", "mw-jump-link":
			return true
		}
	}
	return false
}

// isNamedAfterHeading is true of a section whose id was made from its title.
func isNamedAfterHeading(n *html.Node, id string) bool {
	for n != nil && level(n) == 0 {
		for n = n.FirstChild; n != nil && n.Type != html.ElementNode; {
			n = n.NextSibling
		}
	}
	return n != nil && strings.HasPrefix(strings.ToLower(dom.TextUpTo(n, len(id))), id)
}

func isNote(p *part) bool {
	return attr(p.node, "role") == "note" || kindOf(attr(p.node, "class"))&note != 0
}
