package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAGapProtectsOnlyTheItemsBehindIt(t *testing.T) {
	site := pages{}.addList("list", through(1, 15)...).addList("other", through(21, 25)...)
	n := newNights(t, site, shopPages, "start: [SITE/list/1, SITE/other/1]")
	n.night(0)
	// 5 may have slid to the failed page, 7 is dead, 8 has changed, and 21 is delisted though its page lives.
	site.addList("list", 1, 2, 3, 4, 16, 5).addList("other", through(22, 25)...)
	site["/list/2"] = "503 down"
	delete(site, "/item/7")
	site.setItems(`<h1>Product {n}</h1><i class="price">80</i>`, 8)
	n.night(75).has("new=1 changed=1 gone=2 gaps.0.cause=http_error")
	equal(t, "gone", n.titles(true), "21,7")
	n.night(75).has("gone=0 new=0")

	site.addList("list", 1, 2, 3, 4, 16, 5, 6, 8)
	n.night(0, "--accept")
	equal(t, "live", n.titles(false), "1,2,3,4,5,22,23,24,25,6,8,16")
}

func TestAListThatNeverWorkedKeepsNoOtherItem(t *testing.T) {
	site := pages{"/broken": "500 boom"}.addList("list", through(1, 10)...)
	site["/list/2"] += `<a class="next" href="/broken"></a>`
	n := newNights(t, site, shopPages)
	n.night(75)
	site["/list/1"] = strings.Replace(site["/list/1"], "/item/3", "/item/4", 1)
	n.night(75).has("gone=1")
	equal(t, "gone", n.titles(true), "3")
}

func TestAListThatOnlyGotShorterHasNoGap(t *testing.T) {
	site := pages{}.addList("list", through(1, 6)...)
	n := newNights(t, site, shopPages, "start: SITE/list/{1..3}")
	n.night(0)
	site.addList("list", through(2, 6)...)
	site["/list/2"] = "<p>No more</p>"
	n.night(0).has("gone=1 gaps=[]")

	site.addList("list", through(2, 8)...)
	n.night(0).has("new=2")
	// What the last page had is dead, so the list is whole, and 2 is delisted.
	site.addList("list", through(3, 6)...)
	site["/list/2"] = "<p>No more</p>"
	site.setItems("404 no", 7, 8)
	n.night(0).has("gone=3 gaps=[]")
}

func TestARemovedItemMakesNoOtherItem(t *testing.T) {
	for name, page := range map[string]string{
		"a redirect home":           "302 /",
		"a redirect to a list":      "302 /list/3",
		"a redirect to its folder":  "302 /item/",
		"a redirect to a new list":  "302 /similar",
		"a redirect to a language":  "302 /en/",
		"a soft 404":                `<h1>Page not found</h1><i class="price">50</i>`,
		"a soft 404 in German":      `<title>Shop</title><h1>Seite nicht gefunden</h1><i class="price">50</i>`,
		"a refresh to the homepage": `<meta http-equiv="refresh" content="0; url=/"><h1>Redirecting</h1>`,
	} {
		t.Run(name, func(t *testing.T) {
			n := shopNights(t, 15)
			for _, path := range []string{"/", "/en/", "/item/", "/list/3"} {
				n.pages[path] += `<h1>Welcome</h1><i class="price">9</i>`
			}
			n.pages["/similar"] = n.pages["/list/1"] + "<h1>Similar</h1>"
			n.pages["/item/1"] = page
			n.night(0).has("new=0 changed=0 gone=1 items=14")
			n.night(0).has("new=0 items=14")
			n.remove("")
			n.night(0).has("items=14")
		})
	}
}

