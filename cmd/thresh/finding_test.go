package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

const anyPage = "\n    page:\n      follow: {page: a}\n      fields: {title: h1}\n"

func TestOnlyTheJobsPagesAreFetchedAndEachOnce(t *testing.T) {
	p, other := parallel(t), serve(t, func(x *exchange) { x.page("<h1>other</h1>") })
	site := serve(t, func(x *exchange) {
		switch x.path {
		case "/list/1":
			x.page(`<h1>home</h1><a href="../a#top"></a><a href=" /x/../a "></a>`+
				`<a href="HTTP://%s/a"></a><a href="/日本 語"></a>
				<a href="mailto:a@b"></a><a href="javascript:go()"></a><a href="file:///etc/passwd"></a>`+
				`<a href="%s/"></a><a href="/away"></a>
				<a href="/photo.JPG"></a><a href="/download"></a><a href="/dead"></a>`+
				`<a href="/private/x"></a><a href="/old/x"></a>`, x.request.Host, other.URL)
		case "/away":
			http.Redirect(x, x.request, other.URL, http.StatusFound)
		case "/download":
			x.Header().Set("Content-Type", "application/zip")
		case "/dead":
			x.reply(404, "")
		default:
			x.page("<h1>%s</h1>", x.path)
		}
	})
	site.setRobots(200, "User-agent: *\nDisallow: /private")
	for _, render := range renders(t) {
		p.remove("")
		p.crawl(site, anyPage, render, "exclude: /old/", "headers: {X-Token: t}")
		p.collect(0).has("requests=6 dead_links=1 disallowed=1 skipped_links=4 failed_pages=0")
		equal(t, "titles", p.column("raw.jsonl", "title"), "home,/a,/日本 語")
		equal(t, "requests to another host", other.calls(), 0)

		hosts := "hosts: " + strings.TrimPrefix(other.URL, "http://")
		p.crawl(site, anyPage, render, hosts, "headers: {X-Token: t}", "include: '/$|away'")
		p.collect(0, "--accept")
		for _, x := range other.take() {
			equal(t, "the header on another host", x.request.Header.Get("X-Token"), "")
		}
		own := site.take()[0].request
		equal(t, "the job's own host", own.Header.Get("X-Token")+" "+own.UserAgent(), "t thresh")
	}
}

// renders lists the ways of fetching that this machine has.
func renders(t *testing.T) []string {
	ways := []string{"render: http"}
	t.Run("browser", func(t *testing.T) {
		needBrowser(t)
		ways = append(ways, "render: browser")
	})
	return ways
}

func TestStartsExpandAndNameTheirType(t *testing.T) {
	p, site := parallel(t), serve(t, shop{count: 10, fault: answering(404, "", only("item", 24))}.handle)
	p.crawl(site, shopPages, fmt.Sprintf("start: [%s/list/1, {url: '%[1]s/item/{20..24..2}', type: item}]", site.URL))
	p.collect(0).has("items=12 dead_links=1")
}

func TestPagingEndsWhenNothingIsNew(t *testing.T) {
	for name, items := range map[string]func(page int) int{
		"the last page repeats": func(page int) int { return min(page, 3) },
		"the pages go round":    func(page int) int { return page%3 + 1 },
		"the pages are empty":   func(page int) int { return page * max(min(4-page, 1), 0) },
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t)
			site := serve(t, shop{fault: func(x *exchange, _ string, page int) bool {
				row := fmt.Sprintf("<li>row %d</li>", items(page))
				x.page(`%s<a href="%d">next</a>`, strings.Repeat(row, min(items(page), 1)), page+1)
				return true
			}}.handle)
			p.crawl(site, "\n    list: {each: li, fields: {text: {}}, follow: {list: a}}")
			requests := map[bool]int{false: 6, true: 53}[name == "the pages are empty"]
			p.collect(0).has(fmt.Sprint("items=3 gaps=[] requests=", requests))
		})
	}
}

func TestAFailedSitemapLosesNothing(t *testing.T) {
	p := parallel(t)
	sitemaps := func(broken bool) func(*exchange, string, int) bool {
		return func(x *exchange, kind string, number int) bool {
			switch {
			case kind == "index.xml":
				x.reply(200, "<sitemapindex><sitemap><loc>/map/1</loc></sitemap>"+
					"<sitemap><loc>/map/2</loc></sitemap></sitemapindex>")
			case kind == "map" && number == 2 && broken:
				x.reply(503, "")
			case kind == "map":
				w := gzip.NewWriter(x)
				fmt.Fprintf(w, "<urlset><url><loc>http://%s/item/%d</loc><lastmod>2024-01-01</lastmod></url></urlset>",
					x.request.Host, number)
				_ = w.Close()
			}
			return kind != "item"
		}
	}
	site := serve(t, shop{fault: sitemaps(false)}.handle)
	site.setRobots(200, "Sitemap: /index.xml")
	const pages = "\n    page: {fields: {title: h1}, skip_unchanged: 1d}"
	p.crawl(site, pages, "start: []", "sitemap: "+site.URL+"/robots.txt")
	p.collect(0).has("items=2")
	p.thresh(0, "try", "job.yaml").says("Product 1")
	site.take()
	site.set(shop{fault: sitemaps(true)}.handle)
	p.collect(75).has("gone=0 unchanged=2 gaps.#=1").says("/map/2")
	equal(t, "pages fetched: the one behind the gap, whose date is not known", site.callsTo("/item"), 1)
}

