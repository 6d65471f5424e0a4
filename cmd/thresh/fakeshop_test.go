package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// shop is one night's state of a site with lists of ten products at /list/N, and products at /item/N.
type shop struct {
	count int
	// price is the class of the price's element, and prices those that differ from the product's number.
	price  string
	prices map[int]int
	absent map[int]bool
	// script makes a script write each page.
	script bool
	// fault answers in the shop's place if it returns true.
	fault func(x *exchange, kind string, number int) bool
}

func (s shop) handle(x *exchange) {
	kind, written, _ := strings.Cut(strings.TrimPrefix(x.path, "/"), "/")
	number, _ := strconv.Atoi(written)
	if s.fault != nil && s.fault(x, kind, number) {
		return
	}
	var body strings.Builder
	switch kind {
	case "list":
		for id := number*10 - 9; id <= min(number*10, s.count); id++ {
			if !s.absent[id] {
				fmt.Fprintf(&body, `<p class="card"><a href="/item/%d">see</a> <b>%d</b></p>`, id, s.priceOf(id))
			}
		}
		if number*10 < s.count {
			fmt.Fprintf(&body, `<a class="next" href="%d">next</a>`, number+1)
		}
	case "item":
		class := cmp.Or(s.price, "price")
		fmt.Fprintf(&body, `<h1>Product %d</h1><i class="%s">$%d</i>`, number, class, s.priceOf(number))
	default:
		x.reply(404, "")
		return
	}
	if s.script {
		x.page("<script>Promise.resolve().then(() => document.body.innerHTML = `%s`)</script>", &body)
	} else {
		x.page("%s", &body)
	}
}

func (s shop) priceOf(id int) int { return cmp.Or(s.prices[id], id) }

// answering makes the picked pages answer with a status and a body.
func answering(status int, body string, picked func(kind string, number int) bool) func(*exchange, string, int) bool {
	return func(x *exchange, kind string, number int) bool {
		if picked(kind, number) {
			x.reply(status, "%s", body)
		}
		return picked(kind, number)
	}
}

func only(wanted string, numbers ...int) func(string, int) bool {
	return func(kind string, number int) bool {
		return kind == wanted && (numbers == nil || slices.Contains(numbers, number))
	}
}

const shopPages = `
    list:
      follow: {list: a.next, item: .card a}
    item:
      wait: h1
      fields: {title: h1, price: {css: .price, type: number}}
`

// crawl writes a job for a site. Each setting is "key: value", and replaces the default.
func (p *project) crawl(site *server, pages string, settings ...string) {
	all := withDefaults(settings, "start: "+site.URL+"/list/1", "render: http", "pace: 0", "backoff: 1ms")
	p.job("collect:\n  %s\n  pages:%s", strings.Join(all, "\n  "), pages)
}
