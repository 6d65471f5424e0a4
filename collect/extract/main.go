package extract

import (
	"golang.org/x/net/html"

	"thresh/collect/content"
)

// mainContent returns a copy of n without what surrounds and interrupts its content.
func mainContent(n *html.Node) *html.Node { return content.Main(n) }
