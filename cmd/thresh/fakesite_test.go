package main

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// pages is a site: the body for each path and query. One that starts with a status, as in "503 down", has that
// status, and "302 /there" is a redirect. Any other path is 404.
type pages map[string]string

var withStatus = regexp.MustCompile(`^(\d\d\d) (.*)$`)

// handler serves the pages as they are now.
func (all pages) handler() func(*exchange) {
	all = maps.Clone(all)
	return func(x *exchange) {
		body, exists := all[x.request.URL.RequestURI()]
		parts := withStatus.FindStringSubmatch(body)
		switch {
		case !exists:
			x.reply(http.StatusNotFound, "")
		case parts == nil:
			x.reply(http.StatusOK, "%s", body)
		case parts[1] == "302":
			http.Redirect(x, x.request, parts[2], http.StatusFound)
		default:
			status, _ := strconv.Atoi(parts[1])
			x.reply(status, "%s", parts[2])
		}
	}
}

// addList adds pages of five cards at /NAME/1 and on, and the products that they link to.
func (all pages) addList(name string, products ...int) pages {
	chunks := slices.Collect(slices.Chunk(products, 5))
	for i, chunk := range chunks {
		var body strings.Builder
		for _, id := range chunk {
			fmt.Fprintf(&body, `<p class="card"><a href="/item/%d">see</a></p>`, id)
			all[fmt.Sprint("/item/", id)] = fmt.Sprintf(`<h1>Product %d</h1><i class="price">%[1]d</i>`, id)
		}
		if i+1 < len(chunks) {
			fmt.Fprintf(&body, `<a class="next" href="/%s/%d">next</a>`, name, i+2)
		}
		all[fmt.Sprintf("/%s/%d", name, i+1)] = body.String()
	}
	return all
}

// setItems gives some products' pages one body, in which {n} is the product's number.
func (all pages) setItems(body string, products ...int) {
	for _, id := range products {
		all[fmt.Sprint("/item/", id)] = strings.ReplaceAll(body, "{n}", strconv.Itoa(id))
	}
}

func through(first, last int) (numbers []int) {
	for n := first; n <= last; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

// nights is a job and its site, which a test changes between crawls.
type nights struct {
	*project
	site  *server
	pages pages
}

func newNights(t *testing.T, all pages, types string, settings ...string) nights {
	n := nights{parallel(t), serve(t, all.handler()), all}
	for i := range settings {
		settings[i] = strings.ReplaceAll(settings[i], "SITE", n.site.URL)
	}
	n.crawl(n.site, types, settings...)
	return n
}

// shopNights has crawled a list of products once.
func shopNights(t *testing.T, count int) nights {
	n := newNights(t, pages{}.addList("list", through(1, count)...), shopPages)
	n.night(0).has(fmt.Sprint("new=", count))
	return n
}

func (n nights) night(code int, flags ...string) *process {
	n.Helper()
	n.site.set(n.pages.handler())
	n.site.take()
	return n.collect(code, flags...)
}

// titles joins those of the live items, or of the gone ones.
func (p *project) titles(gone bool) string {
	p.Helper()
	var titles []string
	for _, line := range p.lines("raw.jsonl") {
		if (line.Get("_meta.gone").Str != "") == gone {
			titles = append(titles, strings.TrimPrefix(line.Get("title").Str, "Product "))
		}
	}
	return strings.Join(titles, ",")
}

var recordedTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)`)

// age moves the last crawl into the past.
func (p *project) age(by time.Duration) {
	p.Helper()
	for _, name := range []string{"crawl/last/journal-1.jsonl", "crawl/history.json"} {
		p.write("data/job/"+name, recordedTime.ReplaceAllStringFunc(p.read(name), func(written string) string {
			when, err := time.Parse(time.RFC3339, written)
			p.must(err)
			return when.Add(-by).Format(time.RFC3339Nano)
		}))
	}
}