func TestAPageInAnItemsPlaceOverwritesNothingForAWeek(t *testing.T) {
	room := serve(t, func(x *exchange) { x.page("<h1>In the queue</h1>") })
	for reason, page := range map[string]string{
		"interstitial": `<h1>Wartungsarbeiten</h1><i class="price">503</i><p>Anfrage 7f{n}e für /item/{n}</p>`,
		"maintenance":  `<h1>Down for maintenance</h1><i class="price">0</i>`,
		"off_site":     "302 " + room.URL,
		"not_a_page":   `{"queue": true}`,
	} {
		t.Run(reason, func(t *testing.T) {
			n := shopNights(t, 20)
			first := n.read("raw.jsonl")
			n.pages.setItems(page, 1, 2, 3)
			for range 2 {
				n.night(75).has("failed_pages=3 kept=3")
				n.age(3 * 24 * time.Hour)
			}
			equal(t, "the reason", n.lines("failed-pages.jsonl")[0].Get("reason").Str, reason)
			equal(t, "raw.jsonl", n.read("raw.jsonl"), first)
			n.age(25 * time.Hour)
			n.night(0).has("gone=3 new=0")
			n.night(0).has("new=0 items=17")
			n.pages.addList("list", through(1, 20)...)
			n.night(0).has("new=3")
		})
	}
}

func TestAnInterstitialMakesNoNewItem(t *testing.T) {
	n := shopNights(t, 10)
	n.pages.addList("list", through(1, 11)...).setItems(`<h1>混雑中</h1><i class="price">1</i>`, 1, 2, 11)
	n.night(75).has("new=0 changed=0 failed_pages=3")
	n.night(0, "--accept").has("gone=2 new=0")
}

func TestAnInterstitialIsKnownOnePageAtATime(t *testing.T) {
	n := shopNights(t, 10)
	n.pages["/queue"] = "<h1>Warteraum</h1>"
	n.pages["/item/1"] = "302 /queue"
	n.night(75).has("new=0 gone=0 kept=1")
	n.pages.setItems(`<h1>Anfrage 2b0f565d40e{n}</h1><i class="price">1</i>`, 2)
	n.night(75)
	n.pages.setItems(`<h1>Anfrage 2b0f565d40e{n}</h1><i class="price">1</i>`, 3)
	n.night(75).has("changed=0 failed_pages=3")
}

func TestAPageThatNowRepeatsTheFirstIsAGap(t *testing.T) {
	n := shopNights(t, 20)
	for _, page := range []string{"302 /list/1", n.pages["/list/1"]} {
		n.pages["/list/4"] = page
		n.night(75).has("gone=0 gaps.0.cause=emptied")
	}
	n.age(13 * time.Hour)
	n.night(0).has("gone=5")
	n.night(0).has("gaps=[]")
}

func TestAListThatShowsAnotherPagesCardsIsAGap(t *testing.T) {
	const featured = `<h1>Huolto</h1><p class="card"><a href="/item/1"></a></p>`
	for cause, page := range map[string]string{"emptied": "302 /", "interstitial": featured} {
		t.Run(cause, func(t *testing.T) {
			site := pages{"/": featured}.addList("list", through(1, 20)...)
			n := newNights(t, site, shopPages, "start: SITE/list/{1..4}")
			n.night(0)
			site["/list/3"], site["/list/4"] = page, page
			for range 2 {
				n.night(75).has("gone=0 gaps.#=2 gaps.0.cause=" + cause)
			}
		})
	}
}

func TestAGapProtectsAListWhoseAddressChangesEachNight(t *testing.T) {
	site := pages{}.addList("a", 1, 2).addList("b", 3, 4)
	n := newNights(t, site, "\n    home: {follow: {list: a}}"+shopPages, "start: SITE/", "retries: 0")
	for night, exit := range []int{0, 75, 75, 75} {
		site["/"] = fmt.Sprintf(`<a href="/a/1?s=%d"></a><a href="/b/1?s=%[1]d"></a>`, night)
		site[fmt.Sprint("/a/1?s=", night)] = site["/a/1"]
		site[fmt.Sprint("/b/1?s=", night)] = map[int]string{0: site["/b/1"], 75: "503 down"}[exit]
		n.night(exit).has("gone=0 items=4")
	}
}

