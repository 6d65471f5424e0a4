package main

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAnEntryThatSlidesDuringTheCrawlIsNotGone(t *testing.T) {
	all := through(1, 20)
	for name, c := range map[string]struct {
		later []int
		gone  string
	}{
		"after a removal": {slices.Delete(slices.Clone(all), 1, 2), ""},
		"by over a page":  {all[7:], ""},
		"to the top":      {slices.Concat([]int{18}, all[:17], all[18:]), ""},
		"off the list":    {slices.Delete(slices.Clone(all), 10, 11), "11"},
	} {
		t.Run(name, func(t *testing.T) {
			n := shopNights(t, 20)
			before, after := n.pages.handler(), pages{}.addList("list", all...).addList("list", c.later...).handler()
			var changed atomic.Bool
			n.site.set(func(x *exchange) {
				if x.path == "/list/3" {
					changed.Store(true)
				}
				if changed.Load() {
					after(x)
				} else {
					before(x)
				}
			})
			n.collect(0)
			equal(t, "gone items", n.titles(true), c.gone)
			n.collect(0, "--offline")
			equal(t, "gone items, read again", n.titles(true), c.gone)
		})
	}
}

func TestARemovalWithinAPageCostsNoRequest(t *testing.T) {
	n := shopNights(t, 15)
	n.pages.addList("list", slices.Delete(through(1, 15), 7, 8)...)
	n.night(0).has("gone=1 requests=17")
}

func TestASessionIDInAnAddressIsNoChange(t *testing.T) {
	p := parallel(t)
	link := func(format string) func(*exchange) {
		return func(x *exchange) {
			if x.path == "/list/1" {
				x.page(`<a href="%s"></a>`, format)
			} else {
				x.page("<h1>Mug</h1>")
			}
		}
	}
	site := serve(t, link("/mug;jsessionid=A1?colour=red&PHPSESSID=a1"))
	p.crawl(site, "\n    list: {follow: {item: a}}\n    item: {id: title, fields: {title: h1}}")
	p.collect(0).has("new=1")
	site.set(link("/mug;jsessionid=B2?colour=red&PHPSESSID=b2"))
	p.collect(0).has("unchanged=1")
	site.set(link("/mug;jsessionid=B2?colour=blue&PHPSESSID=b2"))
	p.collect(0).has("changed=1")
}

func TestACursorOfSeveralPartsIsFollowed(t *testing.T) {
	site := pages{
		"/api?list=all":                 `{"rows":[{"id":1}],"continue":{"from":"a b","links":"1|x"}}`,
		"/api?list=all&f=a%20b&l=1%7Cx": `{"rows":[{"id":2}],"continue":{"from":7}}`,
		"/api?list=all&f=7":             `{"rows":[{"id":3}],"continue":{}}`,
	}
	const types = "\n    page:\n      each: {json: rows}\n      fields: {id: id}\n      follow: " +
		`{page: {json: continue, url: "?f={{value.from}}&l={{value.links}}"}}`
	n := newNights(t, site, types, "start: SITE/api?list=all")
	n.night(0).has("items=3 requests=3")
}

func TestASessionThatEndsInAJSONCrawlIsRenewed(t *testing.T) {
	for _, status := range []int{200, 403} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			p := withBrowser(t)
			var logins, left atomic.Int32
			site := serve(t, func(x *exchange) {
				number, isAPI := strings.CutPrefix(x.path, "/api/")
				switch {
				case x.path == "/in":
					logins.Add(1)
					left.Store(3)
					x.page("<b></b>")
				case !isAPI:
					x.page(`<form action="/in"><button></button></form>`)
				case strings.HasPrefix(number, "broken") || left.Add(-1) < 0:
					x.Header().Set("Content-Type", "application/json")
					x.reply(status, `{"error":{"code":"readapidenied"}}`)
				default:
					x.Header().Set("Content-Type", "application/json")
					x.reply(http.StatusOK, `{"rows":[{"id":%s}]}`, number)
				}
			})
			const types = "\n    page: {each: {json: rows}, fields: {id: id}}"
			login := "login: {url: " + site.URL + "/login, actions: [click: button], check: b}"
			p.crawl(site, types, "start: "+site.URL+"/api/{1..12}", "concurrency: 1", "retries: 0", login)
			p.collect(0).has("items=12")
			equal(t, "logins", logins.Swap(0), 4)

			p.crawl(site, types, "start: "+site.URL+"/api/{1,broken1,broken2,broken3,broken4}", "retries: 0", login)
			p.collect(75, "--data", "other").has("items=1 failed_pages=4")
			atMost(t, "logins for pages that are broken", int(logins.Load()), 3)
		})
	}
}

func TestRowsThatComeAgainWithMoreOfAListAreNoRepeat(t *testing.T) {
	site := pages{"/api": `{"rows": [{"id": 1}], "next": "0"}`, "/api?at=60": `{"rows": [{"id": 2}]}`}
	for at := range 60 {
		site[fmt.Sprint("/api?at=", at)] = fmt.Sprintf(`{"rows": [{"id": 1, "tags": [%d]}], "next": "%d"}`, at, at+1)
	}
	newNights(t, site, apiPages, "start: SITE/api").night(0).has("items=2")
}

func TestRowsBehindAClickThatSlideOrVanishAreNotGone(t *testing.T) {
	p := withBrowser(t)
	var slides, hollow atomic.Bool
	var first atomic.Int32
	site := serve(t, func(x *exchange) {
		page, err := strconv.Atoi(x.request.URL.Query().Get("p"))
		if slides.Load() && page == 2 {
			first.Store(1)
		}
		switch start := int(first.Load()) + 3*page; {
		case err != nil:
			x.page(`<ul></ul><button onclick="go(n + 1)">Next</button><script>let n
				const go = k => fetch("/rows?p=" + k).then(r => r.json()).then(rows => {
				n = k; document.querySelector("ul").innerHTML = rows.map(row => "<li>" + row).join("")
				document.querySelector("button").disabled = k == 3 }); go(0)</script>`)
		case hollow.Load() && page == 2:
			x.json([]int{})
		default:
			x.json(through(start+1, min(start+3, 12)))
		}
	})
	const rows = "\n    rows: {scroll: {more: button}, each: li, id: title, fields: {title: {}}}"
	p.crawl(site, rows, "render: browser", "retries: 0")
	p.collect(0).has("items=12")
	hollow.Store(true)
	p.collect(75).has("gone=0 kept=3")
	hollow.Store(false)
	p.collect(0)
	slides.Store(true)
	p.collect(0).has("gone=0")
}
