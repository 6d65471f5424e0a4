//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"thresh/cmd/bench/frameworks"
)

// product is what every crawler must extract for a product's number.
func product(n int) [4]string {
	p := frameworks.ProductOf(n)
	return [4]string{p.Title, p.Price, p.SKU, p.Stock}
}

func prose(random *rand.Rand, count int) string {
	vocabulary := strings.Fields("arrived early sturdy frame easy assembly warm finish smaller than expected " +
		"drawer runs smoothly would buy again café")
	words := make([]string, count)
	for i := range words {
		words[i] = vocabulary[random.IntN(len(vocabulary))]
	}
	return strings.Join(words, " ")
}

func repeat(count int, piece func(i int) string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(piece(i))
	}
	return all.String()
}

// newShop serves a shop of 31 KB pages in the form that the peers expect:
// /s/list/COUNT/1 is rendered on the server, and /j/list/COUNT/1 by a 150 KB
// script, from a request that takes 20 ms.
func newShop(validators bool) *httptest.Server {
	const head = `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Shop</title>` +
		`<link rel="icon" href="data:,"><link rel="stylesheet" href="/shop.css"></head><body>`
	const perList, tail = 50, "</body></html>"
	random := rand.New(rand.NewPCG(1, 1))
	menu := "<nav><ul>" + repeat(60, func(i int) string {
		return fmt.Sprintf(`<li class="menu-item"><a class="category" href="/c/%d">%s</a></li>`, i, prose(random, 2))
	}) + "</ul></nav>"
	reviews := repeat(70, func(i int) string {
		return fmt.Sprintf(`<div class="review"><div class="by"><span class="name">buyer%d</span>`+
			`<span class="stars" data-n="5">*****</span></div><p class="text">%s</p></div>`, i, prose(random, 36))
	})
	style := "nav ul{display:flex;flex-wrap:wrap}.review{margin:8px}" + repeat(400, func(i int) string {
		return fmt.Sprintf(".a%d .b%[1]d{padding:%[1]dpx}\n", i)
	})
	parts := repeat(1250, func(i int) string {
		return fmt.Sprintf("parts.push(function p%d(n){const s=%q;"+
			"for(let i=0;i<4;i++)n=(n*33+s.length+i)%%999983;return n});\n", i, prose(random, 4))
	})
	script := "const parts=[];" + parts + `window.total=parts.reduce((n,f)=>f(n),1);` +
		`fetch('/part'+location.pathname).then(r=>r.text()).then(h=>document.getElementById('app').innerHTML=h)`
	assets := map[string][2]string{
		"/shop.css": {"text/css", style},
		"/shop.js":  {"text/javascript", script},
	}
	content := func(w io.Writer, steps []string) {
		number, _ := strconv.Atoi(steps[len(steps)-1])
		images := repeat(6, func(i int) string {
			return fmt.Sprintf(`<img src="/img/%d-%d.jpg" width="320" height="240" alt="">`, number, i)
		})
		if steps[1] == "item" {
			p := product(number)
			fmt.Fprintf(w, `%s<main id="ready"><h1 class="title">%s</h1>%s<span class="price">%s</span>`+
				`<span class="sku">%s</span>%s<span class="stock">%s</span></main>`,
				menu, p[0], images, p[1], p[2], reviews, p[3])
			return
		}
		count, _ := strconv.Atoi(steps[2])
		fmt.Fprintf(w, `%s<main id="ready">%s`, menu, images)
		for n := (number-1)*perList + 1; n <= min(number*perList, count); n++ {
			fmt.Fprintf(w, `<a class="item" href="/%s/item/%d">item</a> `, steps[0], n)
		}
		for next := number + 1; next <= number+3 && (next-1)*perList < count; next++ {
			fmt.Fprintf(w, `<a class="page" href="/%s/list/%d/%d">more</a> `, steps[0], count, next)
		}
		fmt.Fprint(w, "</main>")
	}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asset, ok := assets[r.URL.Path]; ok {
			w.Header().Set("Content-Type", asset[0])
			w.Header().Set("Cache-Control", "max-age=3600")
			_, _ = io.WriteString(w, asset[1])
			return
		}
		if validators {
			if w.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") != "" {
				w.WriteHeader(http.StatusNotModified)
				return
			}
		}
		page := pages.Get().(*bytes.Buffer)
		defer pages.Put(page)
		page.Reset()
		switch steps := strings.Split(r.URL.Path[1:], "/"); steps[0] {
		case "s":
			page.WriteString(head)
			content(page, steps)
			page.WriteString(tail)
		case "j":
			page.WriteString(head + `<div id="app"></div><script src="/shop.js"></script>` + tail)
		case "part":
			time.Sleep(20 * time.Millisecond)
			content(page, steps[1:])
		default:
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Length", strconv.Itoa(page.Len()))
		_, _ = page.WriteTo(w)
	}))
}

// The shop shares the machine with the crawler, so it must cost little.
var pages = sync.Pool{New: func() any { return new(bytes.Buffer) }}