func TestABadNextPageIsAGapAtANewAddressToo(t *testing.T) {
	first := pages{}.addList("list", through(1, 15)...)["/list/1"]
	for name, page := range map[string]string{"blank": "<p></p>", "dead": "404 no", "the first": first} {
		t.Run(name, func(t *testing.T) {
			n := shopNights(t, 15)
			shift := func(night int, second string) {
				n.pages.addList("list", through(1, 15)...)
				n.pages["/list/1"] = strings.Replace(n.pages["/list/1"], "/list/2", fmt.Sprint("/list/2?at=", night), 1)
				if second == first {
					second = n.pages["/list/1"]
				}
				n.pages[fmt.Sprint("/list/2?at=", night)] = second
			}
			for night := range 2 {
				shift(night, page)
				n.night(75).has("gone=0 items=15 gaps.0.cause=emptied")
			}
			shift(2, n.pages["/list/2"])
			n.night(0).has("unchanged=15")
		})
	}
}

func TestAListThatAlwaysEndsInAnEmptyPageHasNoGap(t *testing.T) {
	site := pages{}
	n := newNights(t, site, apiPages, "start: SITE/api")
	for night := range 3 {
		site["/api"] = fmt.Sprintf(`{"rows": [{"id": 1}, {"id": 2}], "next": "a%d"}`, night)
		site[fmt.Sprint("/api?at=a", night)] = fmt.Sprintf(`{"rows": [{"id": 1%d}], "next": "b%[1]d"}`, night)
		site[fmt.Sprint("/api?at=b", night)] = `{"rows": []}`
		n.night(0).has(fmt.Sprint("new=", []int{3, 1, 1}[night], " gone=", min(night, 1)))
	}
}

func TestAPageThatIsCutShortRetiresNothing(t *testing.T) {
	site := pages{}.addList("list", 1, 2, 3)
	whole := site["/list/1"]
	site["/list/1"] += "</html>"
	n := newNights(t, site, shopPages)
	n.night(0)
	site["/list/1"] = whole[:len(whole)/2]
	n.night(75).has("gone=0 gaps.0.cause=network")
}

func TestANewPageThatIsCutShortIsHeldToTheOneBefore(t *testing.T) {
	site := pages{}.addList("list", through(1, 10)...)
	site["/list/1"] = "<html><body>" + site["/list/1"] + "</body></html>"
	site["/list/2"] = "<html><body>" + site["/list/2"][:100]
	newNights(t, site, shopPages).night(75).has("items=5 gaps.0.cause=network")
}

func TestAnIDOfItsOwnVouchesForAPage(t *testing.T) {
	site := pages{}.addList("list", through(1, 10)...)
	site.setItems(`<h1>Page not found</h1><i class="price">{n}</i>`, 1)
	n := newNights(t, site, shopPages+"      id: price\n")
	n.night(0).has("items=10")
	// 2 and 3 are merged into 4, and 5 has lost its id.
	site.setItems(site["/item/4"], 2, 3)
	site.setItems("<h1>Wartung</h1>", 5)
	n.night(75).has("gone=2 failed_pages=1 kept=1").says("/item/5")
}

func TestAnItemKeepsTheCardOfAListThatFailed(t *testing.T) {
	site := pages{"/": `<b><a href="/item/1"></a></b><li><a href="/list/1">Desks</a>`}.addList("list", 1, 2)
	const home = "\n    home: {follow: {item: b a, list: {css: li a, fields: {category: {}}}}}"
	n := newNights(t, site, home+shopPages, "start: SITE/")
	n.night(0)
	site["/list/1"] = "503 down"
	n.night(75).has("unchanged=2")
}

