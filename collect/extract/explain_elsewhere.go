package extract

import (
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
	"thresh/pipeline/words"
)

// Iframe is a document within the page, which fields do not see into.
type Iframe struct {
	// URL is empty if the document is in Srcdoc.
	URL    string
	Srcdoc string
	// Locator gives the frame's address, or the text of its srcdoc.
	Locator string
}

// Iframes returns the page's frames that have a srcdoc or an http(s) address.
func (p *Page) Iframes() (frames []Iframe) {
	if p.root.node == nil {
		return nil
	}
	x := &explainer{Page: p}
	counts := map[string]int{}
	descend(p.root.node, func(n *html.Node) bool {
		if n.DataAtom != atom.Iframe && n.DataAtom != atom.Frame {
			return true
		}
		counts[n.Data]++
		if frame, ok := x.describeIframe(n, counts[n.Data]); ok {
			frames = append(frames, frame)
		}
		return len(frames) < mostVerified
	})
	return frames
}

// describeIframe takes the number of the element among those with its tag, from 1.
func (x *explainer) describeIframe(n *html.Node, number int) (frame Iframe, ok bool) {
	keys := locatorKeys{}.with("xpath", fmt.Sprintf("(//%s)[%d]", n.Data, number))
	if id, _ := dom.Attr(n, "id"); id != "" && classOrID.FindString("#"+id) == "#"+id {
		keys = locatorKeys{}.with("css", n.Data+"#"+id)
	} else if number == 1 {
		keys = locatorKeys{}.with("css", n.Data)
	}
	if frame.Srcdoc, _ = dom.Attr(n, "srcdoc"); frame.Srcdoc != "" {
		frame.Locator = keys.with("attr", "srcdoc").with("format", "text").String()
		_, ok = x.verify("", frame.Locator, x.root)
		return frame, ok
	}
	for _, name := range []string{"src", "data-src"} {
		frame.Locator = keys.with("attr", name).String()
		if value, _ := x.verify("", frame.Locator, x.root); strings.HasPrefix(value.Str, "http") {
			frame.URL, ok = x.links().Page(value.Str)
			return frame, ok
		}
	}
	return frame, false
}

// Holds reports whether another page has what an explanation's own page lacks, by the job's own locator.
// The suggestion says neither where this page is nor how to reach it.
func (p *Page) Holds(e *Explanation) (found Suggestion, holds bool) {
	x := &explainer{Page: p}
	if f := e.sought.field; f.findsNodes() {
		elsewhere := Explanation{sought: sought{scope: p.root}}
		survive(func() { holds = x.offer(&elsewhere, "", keysOf(f)) })
		if holds {
			found = elsewhere.Suggestions[0]
		}
	}
	return found, holds
}

// SuggestInFrame adds to an explanation if p, the document of one of its page's frames, has the data.
func (p *Page) SuggestInFrame(e *Explanation, frame Iframe) {
	found, holds := p.Holds(e)
	if !holds {
		x := &explainer{Page: p}
		s := e.sought
		s.scope = p.root
		s.isNested = false
		inJSON := x.searchJSON(s, x.jsonHolders(s))
		if inJSON == nil {
			return
		}
		found = inJSON[0]
	}
	if frame.URL != "" {
		found.Where = "the iframe " + words.Excerpt(frame.URL, 200)
		found.Advice = "frames are not read: start at that address, or follow " + frame.Locator + " to a page type"
	} else {
		found.Where = "an iframe's srcdoc"
		found.Advice = "frames are not read: take its text with " + frame.Locator + ", and add a regex"
	}
	e.Suggestions = append(e.Suggestions, found)
}

// SuggestInRequests adds to an explanation if an answer to one of p's own requests has the data.
func (p *Page) SuggestInRequests(e *Explanation, advice string) {
	x := &explainer{Page: p}
	for _, found := range x.searchJSON(e.sought, x.requestHolders()) {
		found.Advice = advice
		e.Suggestions = append(e.Suggestions, found)
	}
}
