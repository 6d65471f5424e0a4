package fetch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"thresh/collect/urls"
)

// Identity is how a crawl presents itself, over HTTP and in a browser alike.
type Identity struct {
	UserAgent string
	Language  string
	// Headers go to the scope's own hosts alone.
	Headers http.Header
	Scope   urls.Scope
	Proxy   *url.URL
	Guard   Guard
	Timeout time.Duration
}

// Client fetches pages without a browser. It is safe for concurrent use.
type Client struct {
	identity  Identity
	transport *http.Transport
	jar       *cookiejar.Jar
	common    http.Header
}

// NewClient returns a client.
func NewClient(identity Identity) *Client {
	c := &Client{identity: identity, transport: http.DefaultTransport.(*http.Transport).Clone()}
	c.transport.Proxy = http.ProxyURL(identity.Proxy)
	c.transport.MaxIdleConns, c.transport.MaxIdleConnsPerHost, c.transport.ReadBufferSize = 0, 256, 64<<10
	if identity.Proxy == nil {
		c.transport.DialContext = identity.Guard.Dial
	}
	c.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
	c.common = http.Header{
		"User-Agent": {identity.UserAgent},
		"Accept":     {"text/html,application/xhtml+xml,application/json;q=0.9,*/*;q=0.8"},
	}
	c.common.Set("Accept-Language", identity.Language)
	return c
}

// Close drops the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// SetCookies adds cookies, each for its own host.
func (c *Client) SetCookies(cookies []Cookie) {
	for _, cookie := range cookies {
		host, shared := strings.CutPrefix(cookie.Domain, ".")
		entry := &http.Cookie{Name: cookie.Name, Path: cookie.Path, Secure: cookie.Secure}
		entry.Value = strings.Trim(cookie.Value, `"`)
		entry.Quoted = entry.Value != cookie.Value
		if shared {
			entry.Domain = host
		}
		c.jar.SetCookies(&url.URL{Scheme: "https", Host: host}, []*http.Cookie{entry})
	}
}

// Get fetches a page. It follows redirects itself, so that each hop is admitted and gets only its own headers.
func (c *Client) Get(ctx context.Context, request Request) (*Page, error) {
	const mostRedirects = 10
	ctx, cancel := context.WithTimeout(ctx, c.identity.Timeout)
	defer cancel()
	address := request.URL
	for range mostRedirects {
		response, err := c.roundTrip(ctx, address, request)
		if err != nil {
			return nil, c.explain(err)
		}
		location := response.Header.Get("Location")
		if response.StatusCode/100 != 3 || response.StatusCode == http.StatusNotModified || location == "" {
			page := &Page{
				URL:         address,
				Status:      response.StatusCode,
				Header:      response.Header,
				ContentType: response.Header.Get("Content-Type"),
			}
			err = page.read(response, request.Limit)
			_ = response.Body.Close()
			return page, c.explain(err)
		}
		_ = response.Body.Close()
		var ok bool
		if address, ok = urls.NewBase(address, nil).Page(location); !ok {
			return nil, Errorf(OffSite, "it redirects to something that is not an http(s) page")
		}
		if err := request.Admit(address); err != nil {
			return nil, err
		}
	}
	return nil, Errorf(Redirect, "it redirects more than %d times", mostRedirects)
}

func (c *Client) roundTrip(ctx context.Context, address string, asked Request) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strayPercent(address), nil)
	if err != nil {
		return nil, Errorf(NotPage, "its address is not valid")
	}
	maps.Copy(request.Header, c.common)
	if c.identity.Scope.Owns(address) {
		maps.Copy(request.Header, c.identity.Headers)
	}
	// After a redirect, the validators could be of another page.
	if asked.ETag != "" && address == asked.URL {
		request.Header["If-None-Match"] = []string{asked.ETag}
	}
	if asked.Modified != "" && address == asked.URL {
		request.Header["If-Modified-Since"] = []string{asked.Modified}
	}
	for _, cookie := range c.jar.Cookies(request.URL) {
		request.AddCookie(cookie)
	}
	response, err := c.transport.RoundTrip(request)
	if err == nil && response.Header["Set-Cookie"] != nil {
		c.jar.SetCookies(request.URL, response.Cookies())
	}
	return response, err
}

// strayPercent escapes a % that browsers let stand in a path but net/url refuses.
func strayPercent(address string) string {
	path, _, _ := strings.Cut(address, "?")
	if _, err := url.PathUnescape(path); err == nil {
		return address
	}
	return strings.ReplaceAll(path, "%", "%25") + address[len(path):]
}

func (p *Page) read(response *http.Response, limit int) error {
	if limit == 0 {
		if err := CheckType(p.ContentType); err != nil && p.Status/100 == 2 {
			return err
		}
		limit = MaxPage
	}
	if p.Status == http.StatusNotModified {
		return nil
	}
	// Room for a final read of nothing saves growing the buffer for it.
	body := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), int64(limit))+bytes.MinRead))
	_, err := body.ReadFrom(io.LimitReader(response.Body, int64(limit)+1))
	p.Views = [][]byte{body.Bytes()}
	if body.Len() > limit {
		return Errorf(TooLarge, "the page is over the limit of %d MiB", limit>>20)
	}
	return err
}

func (c *Client) explain(err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return Errorf(Timeout, "the page did not arrive within %s", c.identity.Timeout)
	}
	return Errorf(Network, "%v", err)
}
