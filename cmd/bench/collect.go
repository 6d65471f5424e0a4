//go:build linux

package main

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"

	"thresh/pipeline/jsonl"
)

const rawFile = "data/job/raw.jsonl"

func (b *bench) shopJob(start, render string) {
	wait := "wait: '#ready', "
	if b.withoutWait {
		wait = ""
	}
	b.job(`collect:
  start: %s
  render: %s
  pace: 0
  pages:
    list: {%[3]sfollow: {list: a.page, item: a.item}}
    item: {%[3]sfields: {title: h1.title, price: .price, sku: .sku, stock: .stock}}
`, start, render, wait)
}

// checkProducts ends the benchmark unless a file has each product once, with the right values.
func (b *bench) checkProducts(name string, count int) {
	seen := map[int]bool{}
	check(jsonl.EachLine(b.path(name), func(line jsonl.Line) bool {
		var got [4]string
		for i, field := range []string{"title", "price", "sku", "stock"} {
			item := jsonl.View(line.Bytes)
			capitalised := strings.ToUpper(field[:1]) + field[1:]
			got[i] = item.Get(field).Str + item.Get(capitalised).Str
		}
		number, _ := strconv.Atoi(strings.TrimPrefix(got[0], "Product "))
		if got != product(number) || seen[number] || number < 1 || number > count {
			log.Fatalf("%s has the wrong record %s", name, line.Bytes)
		}
		seen[number] = true
		return true
	}))
	if len(seen) != count {
		log.Fatalf("%s has %d of %d products", name, len(seen), count)
	}
}

func startOf(shop *httptest.Server, render string, count int) string {
	return fmt.Sprintf("%s/%s/list/%d/1", shop.URL, map[string]string{"http": "s", "browser": "j"}[render], count)
}

func (b *bench) firstNight(shop *httptest.Server, render string, count int) measurement {
	b.shopJob(startOf(shop, render, count), render)
	b.remove("data")
	defer b.checkProducts(rawFile, count)
	return b.threshOnce("collect")
}

// timePeer times a peer's crawl, four pages at a time, and checks its records.
func (b *bench) timePeer(start string, count int, command ...string) measurement {
	env := []string{
		"START=" + start,
		"C=4",
		"OUT=peer.jsonl",
		"XFLAGS=--in-process-gpu --enable-features=NetworkServiceInProcess2",
	}
	return b.median(func() measurement {
		defer b.checkProducts("peer.jsonl", count)
		return b.measure(env, command[0], command[1:]...)
	})
}

func (b *bench) collectJS() {
	const count, peer = 200, "tuned Crawlee"
	shop := newShop(false)
	defer shop.Close()
	crawl := func() measurement { return b.firstNight(shop, "browser", count) }
	waiting := b.row("thresh, 200 pages, with wait", count, b.median(crawl))
	b.withoutWait = true
	plain := b.row("thresh, 200 pages, defaults", count, b.median(crawl))
	b.withoutWait = false
	if crawlee := b.peers.crawlee(); crawlee != "" {
		timed := b.timePeer(startOf(shop, "browser", count), count, "node", crawlee, "puppeteer", "tuned")
		theirs := b.row(peer, count, timed)
		b.ratio(peer+", with wait", theirs, waiting, 4.5)
		b.ratio(peer+", by default", theirs, plain, 4)
	}
	b.verdict(plain.memory < 500, "%d MB; the target is under 500", plain.memory)
}

func (b *bench) collectStatic() {
	const count, peer = 3000, "Colly"
	shop := newShop(false)
	defer shop.Close()
	crawl := func() measurement { return b.firstNight(shop, "http", count) }
	ours := b.row("thresh, 3000 pages", count, b.median(crawl))
	if colly := b.peers.colly(); colly != "" {
		b.ratio(peer, b.row(peer, count, b.timePeer(startOf(shop, "http", count), count, colly, "colly")), ours, 2)
	}
}

func (b *bench) collectSecondNight() {
	const count = 3000
	shop := newShop(true)
	defer shop.Close()
	first := b.row("first night", count, b.median(func() measurement { return b.firstNight(shop, "http", count) }))
	second := b.row("second night, all 304", count, b.median(func() measurement { return b.threshOnce("collect") }))
	b.checkProducts(rawFile, count)
	b.verdict(first.cpu/second.cpu >= 5, "%.1fx less CPU; the target is 5x", first.cpu/second.cpu)
}

func (b *bench) collectScale() {
	shop := newShop(false)
	defer shop.Close()
	small := b.row("3,000 pages", 3000, b.firstNight(shop, "http", 3000))
	large := b.row("30,000 pages", 30_000, b.firstNight(shop, "http", 30_000))
	b.growth(small, large)
}

func (b *bench) collectSoak() {
	shop := newShop(false)
	defer shop.Close()
	small := b.row("200 pages", 200, b.firstNight(shop, "browser", 200))
	large := b.row("2,000 pages", 2000, b.firstNight(shop, "browser", 2000))
	b.growth(small, large)
	half := len(large.trend) * 3 / 5 // the first samples come faster
	early, late := slices.Max(large.trend[:half]), slices.Max(large.trend[half:])
	b.verdict(late <= early*11/10,
		"memory peaks at %d MB in the first half, and %d MB in the second; it should level off", early, late)
}

// collectManual crawls pages, and uses selectors, that nothing was tuned to.
func (b *bench) collectManual() {
	const manual = "/usr/share/doc/postgresql-doc-15/html"
	if _, err := os.Stat(manual); err != nil {
		fmt.Println("  left out:", err)
		return
	}
	site := httptest.NewServer(http.FileServer(http.Dir(manual)))
	defer site.Close()
	for _, c := range [][2]string{
		{"CSS", `{title: title, code: {css: "pre.programlisting, dt > span.term:has(code)", all: true}}`},
		{"XPath", `{title: {xpath: //title}, code: {xpath: "//pre[contains(., 'SELECT')]", all: true}}`},
		{"main content as Markdown", `{title: title, body: {main: true, format: markdown}}`},
	} {
		const job = "collect: {start: '%s/', render: http, pace: 0, pages: {page: {follow: {page: a}, fields: %s}}}"
		b.job(job, site.URL, c[1])
		b.remove("data")
		m, pages := b.threshOnce("collect"), 0
		check(jsonl.EachLine(b.path(rawFile), func(jsonl.Line) bool { pages++; return true }))
		b.row(fmt.Sprintf("PostgreSQL's manual, %d pages, %s", pages, c[0]), pages, m)
	}
}
