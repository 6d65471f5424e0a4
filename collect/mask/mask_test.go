package mask

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"thresh/collect/extract"
	"thresh/collect/fetch"
)

const session = "sess0123456789abcdef0123"

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func inStart(value, start string) *Secrets {
	return New(Config{Secrets: []string{value}, Starts: []string{start}})
}

func TestPages(t *testing.T) {
	key := inStart("abc/def/0123456789==", "http://h/?key=abc/def/0123456789==")
	one := inStart("1", "http://h/v1/{1..9}?key=1")
	segment := inStart("test", "http://h/api/test/list")
	short := inStart("q7Zk2pX", "http://h/?token=q7Zk2pX")
	proxy, _ := url.Parse("http://me:p%40ss%2Fword1@proxy")
	other := New(Config{
		Secrets: []string{
			"Bearer tok-0123456789", "anything", "k9Zq", "p%40ss%2Fword1", "a1b2", "a=1; jwt=Zx81Kq77pL",
		},
		Settings: []string{"a1b2"},
		Proxy:    proxy,
	})
	other.AddCookies([]fetch.Cookie{{Name: "sid", Value: session}, {Name: "tz", Value: "America/New_York"}})
	other.AddTokens(map[string]string{"app": `{"token":"t0k3nT0k3n99","user":{"id":"5f2b9c81d4e7a3065f2b"}}`})
	for _, c := range []struct {
		secrets    *Secrets
		page, want string // no want means unchanged
	}{
		{key, `abc/def/0123456789== "abc\/def\/0123456789\u003d&#61;"`, `REDACTED_0_ "REDACTED_0_"`},
		{key, "?key=abc%2Fdef%2F0123456789%3D%3D", "?key=REDACTED_0-Q_"},
		{key, "?key=abc/def%2f0123456789%253D%3D", "?key=REDACTED_0-0684_"},
		{one, `"?a=1&amp;key=1" "?key=1&a"`, `"?a=1&amp;key=REDACTED_0_" "?key=REDACTED_0_&a"`},
		{one, "1 key=1 /1/ ?key=12 ?key=1.5 ?monkey=1", ""},
		{segment, `"\/api\/test\/2"`, `"\/api\/REDACTED_0_\/2"`},
		{segment, "a test /test/ /api/tests ?q=test", ""},
		{short, "/a/q7Zk2pX ?t=q7Zk2pX", "/a/REDACTED_0_ ?t=REDACTED_0_"},
		{short, "q7Zk2pX ?t=q7Zk2pXy", ""},
		{other, "tok-0123456789 /a?t=tok-0123456789", "[redacted] /a?t=REDACTED_0_"},
		{other, "anything /anything-goes Bearer anything", "anything /anything-goes Bearer [redacted]"},
		{other, "k9Zq /k9Zq ?k=k9Zq ?s=a1b2", "k9Zq /k9Zq ?k=REDACTED_2_ ?s=a1b2"},
		{other, "p@ss/word1 ?p=p%40ss%2Fword1 bWU6cEBzcy93b3JkMQ==", "[redacted] ?p=[redacted] [redacted]"},
		{other, "sid=" + session + " a;jsessionid=" + session, "sid=[redacted] a;jsessionid=REDACTED_cookie.sid_"},
		{other, "Zx81Kq77pL t0k3nT0k3n99", "[redacted] [redacted]"},
		{other, "America/New_York 5f2b9c81d4e7a3065f2b", ""},
	} {
		if c.want == "" {
			c.want = c.page
		}
		same(t, string(c.secrets.maskBody([]byte(c.page))), c.want)
	}
	same(t, key.Count(), 0)
	same(t, other.Count(), 11)
	same(t, other.Restore("http://h/?p=REDACTED_3_"), "http://h/?p=REDACTED_3_")
	same(t, segment.Message("the latest test"), "the latest test")
	same(t, short.Message("bad q7Zk2pX"), "bad [redacted]")
}