func TestOrdinaryPagesAreNotCondemned(t *testing.T) {
	site := pages{}.addList("list", through(1, 7)...)
	titles := []string{"Access Denied", "Just a Moment...", "Verify you are human", "Under Maintenance", "Not Found"}
	for i, title := range titles {
		site.setItems(`<title>`+title+`</title><h1>`+title+`</h1><i class="price">{n}</i>`, i+1)
	}
	site.setItems(`<h1>Product {n}</h1><form><div class="g-recaptcha"></div></form>`, 6, 7)
	n := newNights(t, site, shopPages)
	n.night(0).has("items=7")
	// Equal new values are no interstitial where the pages differ.
	site.setItems(`<h1>Sold out</h1><p>The oak desk</p>`, 6)
	site.setItems(`<h1>Sold out</h1><p>The pine desk</p>`, 7)
	n.night(0).has("changed=2 unchanged=5")
}

func TestAnItemThatLostARequiredFieldGetsOneMoreNight(t *testing.T) {
	const price = "price: {css: .price, required: true}"
	rows := func(second string) string {
		return `<p><a href="/item/1">1</a><i class="price">1</i><p><a href="/item/2">2</a>` + second +
			`<p><a href="/item/3">3</a><i class="price">3</i>`
	}
	for name, c := range map[string]struct {
		types string
		exit  int
	}{
		"a page": {"{list: {follow: {item: a}}, item: {fields: {title: h1, " + price + "}}}", 75},
		"a row":  {"{list: {each: p, id: title, fields: {title: a, " + price + "}}}", 0},
		"a card": {
			"{list: {follow: {item: {each: p, css: a, fields: {" + price + "}}}}, item: {fields: {title: h1}}}", 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			site := pages{}.addList("list", 1, 2, 3)
			site["/list/1"] = rows(`<i class="price">2</i>`)
			n := newNights(t, site, " "+c.types)
			n.night(0)
			site["/list/1"] = rows("")
			site.setItems("<h1>Product {n}</h1>", 2)
			for range 2 {
				n.night(c.exit).has("kept=1 gone=0")
			}
			n.age(13 * time.Hour)
			n.night(0).has("gone=1")
			n.night(0).has("gone=0 kept=0")
		})
	}
}

// Whatever fails, a live item is never gone or overwritten, and exit 0 means that raw.jsonl is the truth.
func TestRandomNightsAgreeWithTheTruth(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 12))
			lists := map[string][]int{"list": through(1, 22), "other": through(18, 40)}
			n := newNights(t, pages{}, shopPages, "start: [SITE/list/1, SITE/other/1]", "retries: 0")
			for night := range 12 {
				clear(n.pages)
				for _, name := range []string{"list", "other"} {
					products := slices.Delete(lists[name], night%7, night%7+random.IntN(2))
					lists[name] = slices.Insert(products, random.IntN(9), 100+2*night+len(name))
					n.pages.addList(name, lists[name]...)
				}
				if night > 0 && night%4 != 3 {
					n.breakPages(random)
				}
				n.site.set(n.pages.handler())
				n.checkTruth(n.start("collect", "job.yaml").wait(), slices.Concat(lists["list"], lists["other"]))
			}
		})
	}
}

func (n nights) breakPages(random *rand.Rand) {
	faults := []string{"503 down", "500 oops", "<p></p>", "<h1>Service unavailable</h1>"}
	for range random.IntN(3) {
		list := []string{"list", "other"}[random.IntN(2)]
		n.pages[fmt.Sprintf("/%s/%d", list, 1+random.IntN(4))] = faults[random.IntN(len(faults))]
	}
	if random.IntN(2) == 0 {
		n.pages.setItems(faults[random.IntN(len(faults))], 20, 21)
	}
}

func (n nights) checkTruth(exit int, listed []int) {
	n.Helper()
	truth := map[string]bool{}
	for _, id := range listed {
		truth[fmt.Sprint("Product ", id)] = true
	}
	live := 0
	for _, line := range n.lines("raw.jsonl") {
		title, isLive := line.Get("title").Str, line.Get("_meta.gone").Str == ""
		if isLive {
			live++
		}
		if !strings.HasPrefix(title, "Product ") || truth[title] && !isLive || exit == 0 && truth[title] != isLive {
			n.Fatalf("after exit %d, %s", exit, line.Raw)
		}
	}
	if exit == 0 {
		equal(n.T, "live items", live, len(truth))
	}
}
