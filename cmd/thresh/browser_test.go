package main

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/htmlindex"
)

// Browser tests run one at a time: each fills the machine.
func withBrowser(t *testing.T) *project {
	needBrowser(t)
	return newProject(t)
}

// pagesOf serves each page under its name, and a list of them all at /list/1.
func pagesOf(t *testing.T, pages ...string) *server {
	return serve(t, func(x *exchange) {
		var number int
		switch _, err := fmt.Sscanf(x.path, "/item/%d", &number); {
		case x.path == "/hang":
			x.hang()
		case x.path == "/slow":
			time.Sleep(400 * time.Millisecond)
			x.reply(200, "fetched")
		case err == nil:
			x.page("%s", pages[number])
		case x.path == "/landing":
			x.page("<h1>landed</h1>")
		default:
			x.page("")
			for i := range pages {
				fmt.Fprintf(x, `<p class=card><a href="/item/%d">see</a>`, i)
			}
		}
	})
}

func TestAJavaScriptOnlySiteReachesTheOutput(t *testing.T) {
	p, site, api := withBrowser(t), serve(t, shop{count: 25, script: true}.handle), serve(t, upper)
	p.job("collect:\n  start: %s/list/1\n  pace: 0\n  pages:%stransform:\n  steps:\n%s",
		site.URL, shopPages, step(api, "input: title"))
	p.thresh(0, "run", "job.yaml", "--json").has("collect.items=25 transform.done=25")
	equal(t, "the last item", p.lines("output.jsonl")[24].Get("[loud,price]").Raw, `["PRODUCT 25",25]`)
}

func TestLateContentIsSeenWithOrWithoutFramesAndWait(t *testing.T) {
	show := func(text string) string {
		return "document.body.insertAdjacentHTML('beforeend', '<h1>" + text + "</h1>')"
	}
	p := withBrowser(t)
	site := pagesOf(t,
		"<script>setTimeout(() => "+show("timer")+", 700)</script>",
		"<script>fetch('/slow').then(r => r.text()).then(t => "+show("' + t + '")+")</script>",
		"<script>requestAnimationFrame(() => requestAnimationFrame(() => "+show("frame")+"))</script>",
		"<p id=p>x</p><script>new IntersectionObserver(e => e[0].isIntersecting && "+
			show("lazy")+").observe(p)</script>",
		"<script>setTimeout(() => location.href = '/landing', 100)</script>",
		"<script>alert(1); confirm(2); onbeforeunload = () => 'stay'</script><h1>dialogs</h1>",
		"<h1>hung image</h1><img src=/hang><script async src=/hang></script>",
		"<h1>clock</h1><p id=c></p><script>setInterval(() => c.textContent = Date.now(), 10)</script>",
		"<x-a><b>slotted</b></x-a><script>document.querySelector('x-a')"+
			".attachShadow({mode: 'closed'}).innerHTML = '<h1>shadow <slot></slot></h1>'</script>",
		"<div><template shadowrootmode=open><h1>declared</h1></template></div>",
		"<script>"+show("' + [Intl.DateTimeFormat().resolvedOptions().timeZone, "+
			"navigator.language, innerWidth, (1.5).toLocaleString()].join(' ') + '")+"</script>",
	)
	const want = "timer,fetched,frame,lazy,landed,dialogs,hung image,clock,shadow slotted,declared," +
		"Asia/Tokyo de-DE 900 1,5"
	for _, frames := range []string{"on-demand", "always"} {
		for _, pages := range []string{shopPages, strings.Replace(shopPages, "wait: h1", "", 1)} {
			p.remove("")
			p.crawl(site, pages, "render: browser", "timeout: 6s", "locale: de-DE",
				"browser: {timezone: Asia/Tokyo, viewport: 900x600, frames: "+frames+"}")
			p.collect(0)
			equal(t, "titles with frames "+frames, p.column("raw.jsonl", "title"), want)
		}
	}
}

// Chromium crashes if two tabs are told to draw at once, and a frame that never ends must not starve the others.
func TestManyTabsNeedingFrames(t *testing.T) {
	const page = "<script>setTimeout(() => " +
		"requestAnimationFrame(() => document.body.innerHTML = '<h1>drawn</h1>'), 250)</script>"
	pages := slices.Repeat([]string{page}, 30)
	p, site := withBrowser(t), pagesOf(t, pages...)
	p.crawl(site, shopPages, "render: browser", "retries: 0")
	p.collect(0).has("items=30 requests=31")

	pages[1] = "<script>requestAnimationFrame(() => { for (;;) {} })</script>"
	p.crawl(pagesOf(t, pages[:8]...), shopPages, "render: browser", "retries: 0", "timeout: 5s")
	p.collect(75, "--accept").has("items=7 failed_pages=1")
}

