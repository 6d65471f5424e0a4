package judge

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"
	"golang.org/x/text/encoding"

	"thresh/collect/dom"
	"thresh/collect/extract"
	"thresh/collect/fetch"
	"thresh/collect/sitemap"
	"thresh/collect/urls"
	"thresh/collect/value"
)

// Job is what reading and judging need to know of a job.
type Job struct {
	Types   []*extract.Type
	Locale  value.Locale
	Charset encoding.Encoding
	// LoggedIn matches on every page that is not a guest's. It is nil for a job without a login.
	LoggedIn *extract.Selector
	// IsLoginHost reports whether logging in goes through a host.
	IsLoginHost func(host string) bool
}

// Reader makes visits of fetched pages. Each goroutine has its own.
type Reader struct {
	*Job
	parser dom.Parser
}

// Parse returns one view of a page, which is good until the reader's next.
func (r *Reader) Parse(page *fetch.Page, view []byte) (*extract.Page, error) {
	text, charset, err := page.Decode(view, r.Charset)
	if err != nil {
		return nil, err
	}
	source := extract.Source{URL: page.URL, Text: text, Charset: charset, XHR: page.XHR, Locale: r.Locale}
	return extract.Parse(&r.parser, source)
}

// Read extracts from every view of a page, and keeps each item and link once. It also returns the last view.
func (r *Reader) Read(kind *extract.Type, page *fetch.Page) (whole extract.Result, last *extract.Page, err error) {
	for i, view := range page.Views {
		last, err = r.Parse(page, view)
		if err != nil {
			return whole, nil, err
		}
		result, err := last.Extract(kind)
		if err != nil {
			return whole, nil, err
		}
		if i > 0 {
			addEarlierViews(&result, whole, kind)
		}
		whole = result
	}
	if len(page.Views) > 1 {
		whole.Links = distinctLinks(whole.Links)
	}
	return whole, last, nil
}

func addEarlierViews(result *extract.Result, earlier extract.Result, kind *extract.Type) {
	// Rows from the page's own requests, and a page's one item, are complete in the last view.
	if kind.Each != nil && kind.Each.XHR == "" {
		result.Items = union(earlier.Items, result.Items)
	}
	result.Links = append(earlier.Links, result.Links...)
	gaveSomething := func(idle extract.Idle) bool { return !slices.Contains(earlier.Idle, idle) }
	result.Idle = slices.DeleteFunc(result.Idle, gaveSomething)
}

// union adds a view's rows to those of earlier views. Equal rows are as many as one view shows at once.
func union(earlier, view []jsontext.Value) []jsontext.Value {
	counts := make(map[uint64]int, len(view))
	for _, row := range earlier {
		counts[xxh3.Hash(row)]++
	}
	for _, row := range view {
		if key := xxh3.Hash(row); counts[key] > 0 {
			counts[key]--
		} else {
			earlier = append(earlier, row)
		}
	}
	return earlier
}

func distinctLinks(links []extract.Link) []extract.Link {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(links, func(link extract.Link) bool {
		key := [2]string{link.Type, link.URL}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// Keys returns the function by which scrolling sees its progress.
func (r *Reader) Keys(kind *extract.Type) func(*fetch.Page, []byte) map[uint64]bool {
	return func(page *fetch.Page, view []byte) map[uint64]bool {
		parsed, err := r.Parse(&fetch.Page{URL: page.URL, RenderedFrom: page.RenderedFrom}, view)
		if err != nil {
			return nil
		}
		result, _ := parsed.Extract(kind)
		// Rows that lack a required field are progress too.
		result.Items = append(result.Items, result.Withheld...)
		result.Links = append(result.Links, result.WithheldLinks...)
		return KeysOf(&result)
	}
}

// KeysOf names each item and link of a result by its content.
func KeysOf(result *extract.Result) map[uint64]bool {
	keys := make(map[uint64]bool, len(result.Items)+len(result.Links))
	twins := map[uint64]uint64{}
	for _, item := range result.Items {
		key := xxh3.Hash(item)
		keys[key+twins[key]] = true
		twins[key]++
	}
	for _, link := range result.Links {
		keys[xxh3.HashStringSeed(link.URL, xxh3.Hash(link.Card))] = true
	}
	return keys
}

// readSitemap returns a sitemap's pages as links of the given type, and its sitemaps as links of none.
func readSitemap(kind *extract.Type, page *fetch.Page) (found extract.Result, err error) {
	entries, err := sitemap.Parse(page.Views[0])
	base := urls.NewBase(page.URL, nil)
	for _, entry := range entries {
		address, ok := base.Page(entry.Location)
		if ok && entry.IsSitemap {
			found.Links = append(found.Links, extract.Link{URL: address})
		} else if ok {
			found.Links = append(found.Links, extract.Link{URL: address, Type: kind.Name, Modified: entry.Modified})
		}
	}
	return found, err
}
