//go:build linux

package main

import (
	"fmt"

	"thresh/cmd/bench/frameworks"
)

// collectFrameworks times thresh with no wait, as someone who knows nothing of the site would run it.
func (b *bench) collectFrameworks() {
	if err := frameworks.CheckBuilt(b.frameworks); err != nil {
		fmt.Println("  left out:", err)
		return
	}
	crawlee := b.peers.crawlee()
	for _, framework := range frameworks.All {
		b.raceFramework(framework, crawlee)
	}
}

func (b *bench) raceFramework(framework frameworks.Framework, crawlee string) {
	const count, peer = frameworks.Products, "tuned Crawlee"
	shop := must(frameworks.Serve(b.frameworks, framework, true))
	defer shop.Close()
	b.server = shop.PID()
	defer func() { b.server = 0 }()

	b.job(`collect:
  start: %s
  pace: 0
  pages:
    list: {follow: {list: a.page, item: a.item}}
    item: {fields: {title: h1.title, price: .price, sku: .sku, stock: .stock}}
`, shop.Start())
	crawl := func() measurement {
		b.remove("data")
		defer b.checkProducts(rawFile, count)
		return b.threshOnce("collect")
	}
	if framework == frameworks.Next {
		crawl() // or the first to run would pay for warming up Next's server
	}
	ours := b.row(fmt.Sprintf("thresh, %s, %d pages", framework, count), count, b.median(crawl))
	if crawlee != "" {
		theirs := b.row(peer, count, b.timePeer(shop.Start(), count, "node", crawlee, "puppeteer", "tuned"))
		check(b.table.Flush())
		fmt.Printf("  → %.1fx %s\n", theirs.seconds/ours.seconds, peer)
	}
}
