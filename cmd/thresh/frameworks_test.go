package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"strconv"
	"testing"
	"time"

	"thresh/cmd/bench/frameworks"
)

const frameworksJob = `collect:
  start: %s
  pace: 0
  pages:
    list:
      %[2]s
      follow: {list: a.page, item: a.item}
    item:
      %[2]s
      fields: {title: h1.title, price: .price, sku: .sku, stock: .stock, delivery: .delivery}
`

func TestShopsOnRealFrameworksAreReadWhole(t *testing.T) {
	dir := os.Getenv("THRESH_FRAMEWORKS")
	if dir == "" {
		t.Skip("opt in with make test-frameworks")
	}
	for _, framework := range frameworks.All {
		for _, c := range []struct {
			name, wait string
			quiet      bool
		}{
			{name: "busy/default"},
			{name: "busy/wait", wait: "wait: h1"},
			{name: "quiet/default", quiet: true},
			{name: "quiet/wait", wait: "wait: h1", quiet: true},
		} {
			t.Run(fmt.Sprint(framework, "/", c.name), func(t *testing.T) {
				p := withBrowser(t)
				shop, err := frameworks.Serve(dir, framework, c.quiet)
				p.must(err)
				t.Cleanup(shop.Close)
				p.job(frameworksJob, shop.Start(), c.wait)

				started := time.Now()
				run := p.start("collect", "job.yaml", "--json")
				code := run.wait()
				t.Logf("exit %d after %.1f s\n%s", code, time.Since(started).Seconds(), &run.stderr)
				p.hasEveryProduct()
				if c.quiet {
					equal(t, "exit code", code, 0)
					return
				}
				// The 404 is a dead link, and only the 503 a failure.
				equal(t, "exit code", code, 75)
				failed := path.Base(p.column("failed-pages.jsonl", "url"))
				equal(t, "the failed product", failed, strconv.Itoa(frameworks.Down))
				run.has("failed_pages=1 gaps=[]")
			})
		}
	}
}

// hasEveryProduct fails unless the items are the shop's products, each once and with every value right.
func (p *project) hasEveryProduct() {
	p.Helper()
	times := map[int]int{}
	for _, line := range p.lines("raw.jsonl") {
		number, _ := strconv.Atoi(path.Base(line.Get("url").Str))
		if number < 1 || number > frameworks.Products {
			p.Errorf("an item is no product: %s", line.Raw)
			continue
		}
		var got frameworks.Product
		p.must(json.Unmarshal([]byte(line.Raw), &got))
		equal(p.T, fmt.Sprint("product ", number), got, frameworks.ProductOf(number))
		times[number]++
	}
	for number := 1; number <= frameworks.Products; number++ {
		equal(p.T, fmt.Sprint("items of product ", number), times[number], 1)
	}
}
