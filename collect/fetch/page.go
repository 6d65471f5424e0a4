// Package fetch gets pages over plain HTTP, and defines what any way of getting one returns.
package fetch

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"

	"thresh/collect/extract"
)

// MaxPage is the size of the largest page, after decompression.
const MaxPage = 16 << 20

// Request asks for a page.
type Request struct {
	URL string
	// ETag and Modified, from an earlier answer, allow a 304.
	ETag, Modified string
	// Limit, if set, replaces MaxPage and accepts content of any type.
	Limit int
	// Admit says why a redirect must not be followed, or returns nil.
	Admit func(address string) error
}

// Page is a site's answer, whatever its status.
type Page struct {
	// URL is the address after redirects.
	URL         string `json:"url"`
	ContentType string `json:"type"`
	// Views is the body or, from a browser, the document at each stage of scrolling.
	Views [][]byte           `json:"-"`
	XHR   []extract.Exchange `json:"xhr,omitempty"`
	// RenderedFrom is the charset that a browser read the page in. Its views are in UTF-8.
	RenderedFrom string `json:"rendered_from,omitempty"`
	// Truncated means that scrolling stopped at its limit, with items still arriving.
	Truncated bool `json:"truncated,omitzero"`

	Status int         `json:"-"`
	Header http.Header `json:"-"`
}

// Kind says what went wrong. The kinds that are failures appear in failed-pages.jsonl.
type Kind string

// The kinds of Error.
const (
	Network  Kind = "network"
	Timeout  Kind = "timeout"
	Missing  Kind = "wait_timeout"
	Crashed  Kind = "browser"
	TooLarge Kind = "too_large"
	Redirect Kind = "redirect_loop"
	Private  Kind = "private_address"
	// NotPage, OffSite and Disallowed are skipped rather than failed.
	NotPage    Kind = "not_a_page"
	OffSite    Kind = "off_site"
	Disallowed Kind = "disallowed"
	// BrowserLost is no fault of the page.
	BrowserLost Kind = "browser_lost"
)

// Error is a page that could not be had.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error.
func Errorf(kind Kind, format string, args ...any) error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// ErrTooLarge is a page past MaxPage.
var ErrTooLarge = Errorf(TooLarge, "the page is over the limit of 16 MiB")

// CheckType refuses content that is not a page. Plain text passes, as JSON is often served so.
func CheckType(contentType string) error {
	kind, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	kind = strings.TrimSpace(kind)
	if kind == "" || kind == "text/plain" || strings.Contains(kind, "html") || strings.HasSuffix(kind, "json") {
		return nil
	}
	return Errorf(NotPage, "it is %.60s, not a page", kind)
}

var metaCharset = regexp.MustCompile(`(?i)<meta[^>]+charset`)

// Decode returns one view in UTF-8, and the encoding that the page came in (nil for UTF-8).
func (p *Page) Decode(view []byte, override encoding.Encoding) ([]byte, encoding.Encoding) {
	if p.RenderedFrom != "" {
		return view, unlessUnicode(charset.Lookup(p.RenderedFrom))
	}
	found, name, certain := charset.DetermineEncoding(view, p.ContentType)
	if !certain && name == "windows-1252" {
		// That is the answer where the first 1,024 bytes say nothing. Browsers look further.
		if utf8.Valid(view) {
			name = "utf-8"
		} else if at := metaCharset.FindIndex(view); at != nil {
			found, name, _ = charset.DetermineEncoding(view[at[0]:], "")
		}
	}
	if override != nil {
		found, name = override, ""
	}
	if name != "utf-8" || !utf8.Valid(view) {
		view, _ = found.NewDecoder().Bytes(view) // what cannot be decoded becomes U+FFFD
	}
	return bytes.TrimPrefix(view, []byte("\ufeff")), unlessUnicode(found, name)
}

func unlessUnicode(found encoding.Encoding, name string) encoding.Encoding {
	if strings.HasPrefix(name, "utf-") {
		return nil
	}
	return found
}

// IsPlainText reports whether the page is text that is neither HTML nor JSON.
func (p *Page) IsPlainText() bool {
	if !strings.HasPrefix(p.ContentType, "text/plain") || len(p.Views) == 0 {
		return false
	}
	start := bytes.TrimLeft(p.Views[0], "\ufeff \t\r\n")
	return len(start) == 0 || !bytes.ContainsAny(start[:1], "{[<")
}
