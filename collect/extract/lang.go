package extract

import (
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"thresh/collect/dom"
	"thresh/collect/value"
)

var declaresLang = cascadia.MustCompile("html[lang], html[xml\\:lang], meta[http-equiv=content-language i]")

// langOf returns the language that the page declares for an element or, if that is nil, as a whole.
func (p *Page) langOf(n *html.Node) (lang value.Locale) {
	written := ""
	for ; n != nil && written == ""; n = n.Parent {
		written, _ = dom.Attr(n, "lang")
	}
	if written == "" {
		written = p.ownLang()
	}
	_ = lang.UnmarshalText([]byte(strings.TrimSpace(written))) // what is no language says nothing
	return lang
}

func (p *Page) ownLang() string {
	if p.lang == nil {
		p.lang = new("")
		if p.root.node != nil {
			*p.lang = declaredLang(p.root.node)
		}
	}
	return *p.lang
}

func declaredLang(root *html.Node) string {
	n := declaresLang.MatchFirst(root)
	for _, name := range []string{"lang", "xml:lang", "content"} {
		if n == nil {
			break
		}
		if written, has := dom.Attr(n, name); has {
			return written
		}
	}
	return ""
}
