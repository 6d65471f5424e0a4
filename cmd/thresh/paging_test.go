package main

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func TestListsAreReadToTheirEnd(t *testing.T) {
	tree := pages{}.addList("leaf", 1, 2, 3)
	for level := 1; level < 30; level++ {
		tree[fmt.Sprint("/list/", level)] = fmt.Sprintf(`<a class="next" href="/list/%d">in</a>`, level+1)
	}
	tree["/list/30"] = `<a class="next" href="/leaf/1">in</a>`

	overlapping := pages{}.addList("list", through(1, 300)...).addList("all", through(1, 302)...)

	soldOut := pages{}.addList("list", through(1, 100)...)
	for page := 2; page < 20; page++ {
		path := fmt.Sprint("/list/", page)
		soldOut[path] = `<p class="card"><a href="/item/1">top</a></p>` +
			strings.ReplaceAll(soldOut[path], "card", "out")
	}

	alike := pages{}.addList("list", through(1, 40)...)
	for page := 2; page < 8; page++ {
		const promotion = `<p class="card"><a href="/item/1">top</a></p><a class="next" href="/list/%d">next</a>`
		alike[fmt.Sprint("/list/", page)] = fmt.Sprintf(promotion, page+1)
	}

	for name, c := range map[string]struct {
		pages    pages
		settings []string
		items    int
	}{
		"a deep tree":       {tree, nil, 3},
		"overlapping lists": {overlapping, []string{"start: [SITE/list/1, SITE/all/1]", "concurrency: 1"}, 302},
		"sold-out pages":    {soldOut, nil, 10},
		"pages all alike":   {alike, nil, 10},
		"filtered pages":    {pages{}.addList("list", through(1, 300)...), []string{"include: list|item/300"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			newNights(t, c.pages, shopPages, c.settings...).night(0).has(fmt.Sprint("gaps=[] items=", c.items))
		})
	}
}

const apiPages = "\n    page: {each: {json: rows}, fields: {id: id}, " +
	"follow: {page: {json: next, url: '?at={{value}}'}}}"

func TestACursorKeepsTheQueryAndAnErrorIsAGap(t *testing.T) {
	api := pages{
		"/api?kind=a%20b":      `{"rows": [{"id": 1}], "next": "x"}`,
		"/api?kind=a%20b&at=x": `{"rows": [], "next": "y"}`,
		"/api?kind=a%20b&at=y": `{"rows": [{"id": 2}], "next": "z"}`,
		"/api?kind=a%20b&at=z": `{"done": true}`,
	}
	n := newNights(t, api, apiPages, "start: SITE/api?kind=a%20b")
	n.night(0).has("items=2")
	for _, answer := range []string{
		`{"error": {"code": "ratelimited"}}`, `{"rows": [], "success": false}`, `{"message": "Rate limit met"}`,
		`<p>Fehler</p>`,
	} {
		api["/api?kind=a%20b&at=y"] = answer
		n.night(75).has("gone=0 kept=1 gaps.#=1").says("at=y")
	}
}

func TestErrorsBesideRowsAreAGapUnlessEveryPageHasThem(t *testing.T) {
	api := pages{
		"/api":      `{"rows": [{"id": 1}], "next": "x", "errors": ["deprecated"]}`,
		"/api?at=x": `{"rows": [{"id": 2}], "errors": ["deprecated"]}`,
	}
	n := newNights(t, api, apiPages, "start: SITE/api")
	n.night(0).has("items=2")
	api["/api"] = `{"rows": [{"id": 1}], "next": "x"}`
	n.night(75).has("items=2 gaps.0.cause=error_page")
}

func TestEndlessLinksEnd(t *testing.T) {
	t.Run("a calendar", func(t *testing.T) {
		p := parallel(t)
		site := serve(t, func(x *exchange) { x.page(`<h1>Month %d</h1><a href="/%[1]d"></a>`, x.number) })
		p.crawl(site, anyPage)
		p.collect(65).has("published=true items=10001 gaps.0.cause=max_depth").says("set max_depth")
		p.crawl(site, anyPage, "max_depth: 5")
		p.remove("")
		p.collect(0).has("items=6 gaps.0.cause=max_depth")
	})
	for _, links := range []int{1, 4} {
		t.Run(fmt.Sprint("session ids in ", links, " links"), func(t *testing.T) {
			p := parallel(t)
			site := serve(t, shop{fault: func(x *exchange, kind string, number int) bool {
				if kind != "list" {
					return false
				}
				x.page(`<p class="card"><a href="/item/%d?s=%d"></a></p>`, number, x.number)
				for step := range links {
					fmt.Fprintf(x, `<a class="next" href="/list/%d?s=%d"></a>`, (number+step)%6+1, x.number)
				}
				return true
			}}.handle)
			p.crawl(site, shopPages+"      id: title\n")
			p.collect(0).has("items=6")
			atMost(t, "requests", site.calls(), 400)
		})
	}
	t.Run("session ids among related items", func(t *testing.T) {
		p := parallel(t)
		site := serve(t, func(x *exchange) {
			x.page("<h1>%s</h1>", x.path)
			for number := 1; number <= 5; number++ {
				fmt.Fprintf(x, `<a href="/list/%d?s=%d"></a>`, number, x.number)
			}
		})
		p.crawl(site, anyPage+"      id: title\n")
		p.collect(0).has("items=5")
		atMost(t, "requests", site.calls(), 30)
	})
	t.Run("sitemap indexes", func(t *testing.T) {
		p := parallel(t)
		site := serve(t, func(x *exchange) {
			x.reply(200, "<sitemapindex><sitemap><loc>/%d</loc></sitemap></sitemapindex>", x.number)
		})
		for limit, requests := range map[string]int{"max_depth: 2": 5, "max_pages: 10": 100} {
			p.crawl(site, anyPage, "start: []", "sitemap: "+site.URL+"/map", limit)
			p.collect(65).has(fmt.Sprint("gaps.#=1 requests=", requests))
		}
	})
}