func TestRobotsAndRetryAfter(t *testing.T) {
	p, site := parallel(t), serve(t, shop{count: 2}.handle)
	p.crawl(site, shopPages)
	site.setRobots(503, "")
	p.collect(75).says("robots.txt").has("requests=0")

	site.setRobots(200, "User-agent: *\nCrawl-delay: 0.2")
	started := time.Now()
	p.collect(0).has("items=2")
	equal(t, "the crawl delay is kept", site.take()[2].time.Sub(started) >= 400*time.Millisecond, true)

	site.setRobots(404, "")
	site.set(shop{count: 2, fault: func(x *exchange, _ string, _ int) bool {
		x.Header().Set("Retry-After", "1")
		return answering(429, "", func(string, int) bool { return x.number == 1 })(x, "", 0)
	}}.handle)
	p.collect(0)
	log := site.take()
	equal(t, "Retry-After is kept", log[1].time.Sub(log[0].time) >= time.Second, true)

	site.setRobots(200, "User-agent: thresh\nDisallow: /")
	p.collect(65).says("disallowed by robots.txt")
}

func TestAHostilePageFailsAlone(t *testing.T) {
	var bomb bytes.Buffer
	w := gzip.NewWriter(&bomb)
	_, _ = w.Write(make([]byte, 200<<20))
	_ = w.Close()
	p := parallel(t)
	site := serve(t, shop{count: 10, fault: func(x *exchange, kind string, number int) bool {
		x.Header().Set("Content-Type", "text/html")
		switch {
		case kind != "item" || number > 5:
			return false
		case number == 1:
			x.Header().Set("Content-Encoding", "gzip")
			_, _ = x.Write(bomb.Bytes())
		case number == 2:
			for err := error(nil); err == nil; {
				_, err = x.Write(bytes.Repeat([]byte("<p>more"), 1<<14))
			}
		case number == 3:
			x.page("%s", strings.Repeat("<div>", 50_000))
		case number == 4:
			http.Redirect(x, x.request, x.path, http.StatusFound)
		default:
			x.reply(200, "%s", strings.Repeat("[", 1<<20))
		}
		return true
	}}.handle)
	p.crawl(site, shopPages)
	p.collect(75).has("items=5").says("16 MiB", "512 deep")
	equal(t, "reasons", p.column("failed-pages.jsonl", "reason"),
		"too_large,too_large,unreadable,redirect_loop,unreadable")
}

func TestAKeyInAStartURLReachesTheSiteAlone(t *testing.T) {
	const key = "key-0123456789"
	p := parallel(t)
	site := serve(t, func(x *exchange) {
		hasKey := strings.Contains(x.request.URL.RawQuery, key)
		x.page(`<h1>%v</h1><a href="/next?key=%s"></a><a href="/next?%[2]s"></a>`, hasKey, key)
	})
	p.env = []string{"SITE_KEY=" + key}
	p.crawl(site, anyPage, "start: "+site.URL+"/?key=${SITE_KEY}")
	p.leaks(key, p.collect(0).output())
	equal(t, "pages that got the key", p.column("raw.jsonl", "title"), "true,true,true")
}

func TestCookiesFromAFileAndAProxy(t *testing.T) {
	const session = "0123456789abcdef0123"
	p := parallel(t)
	// The proxy answers for a host that does not exist.
	proxy := serve(t, func(x *exchange) {
		if x.request.Header.Get("Proxy-Authorization") == "" {
			x.Header().Set("Proxy-Authenticate", `Basic realm="proxy"`)
			x.reply(407, "")
			return
		}
		x.page("<h1>%s %s %s</h1>", x.request.Host, x.request.Header.Get("Cookie"), x.request.UserAgent())
	})
	for _, render := range renders(t) {
		for _, cookies := range []string{
			"\ufeff# Netscape\r\n#HttpOnly_shop.test\tFALSE\t/\tFALSE\t0\tsid\t" + session + "\r\n" +
				"other.test\tFALSE\t/\tFALSE\t0\tx\ty\r\n",
			`{"cookies":[{"name":"sid","value":"` + session + `","domain":".shop.test"}]}`,
		} {
			p.write("cookies", cookies)
			p.crawl(proxy, anyPage, render, "start: http://shop.test/", "cookies: cookies", "user_agent: mine/1",
				"proxy: "+strings.Replace(proxy.URL, "//", "//u:p@", 1))
			p.leaks(session, p.collect(0).output())
			equal(t, "what the site saw", p.column("raw.jsonl", "title"), "shop.test sid=[redacted] mine/1")
		}
	}
}
