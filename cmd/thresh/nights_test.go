package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// firstNight crawls a shop once.
func firstNight(t *testing.T, count int) (*project, *server, string) {
	p, site := parallel(t), serve(t, shop{count: count}.handle)
	p.crawl(site, shopPages)
	p.collect(0).has(fmt.Sprintf("items=%d new=%[1]d published=true", count))
	site.take()
	return p, site, p.read("raw.jsonl")
}

func TestChangesFromNightToNight(t *testing.T) {
	p, site, first := firstNight(t, 25)
	const opening = `{"id":"%s/item/1","url":"%[1]s/item/1","title":"Product 1","price":1,"_meta":{"first_seen":`
	equal(t, "a line", strings.HasPrefix(first, fmt.Sprintf(opening, site.URL)), true)
	p.collect(0).has("unchanged=25 requests=28 resumed=false")
	equal(t, "raw.jsonl after a quiet night", p.read("raw.jsonl"), first)
	p.count("changes.jsonl", 25)

	p.remove("changes.jsonl")
	site.set(shop{
		count:  26,
		prices: map[int]int{2: 99},
		absent: map[int]bool{3: true},
		fault:  answering(410, "", only("item", 4)),
	}.handle)
	p.collect(0).has("new=1 changed=1 gone=2 unchanged=22 dead_links=1")
	equal(t, "changes", p.column("changes.jsonl", "[change,fields]"), `["changed",["price"]],["gone"],["gone"],["new"]`)
	before, after := strings.Split(first, "\n"), p.lines("raw.jsonl")
	equal(t, "an unchanged line keeps its bytes and place", after[4].Raw, before[4]+"\n")
	gone := after[2]
	equal(t, "a gone item", gone.Get("title").Str+fmt.Sprint(gone.Get("_meta.gone").Time().IsZero()), "Product 3false")
	p.thresh(0, "export", "job.yaml", "--changed", "--all", "--format", "json").has("#.price=[99,3,4,26]")
	p.collect(0).has("gone=0 changed=0")

	site.set(shop{count: 25, prices: map[int]int{2: 99}}.handle)
	p.crawl(site, shopPages, "drop_gone: true")
	p.collect(0).has("new=2 gone=1")
	p.count("raw.jsonl", 25)
}

func TestNothingIsGoneBehindAFailure(t *testing.T) {
	p, site, first := firstNight(t, 50)
	for _, fault := range []func(*exchange, string, int) bool{
		answering(500, "oops", only("list", 2)),
		answering(503, "oops", only("item", 7, 8)),
		answering(403, "members only", only("item", 7, 8, 9, 10, 11)),
		answering(429, "", only("item", 7)),
		answering(200, "<h1>Down for maintenance</h1>", only("list", 5)),
		answering(200, "<p>nothing here</p>", only("item", 7)),
	} {
		site.set(shop{count: 50, fault: fault}.handle)
		p.collect(75).has("published=true gone=0 changed=0 stopped=null").says("failed: "+site.URL, "--retry-failed")
		equal(t, "raw.jsonl", p.read("raw.jsonl"), first)
	}
	failure := p.lines("failed-pages.jsonl")[0]
	equal(t, "the evidence", p.read(failure.Get("html").Str), "<p>nothing here</p>")

	site.take()
	site.set(shop{count: 50, prices: map[int]int{7: 70, 8: 80}}.handle)
	p.collect(0, "--retry-failed").has("changed=1 items=50")
	equal(t, "requests", site.calls(), 1)
	equal(t, "the evidence afterwards", p.exists(failure.Get("html").Str), false)
}

func TestASuddenlyEmptyListIsBelievedAfterANight(t *testing.T) {
	for _, way := range []string{"waiting", "accepting"} {
		t.Run(way, func(t *testing.T) {
			p, site, _ := firstNight(t, 50)
			site.set(shop{count: 50, fault: answering(200, "<p>Bitte warten</p>", only("list", 5))}.handle)
			for range 2 {
				p.collect(75).has("gone=0 gaps.#.cause=[\"emptied\"]").says("lists nothing")
			}
			p.thresh(0, "status", "job.yaml").says("gap (emptied) at " + site.URL + "/list/5")
			if way == "accepting" {
				p.collect(0, "--offline", "--accept").has("gone=10 gaps=[]")
			} else {
				p.age(13 * time.Hour)
				p.collect(0).has("gone=10 gaps=[]")
			}
			p.collect(0).has("gone=0 items=40")
		})
	}
}