func TestCardsCarryDownWhicheverLinkCameFirst(t *testing.T) {
	site := pages{}.addList("desks", through(1, 7)...).addList("lamps", 8).addList("all", through(1, 9)...)
	site["/"] = `<a class="plain" href="/all/1"></a><a class="plain" href="/lamps/1"></a>` +
		`<b><a href="/item/7"></a></b><li><a href="/desks/1">Desks</a><li><a href="/lamps/1">Lamps</a><li>Coming soon`
	site["/desks/1"] += `<a class="next" href="/all/1">all</a>`
	site["/item/1"] += `<a href="/item/10">related</a>`
	site.setItems("<h1>Product {n}</h1>", 10)
	n := newNights(t, site, `
    home:
      follow: {item: b a, list: [a.plain, {each: li, css: a, fields: {category: a}}]}
    list:
      follow: {list: a.next, item: .card a}
    item:
      follow: {item: a}
      fields: {title: h1}`, "start: SITE/")
	n.night(0).has("items=10 empty_cards=1")
	want := map[string]string{"8": "Lamps", "9": "", "10": ""}
	for _, line := range n.lines("raw.jsonl") {
		title := strings.TrimPrefix(line.Get("title").Str, "Product ")
		category, special := want[title]
		if !special {
			category = "Desks"
		}
		equal(t, "the category of "+title, line.Get("category").Str, category)
	}
}

func TestEqualRowsAreSeparateItems(t *testing.T) {
	site := pages{"/list/1": "<li>Coffee<li>Tea<li>Coffee"}
	n := newNights(t, site, "\n    ledger: {each: li, fields: {title: {}}}")
	n.night(0).has("items=3")
	site["/list/1"] = "<li>Coffee<li>Tea"
	n.night(0).has("gone=1 unchanged=2")
}

func TestAURLIsVisitedOnceForEachType(t *testing.T) {
	site := pages{}.addList("list", 1, 2)
	site["/list/1"] += `<a class="next" href="/item/2">variants</a>`
	site["/item/2"] += `<p class="card"><a href="/item/3"></a></p>`
	site.setItems("<h1>Product {n}</h1>", 3)
	newNights(t, site, shopPages).night(0).has("items=3 requests=5")
}

func TestASelectorThatGaveNothingIsNamed(t *testing.T) {
	site := pages{}.addList("list", 1)
	site["/list/1"] += `<button class="next">more</button>`
	n := newNights(t, site, strings.Replace(shopPages, "a.next", ".next", 1))
	n.night(0).has("idle_selectors.#=1").says(`list.follow.list: ".next" gave nothing`, "scroll: {more")
	site.addList("list", through(1, 10)...)
	equal(t, "selectors named", strings.Contains(n.night(0).output(), "gave nothing"), false)
}

func TestASearchFormIsNotSubmittedAgainOnItsPages(t *testing.T) {
	p := withBrowser(t)
	site := serve(t, func(x *exchange) {
		page, _ := strconv.Atoi(x.request.URL.Query().Get("page"))
		x.page(`<form><input name="q"></form>`)
		if word := x.request.URL.Query().Get("q"); word != "" && page < 4 {
			fmt.Fprintf(x, `<li>%s %d</li><a href="?q=%[1]s&page=%[3]d"></a>`, word, page, page+1)
		}
	})
	p.crawl(site, "\n    results: {actions: [{fill: input, value: oak}, {press: Enter}], "+
		"each: li, fields: {title: {}}, follow: {results: a}}", "render: browser")
	p.collect(0)
	equal(t, "rows", p.column("raw.jsonl", "title"), "oak 0,oak 1,oak 2,oak 3")
}

func TestSectionsOfARouteAreNotItems(t *testing.T) {
	p := withBrowser(t)
	site := serve(t, func(x *exchange) {
		x.page(`<main></main><script>const [route, query] = location.hash.slice(2).split("?")
			document.querySelector("main").innerHTML =
			"<h1>" + (route == "item" ? query : route) + "</h1><h2 id=top></h2>" +
			["a?id=top", "b?id=top", "b?id=end", "a", "item?id=1", "item?id=2"].map(to => "<a href='#/" + to + "'></a>")
			</script>`)
	})
	p.crawl(site, anyPage, "render: browser", "start: "+site.URL+"/#/a")
	p.collect(0)
	equal(t, "items", p.column("raw.jsonl", "title"), "a,id=1,id=2,b")
}
