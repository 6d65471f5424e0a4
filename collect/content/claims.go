package content

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
)

// claims are what a page's metadata says about it.
type claims struct {
	titles  []string
	article bool
}

const (
	mostTitles      = 4
	longestHeadline = 500
)

var articleType = regexp.MustCompile(`"@type"\s*:\s*"(\w*Article|BlogPosting)"`)

// claimsOf reads the whole of n, as one stray tag moves the rest of a head into the body.
func claimsOf(n *html.Node) claims {
	var c claims
	if n.DataAtom == atom.Body && n.Parent != nil {
		n = n.Parent
	}
	product := false
	for d := range n.Descendants() {
		switch {
		case d.DataAtom == atom.Title && d.Namespace == "":
			c.addTitle(dom.Text(d))
		case d.DataAtom == atom.Script && d.FirstChild != nil && attr(d, "type") == "application/ld+json":
			c.article = c.article || articleType.MatchString(d.FirstChild.Data)
		case d.DataAtom == atom.Meta:
			switch value := attr(d, "content"); attr(d, "property") {
			case "og:title":
				c.addTitle(value)
			case "og:type":
				c.article = c.article || value == "article"
				product = strings.Contains(value, "product")
			case "article:published_time":
				c.article = true
			}
		}
	}
	c.article = c.article && !product
	return c
}

func (c *claims) addTitle(text string) {
	if len(c.titles) < mostTitles {
		c.titles = append(c.titles, letters(text))
	}
}

// likeness is how much of a title the text is, from 0 to 1. The rest is often the site's name.
func (c *claims) likeness(text string) float64 {
	text = letters(text)
	most := 0.0
	for _, title := range c.titles {
		if text != "" && strings.Contains(title, text) {
			most = max(most, float64(len(text))/float64(len(title)))
		}
	}
	return most
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text[:min(len(text), longestHeadline)])
}