func TestABrokenPageCostsOnlyItself(t *testing.T) {
	p := withBrowser(t)
	site := serve(t, shop{count: 10, fault: func(x *exchange, kind string, number int) bool {
		switch {
		case kind != "item" || number > 7:
			return false
		case number == 1:
			x.page("<script>for (;;) {}</script><h1>never</h1>")
		case number == 2:
			x.hang()
		case number == 3:
			x.page("<p>no heading</p>")
		case number == 4:
			x.reply(500, "<h1>Server error</h1>")
		case number == 5:
			x.reply(500, "")
		case number == 6:
			x.page("<h1>half a page</h1>%s", strings.Repeat(" ", 4096))
			_ = http.NewResponseController(x.ResponseWriter).Flush()
			x.hang()
		default:
			x.page("<script>for (const held = []; ; ) held.push(new Array(1e6).fill(1.5))</script>")
		}
		return true
	}}.handle)
	p.crawl(site, shopPages, "render: browser", "timeout: 3s", "retries: 0", "concurrency: 3",
		"browser: {args: --js-flags=--max-old-space-size=64}")
	p.collect(75).has("items=3").says(`nothing matched "h1"`, "kept the page busy", "HTTP 500", "crashed")
	equal(t, "reasons", p.column("failed-pages.jsonl", "reason"),
		"timeout,timeout,wait_timeout,http_error,http_error,timeout,browser")
	failure := p.lines("failed-pages.jsonl")[2]
	equal(t, "the kept HTML", strings.Contains(p.read(failure.Get("html").Str), "no heading"), true)
	equal(t, "the screenshot", strings.HasPrefix(p.read(failure.Get("screenshot").Str), "\x89PNG"), true)
}

func TestRecyclingATabKeepsTheSession(t *testing.T) {
	p := withBrowser(t)
	site := serve(t, shop{count: 110, fault: func(x *exchange, kind string, number int) bool {
		if x.number == 1 {
			x.Header().Set("Set-Cookie", "session=1; Path=/")
		}
		lacksCookie := func(string, int) bool { return x.number > 1 && x.request.Header.Get("Cookie") == "" }
		return answering(403, "", lacksCookie)(x, kind, number)
	}}.handle)
	const pages = "\n    list: {wait: a, follow: {list: a.next, item: .card a}}" +
		"\n    item: {wait: h1, fields: {title: h1}}"
	p.crawl(site, pages, "render: browser", "concurrency: 1")
	p.collect(0).has("items=110")
}

func TestALoginServesHTTPToo(t *testing.T) {
	p, members := withBrowser(t), &memberShop{}
	site := serve(t, members.handle)
	const pages = "\n    item: {fields: {sku: {css: script, json: sku}}}"
	login := "login: {url: '" + site.URL + "/login', check: .logout, " +
		"actions: [{fill: '#email', value: a@b.example}, {fill: '#password', value: correct-horse}, click: button]}"
	p.crawl(site, pages, "start: "+site.URL+"/product/{1..30}", "concurrency: 1", login)
	p.collect(0).has("items=30")
	equal(t, "logins", members.logins, 2)
}

func TestLegacyEncodingsReadAlikeBothWays(t *testing.T) {
	for charset, text := range map[string]string{"Shift_JIS": "①髙橋㈱ ～ソ", "EUC-JP": "日本語の表", "windows-1252": "café €"} {
		encoding, _ := htmlindex.Get(charset)
		source := fmt.Sprintf(`<meta charset="%s"><h1>%s</h1><a href="?q=%[2]s">`, charset, text)
		page, _ := encoding.NewEncoder().String(source)
		p, site := withBrowser(t), serve(t, func(x *exchange) {
			x.Header().Set("Content-Type", "text/html")
			x.reply(200, "%s", page)
		})
		p.crawl(site, anyPage)
		p.collect(0).has("items=2")
		equal(t, charset, p.column("raw.jsonl", "title"), text+","+text)
		p.crawl(site, anyPage, "render: browser")
		p.collect(0).has("unchanged=2")
	}
}

func TestListsComeOutWhole(t *testing.T) {
	const rows = "const rows = (from, to) => Array.from({length: Math.min(to, 50) - from}, " +
		"(_, i) => `<li style='height:40px'>${from + i}</li>`).join('');"
	for name, c := range map[string]struct{ page, scroll string }{
		"recycled in a box": {
			page: `<div id=box style="height:300px;overflow:auto"><div style="height:2000px;position:relative">` +
				`<ul id=list style="position:absolute;margin:0"></ul></div></div><script>` + rows +
				`(box.onscroll = () => { const first = Math.floor(box.scrollTop / 40); ` +
				`list.style.top = first * 40 + 'px'; list.innerHTML = rows(first, first + 10) })()</script>`,
			scroll: "true",
		},
		"recycled, fewer than fill the window": {
			page: `<div style="height:2600px"><ul id=list style="position:fixed;top:0"></ul></div><script>` + rows +
				`(onscroll = () => { const first = Math.floor(scrollY / 40); ` +
				`list.innerHTML = rows(first, first + 10) })()</script>`,
			scroll: "true",
		},
		"growing": {
			page: `<ul id=list></ul><p id=end>…</p><script>` + rows +
				`const watch = new IntersectionObserver(e => e[0].isIntersecting && ` +
				`setTimeout(() => { const n = list.children.length;
			if (n < 50) { list.innerHTML += rows(n, n + 10); watch.unobserve(end); watch.observe(end) } }, 150)); ` +
				`watch.observe(end)</script>`,
			scroll: "true",
		},
		"load more": {
			page: `<ul id=list></ul><button id=more>more</button><script>` + rows +
				`(more.onclick = () => fetch('/').then(() => { const n = list.children.length; ` +
				`list.innerHTML += rows(n, n + 10); more.hidden = n == 40 }))()</script>`,
			scroll: "{more: '#more'}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, site := withBrowser(t), serve(t, func(x *exchange) { x.page("%s", c.page) })
			pages := "\n    list: {scroll: " + c.scroll + ", each: li, id: n, fields: {n: {type: number}}}"
			p.crawl(site, pages, "render: browser")
			p.collect(0).has("items=50 partial=false")
			p.collect(0, "--offline").has("unchanged=50")
		})
	}
}

