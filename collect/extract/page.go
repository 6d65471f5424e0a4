package extract

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding"

	"thresh/collect/dom"
	"thresh/collect/urls"
	"thresh/collect/value"
	"thresh/pipeline/jsonl"
)

// Exchange is the answer to one of a page's own requests.
type Exchange struct {
	URL  string `json:"url"`
	Body []byte `json:"body"`
}

// Source is a page as fetched.
type Source struct {
	URL string
	// Text is HTML or JSON in UTF-8, and must not be changed afterwards.
	Text []byte
	// Charset is what the page came in; nil for UTF-8.
	Charset encoding.Encoding
	XHR     []Exchange
	Locale  value.Locale
}

// Page is a parsed page. It is good until its parser's next page.
type Page struct {
	source Source
	root   match
	base   *urls.Base

	misfits []Misfit
	// inherited keeps what rows take from a shared ancestor, so that it is found once.
	inherited map[inheritance][]byte
}

type inheritance struct {
	field *Field
	from  *html.Node
}

// Parse reads a page as JSON if that is what it is, and otherwise as HTML.
func Parse(parser *dom.Parser, source Source) (*Page, error) {
	p := &Page{source: source}
	if text := bytes.TrimSpace(source.Text); len(text) > 0 && (text[0] == '{' || text[0] == '[') {
		if !jsonl.Valid(text) {
			return nil, fmt.Errorf("the page is JSON that is broken, or nested over %d deep", jsonl.MaxDepth)
		}
		p.root.value = jsonl.View(text)
		return p, nil
	}
	var err error
	p.root.node, err = parser.Parse(unsafe.String(unsafe.SliceData(source.Text), len(source.Text)))
	return p, err
}

// Root returns the document, or nil if the page is JSON.
func (p *Page) Root() *html.Node { return p.root.node }

// Has reports whether any element matches.
func (p *Page) Has(selector *Selector) (found bool) {
	locator := &Locator{CSS: selector.Text, css: selector.Matcher}
	p.locate(locator, p.root, nil, false, func(match) bool {
		found = true
		return false
	})
	return found
}

func (p *Page) links() *urls.Base {
	if p.base != nil {
		return p.base
	}
	p.base = urls.NewBase(p.source.URL, p.source.Charset)
	if p.root.node != nil {
		descend(p.root.node, func(n *html.Node) bool {
			href, has := dom.Attr(n, "href")
			if !has || n.DataAtom != atom.Base {
				return n.DataAtom != atom.Body
			}
			if address, ok := p.base.Resolve(href); ok {
				p.base = urls.NewBase(address, p.source.Charset)
			}
			return false
		})
	}
	return p.base
}

// Result is what a page yields.
type Result struct {
	// Items are objects with a member for each field.
	Items []jsontext.Value `json:"items,omitempty"`
	Links []Link           `json:"links,omitempty"`
	// Blank counts the items left out because every field was empty.
	Blank int `json:"blank,omitzero"`
	// Lacking names, for each item left out for it, the required field that it lacked.
	Lacking []string `json:"lacking,omitempty"`
	Misfits []Misfit `json:"misfits,omitempty"`
}

// Link leads to another page.
type Link struct {
	URL  string `json:"url"`
	Type string `json:"type,omitempty"`
	// Card is the fields that carry into the linked page's item.
	Card jsontext.Value `json:"card,omitempty"`
	// Modified is the date that a sitemap gives for the page.
	Modified string `json:"modified,omitempty"`
}

// Misfit is a value that was not of its field's type.
type Misfit struct {
	Field string `json:"field"`
	Text  string `json:"text"`
}

// Extract applies compiled rules.
func (p *Page) Extract(rules *Rules) (result Result, err error) {
	// The XPath and Markdown libraries panic on some input, and that must cost one page, not the night.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("extraction failed: %v", cause)
		}
	}()
	if rules.Fields != nil {
		p.each(rules.Each, func(row match) bool {
			switch object, filled, lacking := p.appendObject(nil, rules.Fields, row); {
			case !filled:
				result.Blank++
			case lacking != "":
				result.Lacking = append(result.Lacking, lacking)
			default:
				result.Items = append(result.Items, object)
			}
			return true
		})
	}
	for _, entry := range rules.Follow {
		seen := map[string]bool{}
		for i := range entry.Value {
			p.follow(&entry.Value[i], func(link Link) {
				if !seen[link.URL] {
					seen[link.URL], link.Type = true, entry.Name
					result.Links = append(result.Links, link)
				}
			})
		}
	}
	result.Misfits = p.misfits
	return result, nil
}

func (p *Page) each(each *Locator, visit visitor) {
	if each == nil {
		visit(p.root)
	} else {
		p.locate(each, p.root, nil, true, visit)
	}
}

func (p *Page) follow(f *Follow, add func(Link)) {
	p.each(f.Each, func(card match) bool {
		p.locate(&f.Locator, card, nil, true, func(m match) bool {
			address, ok := p.linkIn(f, m)
			if !ok {
				return true
			}
			link, lacking := Link{URL: address}, ""
			if f.Each != nil {
				m = card
			}
			if f.Fields != nil {
				link.Card, _, lacking = p.appendObject(nil, f.Fields, m)
			}
			if lacking == "" {
				add(link)
			}
			return true
		})
		return true
	})
}

func (p *Page) linkIn(f *Follow, m match) (string, bool) {
	text := jsonl.Text(m.value)
	switch {
	case m.node == nil:
	case f.Attr != "":
		text, _ = dom.Attr(m.node, f.Attr)
	default:
		// A selector such as li.next means the link within it.
		var has bool
		if text, has = dom.Attr(m.node, "href"); !has {
			descend(m.node, func(n *html.Node) bool {
				text, has = dom.Attr(n, "href")
				return !has
			})
		}
	}
	if text = capture(f.Regex, text); text == "" || m.value.Type == gjson.False {
		return "", false
	}
	if f.URL != "" {
		text = strings.ReplaceAll(f.URL, valueMark, strings.ReplaceAll(url.QueryEscape(text), "+", "%20"))
	}
	return p.links().Page(text)
}