func TestStartURLs(t *testing.T) {
	for _, c := range []struct{ secrets, start, want string }{
		{"1", "http://10.0.0.1/v1/{1..9}?key=1", "http://10.0.0.1/v1/{1..9}?key=REDACTED_0_"},
		{"483920", "http://h/feed/483920.xml", "http://h/feed/REDACTED_0_.xml"},
		{"q7Zk2pX", "http://h/botq7Zk2pX/a", "http://h/botREDACTED_0_/a"},
		{"abc unused-key-1 long-key-2", "http://h/abc?k=long-key-2", "http://h/REDACTED_1_?k=REDACTED_0_"},
		{"ab%2fcd%3D12", "http://h/?k=ab%2fcd%3D12", "http://h/?k=REDACTED_0_"},
	} {
		s := New(Config{Secrets: strings.Fields(c.secrets), Starts: []string{c.start}})
		same(t, s.URL(c.start), c.want)
	}
}

func TestIsCredential(t *testing.T) {
	for _, pair := range []string{
		"sid=" + session, "sid=ab12", "sid=session-0123456789abcdef", "PHPSESSID=qwhdkzmxncbvlaksjdhfgpoiuy",
		"x=eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln", "u=550e8400-e29b-41d4-a716-446655440000",
		"connect.sid=s%3Aab12CD.x9%2Fz", "auth=12345678901234567890", "sid=/b//kltCrYk+cQOC2QEifQ==",
	} {
		name, value, _ := strings.Cut(pair, "=")
		same(t, fmt.Sprint(pair, IsCredential(fetch.Cookie{Name: name, Value: value})), fmt.Sprint(pair, true))
	}
	for _, value := range []string{
		"America/Argentina/Buenos_Aires", "Europe%2FBerlin", "2024-01-02T10:00:00Z", "https://h/a/5f2b9c81d4e7a306",
		"oak-desk-large-2024", "iphone-15-pro-256gb", "red+running+shoes", "jo99@example.com", "en-US", "true",
	} {
		if IsCredential(fetch.Cookie{Name: "session", Value: value, HTTPOnly: true}) {
			t.Errorf("%s is text", value)
		}
	}
	same(t, IsCredential(fetch.Cookie{Name: "last_viewed", Value: "5f2b9c81d4e7a3065f2b"}), false)
}

type fetchFunc func(fetch.Request) (*fetch.Page, error)

func (f fetchFunc) Fetch(_ context.Context, r fetch.Request) (*fetch.Page, error) { return f(r) }

func TestWrapFollowsARotatingSession(t *testing.T) {
	s := New(Config{})
	current, sent := session, ""
	s.AddCookies([]fetch.Cookie{{Name: "sid", Value: current, Domain: "h"}})
	s.AddCookies([]fetch.Cookie{{Name: "sid", Value: "0ther5ite99", Domain: "elsewhere"}})
	site := fetchFunc(func(r fetch.Request) (*fetch.Page, error) {
		sent = r.URL
		current = fmt.Sprintf("%s%02x", session[:20], current[len(current)-2]+current[len(current)-1]*7)
		link := "http://h/?sid=" + current
		return &fetch.Page{
			URL:    link,
			Header: http.Header{"Set-Cookie": {"sid=" + current}},
			Views:  [][]byte{[]byte(link)},
			XHR:    []extract.Exchange{{URL: link, Body: []byte(link)}},
			Served: []string{link},
			Failed: []fetch.FailedRequest{{Kind: link}},
		}, &fetch.Error{Kind: fetch.OffSite, Message: link, Host: "far"}
	})
	const masked = "http://h/?sid=REDACTED_cookie.sid_"
	wrapped := s.Wrap(site, func(address string) bool { return address == masked })
	for range 2 * keptValues {
		want := "http://h/?sid=" + current
		page, err := wrapped.Fetch(t.Context(), fetch.Request{URL: masked})
		same(t, sent, want)
		failure, _ := errors.AsType[*fetch.Error](err)
		same(t, *failure, fetch.Error{Kind: fetch.OffSite, Message: masked, Host: "far"})
		for _, got := range []string{
			page.URL, string(page.Views[0]), page.XHR[0].URL, string(page.XHR[0].Body),
			page.Served[0], page.Failed[0].Kind,
		} {
			same(t, got, masked)
		}
	}
	same(t, len(s.current()) <= keptValues+1, true)
	_, _ = wrapped.Fetch(t.Context(), fetch.Request{URL: "http://far/?REDACTED_cookie.sid_"})
	same(t, sent, "http://far/?REDACTED_cookie.sid_")
	same(t, s.maskError(fetch.ErrTooLarge), fetch.ErrTooLarge)
}