func TestActionsAndThePagesOwnRequests(t *testing.T) {
	p := withBrowser(t)
	site := serve(t, func(x *exchange) {
		if x.path == "/api/search" {
			x.json(map[string][]map[string]string{"hits": {{"query": x.request.URL.RawQuery}, {"query": "second"}}})
			return
		}
		x.page(`<button id=open onclick="document.forms[0].hidden = false">search</button>
			<form id=form hidden ` +
			`onsubmit="fetch('/api/search?' + new URLSearchParams(new FormData(form))); return false">
			<select name=sort><option value=a>Oldest<option value=b>Newest</select><input name=q value=old></form>`)
	})
	p.crawl(site, `
    search:
      actions:
        - {click: '#cookie-banner', optional: true}
        - click: '#open'
        - {select: select, value: Newest}
        - {fill: input, value: "o'k 日"}
        - press: Enter
      each: {xhr: /api/search, json: hits}
      fields: {query: query}`, "render: browser")
	p.collect(0)
	equal(t, "items", p.column("raw.jsonl", "query"), "sort=b&q=o%27k+%E6%97%A5,second")
}

func TestAutoUsesHTTPOnlyWhileItGivesTheSame(t *testing.T) {
	byBrowser := func(site *server) (count int) {
		for _, x := range site.take() {
			if x.request.Header.Get("Upgrade-Insecure-Requests") != "" && strings.HasPrefix(x.path, "/item") {
				count++
			}
		}
		return count
	}
	p, site := withBrowser(t), serve(t, shop{count: 100}.handle)
	// One page at a time, so that the same pages are sampled in every run.
	p.crawl(site, shopPages, "render: auto", "concurrency: 1")
	p.collect(0).has("items=100")
	atMost(t, "product pages in the browser", byBrowser(site), 30)
	p.thresh(0, "try", "job.yaml", "/item/3").says("page type item", "Product 3", "HTTP alone would do")

	// From product 95 on, a script puts the real price in place of a stand-in.
	site.set(shop{count: 100, fault: func(x *exchange, kind string, number int) bool {
		if kind == "item" && number >= 95 {
			x.page(`<h1>Product %d</h1><i class=price>$0</i>`+
				`<script>document.querySelector('i').textContent = '$%[1]d'</script>`, number)
		}
		return kind == "item" && number >= 95
	}}.handle)
	p.collect(0).has("unchanged=100").says("need the browser")
	p.thresh(0, "try", "job.yaml", "/item/99").says("HTTP alone would not do")
}

func TestTryFlagsEmptyFieldsAndWritesNothing(t *testing.T) {
	p, site := parallel(t), serve(t, shop{count: 3, price: "renamed"}.handle)
	p.crawl(site, shopPages)
	p.thresh(0, "try", "job.yaml").says(site.URL+"/item/3", "no link to a page of type list")
	p.thresh(0, "try", "job.yaml", site.URL+"/item/1").says("← empty", "the field price is empty")
	files, _ := os.ReadDir(p.dir)
	temporary, _ := os.ReadDir(p.tmp)
	equal(t, "files", len(files)+len(temporary), 1)
}

func TestNoBrowserSaysWhatToInstall(t *testing.T) {
	p, site := parallel(t), serve(t, shop{count: 3}.handle)
	p.env = []string{"THRESH_BROWSER=" + p.path("none")}
	p.crawl(site, shopPages, "render: browser")
	p.collect(1).says("chromium-headless-shell", "render: http")
	p.thresh(0, "demo").says("no browser was found", "24 done", "8 calls in the first transform, and 0 in the second")
}

func TestDemo(t *testing.T) {
	p := withBrowser(t)
	p.thresh(0, "demo").says("24 new", "122 cm wide", "8 calls in the first transform, and 0 in the second")
	p.write("thresh-demo/shop.yaml", "mine")
	p.thresh(2, "demo").says("not the demo's")
}
