package main

import (
	"strings"
	"testing"
)

const (
	menu    = `<nav><a href="/">Start</a><a href="/a">Angebote</a><a href="/h">Hilfe</a><a href="/k">Konto</a></nav>`
	wartung = `<h1>Wartungsarbeiten</h1><p>Wir sind gleich wieder da.</p>`
)

// framed puts a menu on every page.
func (all pages) framed() pages {
	for path, body := range all {
		all[path] = menu + body
	}
	return all
}

func TestOneBarePageInAnyLanguageOverwritesNothing(t *testing.T) {
	n := newNights(t, pages{}.addList("list", through(1, 6)...).framed(), shopPages)
	n.night(0)
	n.pages.setItems(wartung, 2)
	n.pages.setItems(menu+"<h1>Renamed</h1>", 3)
	for range 2 {
		n.night(75).has("failed_pages=1 gone=0")
		equal(t, "live items", n.titles(false), "1,2,Renamed,4,5,6")
	}
}

func TestABarePageMakesNoItemOnAFirstCrawl(t *testing.T) {
	site := pages{}.addList("list", through(1, 8)...).framed()
	site.setItems(wartung, 2)
	site.setItems(wartung+`<i class="price">503</i>`, 4, 5)
	site.setItems(`<h1>Product 7</h1><i class="price">7</i>`, 7)
	n := newNights(t, site, shopPages)
	n.night(75).has("failed_pages=3")
	equal(t, "live items", n.titles(false), "1,3,6,7,8")
	n.night(0, "--accept").has("items=8")
	n.night(0).has("unchanged=8")
}

func TestABarePageIsNotTheEndOfAList(t *testing.T) {
	site := pages{}.addList("list", through(1, 15)...).framed()
	third := site["/list/3"]
	site["/list/3"] = wartung
	n := newNights(t, site, shopPages)
	n.night(75).has("items=10 gaps.0.cause=interstitial")
	site["/list/3"] = menu + "<p>Keine Treffer</p>"
	n.night(0).has("items=10 gaps=[]")
	site["/list/3"] = third
	n.night(0).has("new=5")

	for path := range site {
		site[path] = wartung
	}
	r := n.night(75).has("stopped=site_down")
	equal(t, "advice to accept", strings.Contains(r.output(), "--accept"), false)
}

func TestPagesThatGiveTheSameValuesOverwriteNothing(t *testing.T) {
	for name, body := range map[string]string{
		"denied": menu + `<b>page-` + "{n}" + `</b><h1>Zugriff verweigert</h1><i class="price">0</i>`,
		"login":  menu + `<h1>Anmelden {n}</h1><input type="password">`,
	} {
		t.Run(name, func(t *testing.T) {
			n := newNights(t, pages{}.addList("list", through(1, 6)...).framed(), shopPages)
			n.night(0)
			for _, id := range []int{2, 4} {
				n.pages.setItems(strings.ReplaceAll(body, "{n}", strings.Repeat("x", id)), id)
			}
			for range 2 {
				n.night(75).has("failed_pages=2 changed=0")
			}
		})
	}
}

func TestPagesThatAreMergedIntoAThirdAreNoInterstitial(t *testing.T) {
	n := shopNights(t, 6)
	n.pages.setItems(`<link rel="canonical" href="/item/3">`+n.pages["/item/3"], 2, 4)
	n.night(0).has("failed_pages=0")
}

func TestASoft404IsKnownUnderALogo(t *testing.T) {
	site := pages{}.addList("list", through(1, 6)...)
	for path, body := range site {
		site[path] = "<h1>Wiki</h1><main>" + body + "</main>"
	}
	n := newNights(t, site, strings.ReplaceAll(shopPages, "h1", "main h1"))
	n.night(0)
	site.setItems("<h1>Wiki</h1><main><h1>This topic does not exist yet</h1><i class=price>0</i></main>", 2)
	n.night(0).has("gone=1 changed=0")
}
