package fetch

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"thresh/collect/urls"
)

func meta(content string) string { return `<meta http-equiv="refresh" content="` + content + `">` }

type refreshCase struct {
	body, header, contentType string
	status                    int
	// want is empty where the page stays.
	want string
}

func (c refreshCase) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", cmp.Or(c.contentType, "text/html"))
	if r.RequestURI != "/start" {
		return
	}
	if c.header != "" {
		w.Header().Set("Refresh", c.header)
	}
	w.WriteHeader(cmp.Or(c.status, http.StatusOK))
	fmt.Fprint(w, c.body)
}

var refreshCases = []refreshCase{
	{body: meta("0; url=/a"), want: "/a"},
	{body: `<META CONTENT='3,URL = "a b"' HTTP-EQUIV = Refresh />`, want: "/a%20b"},
	{body: meta("0.5 'a?b=1&amp;c=2"), want: "/a?b=1&c=2"},
	{body: meta("0;url.html"), want: "/url.html"},
	{body: `<base href="/b/"><base href="/c/">` + meta("0;a"), want: "/b/a"},
	{body: meta("0;a") + `<base href="/b/">`, want: "/a"},
	{body: "<meta charset=latin1>" + meta("0;/\xe9?\xe9"), want: "/%C3%A9?%E9"},
	{body: meta("2;/a") + meta("1;/b") + meta("9;/c"), want: "/b"},
	{body: "<template></template><p>" + meta("soon") + meta("0;/a"), want: "/a"},
	{header: "1; url=/a", want: "/a"},
	{header: "2; url=/a", body: meta("0;/b"), want: "/b"},
	{body: meta("4;/a")},
	{body: meta("99999999999999999999;/a")},
	{body: meta("-1;/a")},
	{body: meta("1")},
	{body: meta("1;/start#top")},
	{body: meta("0;javascript:void(0)")},
	{body: `<meta name="refresh" content="0;/a">`},
	{body: "<noscript>" + meta("0;/a") + "</noscript>"},
	{body: "<template><template></template>" + meta("0;/a") + "</template>"},
	{body: "<!--" + meta("0;/a") + "-->"},
	{body: "<script>'" + meta("0;/a") + "'</script>"},
	{body: meta("0;/a"), contentType: "text/plain"},
	{body: meta("0;/a"), status: http.StatusNotFound},
}

func TestRefresh(t *testing.T) {
	for _, c := range refreshCases {
		site, client := serve(t, c.serve)
		if page := mustFetch(t, client, Request{URL: site + "/start"}); page.URL != site+cmp.Or(c.want, "/start") {
			t.Errorf("%+v: got %s", c, page.URL)
		}
	}
}

func FuzzRefresh(f *testing.F) {
	for _, c := range refreshCases {
		f.Add(c.body, c.header)
	}
	f.Fuzz(func(t *testing.T, body, header string) {
		page := &Page{URL: "http://a.test/", Status: http.StatusOK, ContentType: "text/html"}
		page.Header = http.Header{"Refresh": {header}}
		page.Views = [][]byte{[]byte(body)}
		if target := page.refreshTarget(); target == page.URL || target != "" && !urls.IsHTTP(target) {
			t.Errorf("got %q", target)
		}
	})
}

func BenchmarkPageWithoutRefresh(b *testing.B) {
	body := []byte(`<meta http-equiv="X-UA-Compatible">` + strings.Repeat(`<p class="a">A quite plain line.</p>`, 3000))
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		mayRefresh(body)
	}
}
