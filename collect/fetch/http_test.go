package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"thresh/collect/urls"
)

// serve starts a site, and returns its address and a client for it.
func serve(t *testing.T, handler http.HandlerFunc) (string, *Client) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client := NewClient(Identity{
		Scope:   urls.Scope{Own: []string{urls.Host(server.URL)}},
		Guard:   Guard{Off: true},
		Timeout: 10 * time.Second,
	})
	t.Cleanup(client.Close)
	return server.URL, client
}

func mustFetch(t *testing.T, client *Client, request Request) *Page {
	t.Helper()
	page, err := client.Fetch(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

// echoCookies sets cookies on a redirect from /set, and elsewhere answers with those that it is sent.
func echoCookies(lines ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/set" {
			w.Header()["Set-Cookie"] = lines
			http.Redirect(w, r, "/caf%C3%A9/echo", http.StatusFound)
			return
		}
		fmt.Fprint(w, r.Header.Get("Cookie"))
	}
}

var setCookieCases = []struct {
	lines []string
	want  string
}{
	{[]string{`a="b"`, `c={"d": [1, 2]}`, `e=f\g h,i`}, `a="b"; c={"d": [1, 2]}; e=f\g h,i`},
	{[]string{"a[b]=1", "c d=2", "é=日本"}, "a[b]=1; c d=2; é=日本"},
	{[]string{"nameless", "a=", " b = c=d ; Secure"}, "nameless; a=; b=c=d"},
	{[]string{"a=1", "b=2; Path=/caf%C3%A9", "c=3; Path=/other"}, "b=2; a=1"},
	{[]string{`a="1`, "b=2", "a=; Max-Age=0"}, "b=2"},
	{[]string{"=a=b", "a=1; Expires=Thu, 01-Jan-70 00:00:01 GMT", "b=2; Domain=.127.0.0.1"}, "b=2"},
	{[]string{"=", "a=1\t2", "__Host-a=1", "b=2; Domain=a.test", "__Host-c=3; Secure; Path=/"}, "__Host-c=3"},
}

func TestSetCookiesGoBackUnchanged(t *testing.T) {
	for _, c := range setCookieCases {
		site, client := serve(t, echoCookies(c.lines...))
		if got := mustFetch(t, client, Request{URL: site + "/set"}).Views[0]; string(got) != c.want {
			t.Errorf("%q: got %q, want %q", c.lines, got, c.want)
		}
	}
}

func TestFileCookiesFollowTheJobsHeader(t *testing.T) {
	site, client := serve(t, echoCookies())
	client.identity.Headers = http.Header{"Cookie": {"job=1;"}}
	cookies, _, _ := ParseCookies([]byte("127.0.0.1\tTRUE\t/\tTRUE\t0\ta[b]\t{\"é\": \"\\\", 1}\n" +
		"127.0.0.1\tFALSE\t/\tFALSE\t0\t\tnameless\n127.0.0.2\tFALSE\t/\tFALSE\t0\tother\t1"))
	client.SetCookies(cookies)
	for range 2 {
		got := mustFetch(t, client, Request{URL: site + "/"}).Views[0]
		if string(got) != `job=1; a[b]={"é": "\", 1}; nameless` {
			t.Errorf("got %q", got)
		}
	}
}

func TestAwaitingATurnIsNotTimed(t *testing.T) {
	site, client := serve(t, echoCookies())
	client.identity.Timeout = 500 * time.Millisecond
	turns := 0
	mustFetch(t, client, Request{URL: site + "/set", AwaitTurn: func() {
		turns++
		time.Sleep(client.identity.Timeout)
	}})
	if turns != 1 {
		t.Errorf("it took %d turns", turns)
	}
}

func TestRefreshesCountAsRedirects(t *testing.T) {
	site, client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		left := r.URL.Query().Get("left")
		w.Header().Set("ETag", `"1"`)
		switch {
		case len(left)%2 == 1:
			http.Redirect(w, r, "/?left="+left[1:], http.StatusFound)
		case left != "":
			fmt.Fprintf(w, `<html><meta http-equiv=refresh content="0;url=?left=%s">`, left[1:])
		}
	})
	page := mustFetch(t, client, Request{URL: site + "/?left=0123456789"})
	if page.URL != site+"/?left=" || page.Header.Get("ETag") != "" {
		t.Errorf("got %s, %v", page.URL, page.Header)
	}
	if page := mustFetch(t, client, Request{URL: site + "/?left=01", Limit: 1000}); page.URL != site+"/?left=01" {
		t.Errorf("a request with a limit went on to %s", page.URL)
	}
	refuse := func(string) error { return Errorf(Disallowed, "no") }
	for want, request := range map[Kind]Request{
		Redirect:   {URL: site + "/?left=0123456789a"},
		Disallowed: {URL: site + "/?left=01", Admit: refuse},
	} {
		_, err := client.Fetch(t.Context(), request)
		if known, ok := errors.AsType[*Error](err); !ok || known.Kind != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestIsOwnHeader(t *testing.T) {
	for name, want := range map[string]bool{
		"Accept-Encoding": true, "if-none-match": true, "RANGE": true, "Host": true, ":authority": true,
		"Accept": false, "Cookie": false, "Referer": false, "Upgrade-Insecure-Requests": false,
	} {
		if IsOwnHeader(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
