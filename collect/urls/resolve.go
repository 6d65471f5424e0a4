// Package urls resolves links as a browser does, and decides which belong to a crawl.
package urls

import (
	"net/url"
	"strings"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
)

// Base resolves the links of one page.
type Base struct {
	address string
	// queries encodes what is not ASCII in a query, as browsers do on pages that are not in UTF-8.
	queries encoding.Encoding
	parsed  *whatwg.Url
}

// NewBase returns a resolver for a page at a normalised address. charset is nil for UTF-8.
func NewBase(address string, charset encoding.Encoding) *Base {
	return &Base{address: address, queries: charset}
}

// Resolve returns a reference as an absolute URL of any scheme.
func (b *Base) Resolve(reference string) (string, bool) {
	if resolved, ok := b.resolvePlain(reference); ok {
		return resolved, true
	}
	return b.resolveFully(reference)
}

func (b *Base) resolveFully(reference string) (string, bool) {
	if b.parsed == nil {
		var err error
		if b.parsed, err = whatwg.Parse(b.address); err != nil {
			return "", false
		}
	}
	resolved, err := b.parsed.Parse(b.encodeQuery(reference))
	if err != nil {
		return "", false
	}
	return resolved.Href(false), true
}

// resolvePlain joins a path that needs no normalising, which most links are, at a tenth of the parser's cost.
func (b *Base) resolvePlain(reference string) (string, bool) {
	if reference == "" || reference[0] == '.' || reference[0] == '?' || reference[0] == '#' ||
		strings.Contains(reference, "/.") ||
		strings.HasPrefix(reference, "//") || !IsHTTP(b.address) {
		return "", false
	}
	for i := range len(reference) {
		c := reference[i]
		letter := c|0x20 >= 'a' && c|0x20 <= 'z'
		if !letter && (c < '-' || c > '9') && !strings.ContainsRune("_~?=&+,#", rune(c)) {
			return "", false
		}
	}
	if strings.HasSuffix(reference, "#") || strings.HasSuffix(reference, "?") || strings.Contains(reference, "?#") {
		return "", false
	}
	if reference[0] == '/' {
		return Origin(b.address) + reference, true
	}
	page := b.address
	if end := strings.IndexAny(page, "?#"); end >= 0 {
		page = page[:end]
	}
	return page[:strings.LastIndexByte(page, '/')+1] + reference, true
}

func (b *Base) encodeQuery(reference string) string {
	rest, fragment, hasFragment := strings.Cut(reference, "#")
	path, query, hasQuery := strings.Cut(rest, "?")
	if b.queries == nil || !hasQuery {
		return reference
	}
	encoder := encoding.HTMLEscapeUnsupported(b.queries.NewEncoder())
	var out strings.Builder
	out.WriteString(path + "?")
	for _, r := range query {
		if r < utf8.RuneSelf {
			out.WriteRune(r)
		} else if encoded, err := encoder.String(string(r)); err == nil {
			out.WriteString(url.QueryEscape(encoded))
		}
	}
	if hasFragment {
		out.WriteString("#" + fragment)
	}
	return out.String()
}

// Page returns a reference as the address of a page to fetch: http(s), with no
// credentials, and no fragment unless it is an app's route, such as #/item/1.
func (b *Base) Page(reference string) (string, bool) {
	resolved, ok := b.Resolve(reference)
	if !ok || !IsHTTP(resolved) || strings.Contains(Origin(resolved), "@") {
		return "", false
	}
	if page, fragment, _ := strings.Cut(resolved, "#"); len(fragment) < 2 || fragment[0] != '/' && fragment[0] != '!' {
		return page, true
	}
	return resolved, true
}

// IsHTTP reports whether an address begins with http:// or https://.
func IsHTTP(address string) bool {
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

// Normalise returns an absolute address as Page would.
func Normalise(address string) (string, bool) { return NewBase("about:blank", nil).Page(address) }

// Origin returns the scheme, host and port of a normalised address.
func Origin(address string) string {
	start := strings.Index(address, "//") + 2
	if end := strings.IndexByte(address[start:], '/'); end >= 0 {
		return address[:start+end]
	}
	return address
}

// Host returns the host of a normalised address, with its port unless that is the default.
func Host(address string) string {
	_, host, _ := strings.Cut(Origin(address), "//")
	return host
}

// Target returns the path and query of a normalised address.
func Target(address string) string {
	target, _, _ := strings.Cut(address[len(Origin(address)):], "#")
	return target
}
