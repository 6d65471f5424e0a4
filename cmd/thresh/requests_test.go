package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

const pricedByRequest = `<h1>Product {n}</h1><i class="price">Loading</i><script>fetch("/beacon").catch(() => {})
	fetch("/price/{n}").then(r => r.ok ? r.text() : Promise.reject())
	.then(t => document.querySelector("i").textContent = t)
	</script>`

func TestAPageWhoseOwnRequestFailedOverwritesNothing(t *testing.T) {
	needBrowser(t)
	site := pages{"/beacon": "500 never", "/price/2": "20", "/price/3": "30", "/price/1": "503 down"}
	site.addList("list", 1, 2, 3).setItems(pricedByRequest, 1, 2, 3)
	n := newNights(t, site, "\n    list: {follow: {item: a}}\n    item: {fields: {title: h1, price: i}}",
		"render: browser", "retries: 1", "concurrency: 1")
	// The first page fails before any has shown that such a request can succeed.
	n.night(75).has("items=2 failed_pages=1").says("/price/*")
	site["/price/1"] = "10"
	n.night(0).has("new=1 requests=4")
	site["/price/1"], site["/price/2"], site["/price/3"] = "429 slow", "429 slow", "31"
	n.night(75).has("changed=1 kept=2")
	equal(t, "prices", n.column("raw.jsonl", "price"), "20,31,10")
}

func TestAFailedRequestBehindAClickIsAGap(t *testing.T) {
	needBrowser(t)
	site := pages{"/list/1": `<ul></ul><button onclick="go(n + 1)">Next</button><script>let n
		const go = k => fetch("/rows?p=" + k).then(r => r.json()).then(rows => {
		n = k; document.querySelector("ul").innerHTML = rows.map(row => "<li>" + row).join("")
		document.querySelector("button").disabled = k == 4 }).catch(() => {}); go(1)</script>`}
	fill := func() {
		for page := 1; page <= 4; page++ {
			site[fmt.Sprint("/rows?p=", page)] = fmt.Sprintf("[%d1, %[1]d2]", page)
		}
	}
	fill()
	site["/rows?p=3"] = "503 down"
	const rows = "\n    rows: {scroll: {more: button}, each: li, id: title, fields: {title: {}}}"
	n := newNights(t, site, rows, "render: browser", "retries: 1")
	n.night(75).has("items=4 gaps.0.cause=request_failed")
	n.night(75).has("items=4 gaps.#=1")
	fill()
	n.night(0, "--retry-failed").has("items=8 gaps=[]")
	for _, answer := range []string{`{"error": "database"}`, "<h1>Oops</h1>", "[41, 4", "404 no"} {
		site["/rows?p=4"] = answer
		n.night(75).has("gone=0 kept=2 published=true gaps.#=1")
	}
	// A list may end in a 404.
	n.age(13 * time.Hour)
	n.night(0).has("gone=2")
	n.night(0).has("gaps=[]")
	fill()
	n.night(0).has("new=2")

	fill()
	n.crawl(n.site, strings.Replace(rows, "button}", "button, max_steps: 2}", 1), "render: browser")
	n.night(0).has("gone=0 kept=4 gaps.0.cause=max_steps")
	n.crawl(n.site, strings.Replace(rows, "button}", ".nxet}", 1), "render: browser")
	n.night(65).says(`scroll.more: ".nxet" gave nothing`)
}

func TestPagesThatFailedWaitAreReadOffline(t *testing.T) {
	needBrowser(t)
	mistyped := strings.Replace(shopPages, "wait: h1", "wait: h7", 1)
	n := newNights(t, pages{}.addList("list", 1, 2), mistyped, "render: browser", "timeout: 2s", "retries: 0")
	n.night(65).has("failed_pages=2")
	n.night(65, "--offline").has("failed_pages=2")
	n.crawl(n.site, shopPages, "render: browser")
	n.night(0, "--offline").has("items=2 requests=0")
}

func TestAutoChecksAPageWhoseScriptsAreUnlikeTheSamples(t *testing.T) {
	needBrowser(t)
	site := pages{}.addList("list", through(1, 12)...)
	site["/item/8"] += `<script>document.querySelector("i").textContent = "99"</script>`
	n := newNights(t, site, shopPages, "render: auto", "concurrency: 1")
	n.night(0)
	equal(t, "prices", n.column("raw.jsonl", "price"), "1,2,3,4,5,6,7,99,9,10,11,12")
}

func TestALoginsSecretsReachTheSiteAlone(t *testing.T) {
	const session, password = "s3ss/10n+0123456789abcdef=", "pw7"
	p := withBrowser(t)
	partner := serve(t, func(x *exchange) { x.page("<h1>partner</h1>") })
	site := serve(t, func(x *exchange) {
		loggedIn := strings.Contains(x.request.Header.Get("Cookie"), session)
		switch {
		case x.path == "/in" && x.body.Raw == "p="+password:
			x.Header().Set("Set-Cookie", "sid="+session)
			http.Redirect(x, x.request, "/list/1", http.StatusFound)
		case !loggedIn:
			x.page(`<form method="post" action="/in"><input name="p"></form><p>Wrong: %s</p>`, x.body.Raw)
		case x.path == "/partner":
			http.Redirect(x, x.request, partner.URL, http.StatusFound)
		default:
			escaped := strings.NewReplacer("+", "%2b", "=", "%3D").Replace(session)
			x.page(`<b></b><h1>%v</h1><a href="/order?sid=%s"></a><a href="/partner"></a>`,
				x.request.URL.Query().Get("sid") == session, escaped)
		}
	})
	login := "login: {url: " + site.URL + "/login, " +
		"actions: [{fill: input, value: '${PASSWORD}'}, {press: Enter}], check: b}"
	p.crawl(site, anyPage, login)
	p.env = []string{"PASSWORD=wrong-word"}
	p.leaks("wrong-word", p.collect(77).says("login.html").output())
	equal(t, "the evidence", strings.Contains(p.read("evidence/login.html"), "Wrong: p=[redacted]"), true)
	equal(t, "the screenshot", p.exists("evidence/login.png"), true)

	p.env = []string{"PASSWORD=" + password}
	p.leaks("0123456789abcdef", p.collect(0).output())
	equal(t, "pages that got the session in their address", p.column("raw.jsonl", "title"), "false,true")
	equal(t, "the evidence afterwards", p.exists("evidence/login.html"), false)
}

// The answer takes longer than a long poll is waited for.
func TestSlowRowsBehindAClickAreAwaited(t *testing.T) {
	p := withBrowser(t)
	site := serve(t, func(x *exchange) {
		if x.path != "/rows" {
			x.page(`<ul></ul><button onclick="go(2)">Next</button><script>
				const go = k => fetch("/rows?p=" + k).then(r => r.json()).then(row => {
				document.querySelector("ul").innerHTML = "<li>" + row
				document.querySelector("button").disabled = k == 2 }); go(1)</script>`)
			return
		}
		page := x.request.URL.Query().Get("p")
		if page == "2" {
			time.Sleep(13 * time.Second)
		}
		x.json(page)
	})
	const rows = "\n    rows: {scroll: {more: button}, each: li, fields: {title: {}}}"
	p.crawl(site, rows, "render: browser", "retries: 0")
	p.collect(0).has("items=2")
}