func TestRetryingAFailedListFindsWhatIsBehindIt(t *testing.T) {
	p, site := parallel(t), serve(t, shop{count: 30, fault: answering(502, "", only("list", 2))}.handle)
	p.crawl(site, shopPages)
	p.collect(75).has("items=10 requests=15")
	site.set(shop{count: 30}.handle)
	p.collect(0, "--retry-failed").has("items=30 new=20 requests=22")
	p.thresh(0, "export", "job.yaml", "--changed", "--format", "json").has("#=30")
}

func TestALimitMarksNothingGone(t *testing.T) {
	p, site, first := firstNight(t, 50)
	p.collect(0, "--limit", "5").has("requests=5 gone=0 partial=true")
	for _, limit := range []string{"max_pages: 12", "max_depth: 1"} {
		p.crawl(site, shopPages, limit)
		p.collect(0).has("requests=12 gone=0 partial=true")
	}
	equal(t, "raw.jsonl", p.read("raw.jsonl"), first)
}

func TestAnUnhealthyNightIsNotPublished(t *testing.T) {
	p, site, first := firstNight(t, 50)
	for said, night := range map[string]shop{
		"24 items against 50": {count: 24},
		"no items":            {count: 0},
		"every field empty":   {count: 50, fault: answering(200, "<p>new design</p>", only("item"))},
	} {
		site.set(night.handle)
		p.collect(65).has("published=false stopped=health").says(said)
	}
	site.set(shop{count: 50, price: "cost", prices: map[int]int{1: 5}}.handle)
	p.collect(65).says("field price", "0 of 50", "--offline")
	equal(t, "raw.jsonl", p.read("raw.jsonl"), first)

	site.take()
	p.crawl(site, strings.Replace(shopPages, ".price", ".cost", 1))
	p.collect(0, "--offline").has("changed=1 unchanged=49")
	equal(t, "requests offline", site.calls(), 0)

	site.set(shop{count: 10, price: "cost"}.handle)
	p.collect(65)
	p.collect(0, "--accept").has("gone=40")
	p.collect(0)
}

func TestABlockStopsTheCrawl(t *testing.T) {
	later := func(kind string, number int) bool { return kind == "item" && number > 5 }
	for name, fault := range map[string]func(*exchange, string, int) bool{
		"403":          answering(403, "", later),
		"429":          answering(429, "", later),
		"a challenge":  answering(200, "<title>Just a moment...</title><h1>shop.example</h1>", later),
		"from the top": answering(403, "", only("list")),
	} {
		t.Run(name, func(t *testing.T) {
			p, site, first := firstNight(t, 200)
			site.set(shop{count: 200, prices: map[int]int{1: 9}, fault: fault}.handle)
			p.collect(75).has("stopped=blocked published=false").says("collect: blocked by the site")
			atMost(t, "requests for items", site.callsTo("/item"), 40)
			equal(t, "raw.jsonl", p.read("raw.jsonl"), first)
			site.set(shop{count: 200, prices: map[int]int{1: 9}}.handle)
			p.collect(0).has("resumed=true changed=1 items=200")
		})
	}
}

func TestRunTransformsEvenAfterABadNight(t *testing.T) {
	p, site, _ := firstNight(t, 10)
	api, hook := serve(t, upper), serve(t, func(x *exchange) { x.reply(204, "") })
	job, err := os.ReadFile(p.path("job.yaml"))
	p.must(err)
	p.job("%stransform:\n  steps:\n%snotify: %s/secret-path\n", job, step(api, "input: title"), hook.URL)
	site.set(shop{count: 2}.handle)
	r := p.thresh(65, "run", "job.yaml", "--json").has("exit=65 collect.stopped=health transform.done=10")
	equal(t, "phases", p.column("runs.jsonl", "phase"), "collect,collect,transform")
	p.leaks("secret-path", r.output())
	sent := hook.take()
	equal(t, "notifications", len(sent), 1)
	equal(t, "the notification", sent[0].body.Get("[phase,exit,job]").Raw, `["collect",65,"job.yaml"]`)
	p.thresh(0, "status", "job.yaml").says("stopped: health", "2 items against 10", "thresh collect job.yaml --offline")
}

