package collect

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"thresh/collect/dom"
	"thresh/collect/extract"
	"thresh/collect/fetch"
	"thresh/collect/sitemap"
	"thresh/collect/urls"
	"thresh/pipeline/jsonl"
)

// reader makes items and links of fetched pages. Each goroutine has its own.
type reader struct {
	plan   *Plan
	parser dom.Parser
}

// reading is what a page turned out to be.
type reading struct {
	extract.Result
	sign  extract.Sign
	guest bool
}

func (r *reader) parse(page *fetch.Page, view []byte, xhr []extract.Exchange) (*extract.Page, error) {
	text, charset := page.Decode(view, r.plan.charset)
	source := extract.Source{URL: page.URL, Text: text, Charset: charset, XHR: xhr, Locale: r.plan.config.Locale}
	return extract.Parse(&r.parser, source)
}

// read extracts from every view of a page, and keeps each item and link once.
func (r *reader) read(kind *pageType, page *fetch.Page) (reading, error) {
	var whole reading
	// Rows from the page's own requests, and a page's one item, are complete in the last view.
	rowsInEveryView := kind.Each != nil && kind.Each.XHR == ""
	for i, view := range page.Views {
		parsed, err := r.parse(page, view, page.XHR)
		if err != nil {
			return whole, err
		}
		result, err := parsed.Extract(&kind.Rules)
		if err != nil {
			return whole, err
		}
		if rowsInEveryView && i > 0 {
			result.Items = append(whole.Items, result.Items...)
		}
		result.Links = append(whole.Links, result.Links...)
		whole.Result = result
		if i == 0 {
			whole.sign = parsed.Sign(isScant(result))
			whole.guest = r.plan.config.Login != nil && parsed.Root() != nil && !parsed.Has(r.plan.config.Login.Check)
		}
	}
	if len(page.Views) > 1 {
		whole.Items = distinct(whole.Items, func(item jsontext.Value) string { return string(item) })
		whole.Links = distinct(whole.Links, func(link extract.Link) string { return link.Type + " " + link.URL })
	}
	return whole, nil
}

func distinct[T any](list []T, name func(T) string) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(element T) bool {
		key := name(element)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// isScant reports whether a page gave no links, and at most an item with half of its fields.
func isScant(result extract.Result) bool {
	if len(result.Links) > 0 || len(result.Items) > 1 {
		return false
	}
	balance := 0
	for _, item := range result.Items {
		jsonl.View(item).ForEach(func(_, value gjson.Result) bool {
			if jsonl.Blank(value) {
				balance--
			} else {
				balance++
			}
			return true
		})
	}
	return balance <= 0
}

// keys is how scrolling sees its progress.
func (r *reader) keys(kind *pageType) func(*fetch.Page, []byte) map[uint64]bool {
	return func(page *fetch.Page, view []byte) map[uint64]bool {
		parsed, err := r.parse(page, view, nil)
		if err != nil {
			return nil
		}
		result, _ := parsed.Extract(&kind.Rules)
		return keysOf(result)
	}
}

// readSitemap returns a sitemap's pages as links of the given type, and its sitemaps as links of none.
func readSitemap(kind *pageType, page *fetch.Page) (reading, error) {
	entries, err := sitemap.Parse(page.Views[0])
	var found reading
	base := urls.NewBase(page.URL, nil)
	for _, entry := range entries {
		if address, ok := base.Page(entry.Location); ok && entry.IsSitemap {
			found.Links = append(found.Links, extract.Link{URL: address})
		} else if ok {
			found.Links = append(found.Links, extract.Link{URL: address, Type: kind.name, Modified: entry.Modified})
		}
	}
	return found, err
}
