package extract

import (
	"regexp"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
)

// datum is a text that is assigned, or a number other than 0. A text that is passed to a function may be a selector.
var datum = regexp.MustCompile(`[:=]\s*("(?:[^"\\]|\\.)+"|'(?:[^'\\]|\\.)+')|\d*[1-9][\d.]*`)

var writesText = phrases{"textContent", "innerHTML", "innerText", "document.write", ".text(", ".html("}

// withoutData returns a script's code alone, unless it writes to the page, where its data may be a field's value.
func withoutData(script string) string {
	if writesText.in(script) {
		return script
	}
	return datum.ReplaceAllString(script, "1")
}

// Scripts names the code that the page runs. Pages that differ only in their scripts' data have the same name.
func (p *Page) Scripts() (sum uint64) {
	if p.root.node == nil {
		return 0
	}
	descend(p.root.node, func(n *html.Node) bool {
		if onload, has := dom.Attr(n, "onload"); has {
			sum = xxh3.HashStringSeed(withoutData(onload), sum)
		}
		if n.DataAtom != atom.Script {
			return true
		}
		kind, _ := dom.Attr(n, "type")
		code, _ := dom.Attr(n, "src")
		code, _, _ = strings.Cut(code, "?")
		if n.FirstChild != nil && !strings.Contains(kind, "json") {
			code += withoutData(n.FirstChild.Data)
		}
		sum = xxh3.HashStringSeed(code, sum+1)
		return true
	})
	return sum
}