func TestValidatorsMakeANightCheap(t *testing.T) {
	p, full := parallel(t), serve(t, shop{count: 20}.handle)
	night := func(s shop) func(*exchange) {
		return func(x *exchange) {
			tag := fmt.Sprintf(`"%d"`, s.priceOf(strings.Count(x.path, "/item/1")))
			if x.Header().Set("ETag", tag); x.request.Header.Get("If-None-Match") == tag {
				x.WriteHeader(http.StatusNotModified)
			} else {
				s.handle(x)
			}
		}
	}
	full.set(night(shop{count: 20}))
	p.crawl(full, shopPages)
	p.collect(0)
	p.collect(0).has("reused_pages=22 unchanged=20")
	p.crawl(full, strings.Replace(shopPages, "title: h1", "title: h1, again: h1", 1))
	p.collect(0).has("reused_pages=22 changed=20")
	full.set(night(shop{count: 20, prices: map[int]int{1: 7}}))
	p.collect(0).has("changed=1")
}

func TestADetailIsSkippedWhileItsCardIsUnchanged(t *testing.T) {
	pages := func(age, fields string) string {
		return "\n    list:\n      follow: {list: a.next, item: {each: .card, css: a, fields: {listed: b}}}" +
			"\n    item:\n      skip_unchanged: " + age + "\n      fields: " + fields
	}
	p, site := parallel(t), serve(t, shop{count: 20}.handle)
	p.crawl(site, pages("7d", "{title: h1}"))
	p.collect(0).has("requests=22")
	site.set(shop{count: 20, prices: map[int]int{3: 33}}.handle)
	p.collect(0).has("requests=3 changed=1")
	p.crawl(site, pages("7d", "{title: h1, price: .price}"))
	p.collect(0).has("requests=2 changed=20")
	equal(t, "an item", p.lines("raw.jsonl")[2].Get("[listed,title,price]").Raw, `["33","Product 3","$33"]`)
	p.crawl(site, pages("1ms", "{title: h1, price: .price}"))
	p.collect(0).has("requests=22 changed=0")
}

func TestKeptPagesDoNotPileUp(t *testing.T) {
	p, _, _ := firstNight(t, 30)
	oneNight := len(p.read("crawl/last/pages-1.bin"))
	for range 6 {
		p.collect(0)
		atMost(t, "bytes of pages", len(p.read("crawl/last/pages-1.bin")), oneNight*5/2)
		p.collect(0, "--offline").has("unchanged=30 partial=false")
	}
}

func TestCollectResumesAfterAKill(t *testing.T) {
	stalling := shop{count: 100, fault: func(x *exchange, _ string, _ int) bool {
		if x.number > 40 {
			x.hang()
		}
		return x.number > 40
	}}
	p, site := parallel(t), serve(t, stalling.handle)
	p.crawl(site, shopPages)
	interrupt := func() {
		site.take()
		site.set(stalling.handle)
		r := p.start("collect", "job.yaml")
		eventually(t, "page 40", func() bool { return site.seen() == 44 })
		p.collect(75).has("stopped=locked")
		r.kill()
		site.set(shop{count: 100}.handle)
	}
	interrupt()
	equal(t, "raw.jsonl before the end", p.exists("raw.jsonl"), false)
	p.collect(0).has("resumed=true items=100 new=100 requests=70")
	p.count("raw.jsonl", 100)

	interrupt()
	p.collect(0, "--fresh").has("resumed=false requests=110")
	interrupt()
	yesterday := time.Now().Add(-13 * time.Hour)
	p.must(os.Chtimes(p.data("crawl/current/journal-1.jsonl"), yesterday, yesterday))
	p.collect(0).has("resumed=false requests=110")
}

func TestCollectSurvivesKillsAtAnyMoment(t *testing.T) {
	p, site := parallel(t), serve(t, shop{count: 600}.handle)
	p.crawl(site, shopPages)
	kills := 0
	for ; site.seen() < 660 && kills < 20; kills++ {
		r, until := p.start("collect", "job.yaml"), min(site.seen()+10+7*kills, 660)
		eventually(t, "pages", func() bool { return site.seen() >= until })
		r.kill()
	}
	if !p.exists("crawl/last/journal-1.jsonl") {
		p.collect(0)
	}
	p.count("raw.jsonl", 600)
	p.count("changes.jsonl", 600)
	atMost(t, "repeats", site.calls()-660, kills*8)
}
