package fetch

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"thresh/collect/urls"
)

// longestRefresh is the delay, in seconds, past which a page is meant to be read rather than left.
const longestRefresh = 3

// refresh is a page's order to load another.
type refresh struct {
	seconds int
	// target is empty for a reload, or for what is not an http(s) page.
	target string
}

// refreshTarget returns where a Refresh header or a meta refresh soon sends a browser, or "".
func (p *Page) refreshTarget() string {
	if p.Status/100 != 2 || !p.isHTML() {
		return ""
	}
	var orders []refresh
	if order, ok := parseRefresh(p.Header.Get("Refresh"), urls.NewBase(p.URL, nil)); ok {
		orders = append(orders, order)
	}
	if mayRefresh(p.Views[0]) {
		orders = append(orders, p.metaRefreshes()...)
	}
	// In Chromium the soonest wins, and the last of equals.
	soonest := refresh{seconds: longestRefresh}
	for _, order := range orders {
		if order.seconds <= soonest.seconds {
			soonest = order
		}
	}
	own, _, _ := strings.Cut(p.URL, "#")
	if target, _, _ := strings.Cut(soonest.target, "#"); target == own {
		return ""
	}
	return soonest.target
}

func (p *Page) isHTML() bool {
	contentType := p.ContentType
	if contentType == "" {
		contentType = http.DetectContentType(p.Views[0])
	}
	return strings.Contains(strings.ToLower(contentType), "html")
}

var equivRefresh = regexp.MustCompile(`(?i)^quiv\s*=\s*["']?(refresh|[a-z]*&#)`)

// mayRefresh spares ordinary pages the tokenizer. It looks for the rarest letter of http-equiv, in either case.
func mayRefresh(body []byte) bool {
	for _, letter := range []byte("qQ") {
		rest := body
		for {
			at := bytes.IndexByte(rest, letter)
			if at < 0 {
				break
			}
			window := rest[at:min(at+256, len(rest))]
			if at >= 2 && rest[at-2] == '-' && equivRefresh.Match(window) {
				return true
			}
			rest = rest[at+1:]
		}
	}
	return false
}

// metaRefreshes relies on the tokenizer taking the content of noscript, like that of script, for text.
func (p *Page) metaRefreshes() (orders []refresh) {
	text, charset, _ := p.Decode(p.Views[0], nil) // garbled text leaves the markup readable
	base := urls.NewBase(p.URL, charset)
	hasBase, templates := false, 0
	tokenizer := html.NewTokenizer(bytes.NewReader(text))
	for tokenizer.Next() != html.ErrorToken {
		token := tokenizer.Token()
		opens := token.Type == html.StartTagToken || token.Type == html.SelfClosingTagToken
		switch {
		case token.Type == html.EndTagToken && token.Data == "template":
			templates = max(templates-1, 0)
		case opens && token.Data == "template":
			templates++
		case !opens || templates > 0:
		case token.Data == "base" && !hasBase && attribute(token, "href") != "":
			address, _ := base.Resolve(attribute(token, "href"))
			base = urls.NewBase(cmp.Or(address, p.URL), charset)
			hasBase = true
		case token.Data == "meta" && strings.EqualFold(attribute(token, "http-equiv"), "refresh"):
			if order, ok := parseRefresh(attribute(token, "content"), base); ok {
				orders = append(orders, order)
			}
		}
	}
	return orders
}

func attribute(token html.Token, name string) string {
	for _, attribute := range token.Attr {
		if attribute.Key == name {
			return attribute.Val
		}
	}
	return ""
}

var refreshContent = regexp.MustCompile(`(?is)^\s*(\d+|\.)[\d.]*(?:(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(.*))?$`)

// parseRefresh reads such as "0; url='/next'".
func parseRefresh(content string, base *urls.Base) (refresh, bool) {
	match := refreshContent.FindStringSubmatch(content)
	if match == nil {
		return refresh{}, false
	}
	var order refresh
	order.seconds, _ = strconv.Atoi(match[1]) // 0 for ".5", and the largest int for too many digits
	if reference := strings.TrimSpace(unquote(match[2])); reference != "" {
		order.target, _ = base.Page(reference)
	}
	return order, true
}

// unquote does without the closing quote, as browsers do.
func unquote(text string) string {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return text
	}
	if end := strings.LastIndexByte(text, text[0]); end > 0 {
		return text[1:end]
	}
	return text[1:]
}
