package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

func TestSlowDecayTripsHealth(t *testing.T) {
	n := shopNights(t, 100)
	for _, priced := range []int{85, 72, 61, 52, 44} {
		n.pages.setItems("<h1>Product {n}</h1>", through(priced+1, 100)...)
		n.night(0)
	}
	n.pages.setItems("<h1>Product {n}</h1>", through(39, 100)...)
	n.night(65).says("field price", "85 of 100")
	n.night(0, "--accept")
	n.night(0)
}

func TestOneLargeNightSetsNoStandard(t *testing.T) {
	n := shopNights(t, 20)
	for _, count := range []int{60, 20} {
		n.pages.addList("list", through(1, count)...)
		n.night(0).has(fmt.Sprint("items=", count))
	}
}

func TestAFieldThatCollapsesTripsHealth(t *testing.T) {
	n := shopNights(t, 12)
	n.pages.setItems(`<h1>Product {n}</h1><i class="price">0</i>`, through(1, 12)...)
	n.night(65).says("one and the same value")
}

func TestANewDesignWithOneHeadingIsForHealthAndOffline(t *testing.T) {
	n := shopNights(t, 12)
	for id := 1; id <= 12; id++ {
		about := strings.Repeat(string(rune('a'+id))+" is fine. ", 200)
		n.pages.setItems(`<h1>Shop</h1><h2>Product {n}</h2><i class="cost">{n}</i><p>`+about, id)
	}
	n.night(65).says("field price", "field title")
	n.crawl(n.site, strings.NewReplacer("h1", "h2", ".price", ".cost").Replace(shopPages))
	n.night(0, "--offline").has("unchanged=12")
}

func TestTheSameItemsUnderNewIDsTripHealthButNewsDoesNot(t *testing.T) {
	n := shopNights(t, 5)
	n.pages["/list/1"] = strings.ReplaceAll(n.pages["/list/1"], `">see`, `?s=9">see`)
	for id := 1; id <= 5; id++ {
		n.pages[fmt.Sprintf("/item/%d?s=9", id)] = n.pages[fmt.Sprint("/item/", id)]
	}
	n.night(65).says("under new ids")
	n.pages.addList("list", through(6, 10)...)
	n.night(0).has("new=5 gone=5")
}

func TestASiteThatDiesStopsTheCrawlButABrokenCornerDoesNot(t *testing.T) {
	site := pages{}
	for id := 1; id <= 300; id++ {
		site["/list/1"] += fmt.Sprintf(`<p class="card"><a href="/item/%d"></a></p>`, id)
	}
	site.setItems("<h1>Product {n}</h1>", through(1, 300)...)
	site.setItems("500 broken", through(10, 70)...)
	n := newNights(t, site, shopPages)
	n.night(75).has("published=true failed_pages=61")

	site.setItems("503 down", through(5, 300)...)
	n.night(75).has("stopped=site_down published=false")
	atMost(t, "requests, of which 244 may be for the pages that were broken before", n.site.calls(), 360)
	n.night(75, "--accept").has("stopped=null gone=0")
}

func TestACrawlDelayOverMaxWaitStopsTheCrawl(t *testing.T) {
	n := newNights(t, pages{}.addList("list", 1), shopPages)
	n.site.setRobots(200, "User-agent: *\nCrawl-delay: 3600")
	n.night(75).has("stopped=blocked requests=1").says("Crawl-delay of 1h")
}

func TestACrawlsAgeCountsFromItsStart(t *testing.T) {
	site := pages{}.addList("list", through(1, 10)...)
	site.setItems("403 no", through(2, 10)...)
	n := newNights(t, site, shopPages)
	n.night(75)
	n.night(75).has("resumed=true")
	n.write("data/job/crawl/current/started", time.Now().Add(-13*time.Hour).Format(time.RFC3339))
	n.night(75).has("resumed=false")
}

func TestATornRawFileHeals(t *testing.T) {
	n := shopNights(t, 5)
	whole := n.read("raw.jsonl")
	n.must(os.Truncate(n.data("raw.jsonl"), int64(len(whole)-40)))
	n.night(0).has("new=1 unchanged=4").says("raw.jsonl.damaged")
	n.count("raw.jsonl", 5)
	equal(t, "what was set aside", strings.Contains(n.read("raw.jsonl.damaged"), "/item/5"), true)
}

func TestChangedHeadersOrCookiesDropTheValidators(t *testing.T) {
	p := parallel(t)
	site := serve(t, func(x *exchange) {
		x.Header().Set("ETag", `"same"`)
		if x.request.Header.Get("If-None-Match") != "" {
			x.WriteHeader(http.StatusNotModified)
			return
		}
		x.page("<h1>%s %s</h1>", x.request.Header.Get("X-Currency"), x.request.Header.Get("Cookie"))
	})
	for _, night := range [][3]string{{"USD", "en", "0"}, {"USD", "en", "1"}, {"EUR", "en", "0"}, {"EUR", "de", "0"}} {
		p.write("cookies.txt", "127.0.0.1\tFALSE\t/\tFALSE\t0\tlang\t"+night[1])
		p.crawl(site, anyPage, "cookies: cookies.txt", "headers: {Accept-Encoding: br, X-Currency: "+night[0]+"}")
		p.collect(0).has("reused_pages=" + night[2])
		equal(t, "the title", p.column("raw.jsonl", "title"), night[0]+" lang="+night[1])
	}
}

func TestRobotsAreReadWhereARedirectLeads(t *testing.T) {
	other := serve(t, func(x *exchange) { x.page("<h1>closed</h1>") })
	other.setRobots(200, "User-agent: AcmeBot\nDisallow: /")
	site := pages{}.addList("list", 1, 2)
	site["/item/2"] = "302 " + other.URL + "/2"
	n := newNights(t, site, shopPages)
	for _, render := range renders(t) {
		n.crawl(n.site, shopPages, render, "hosts: 127.0.0.1", "user_agent: Mozilla/5.0 (compatible; AcmeBot/1.0)")
		n.night(0).has("items=1 disallowed=1")
		equal(t, "pages fetched there", other.calls(), 0)
	}
}
