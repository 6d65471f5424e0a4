package browser

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"thresh/collect/fetch"
)

// The name localhost plays the public site, and 127.0.0.1 the private address that it points to.
func TestASiteCannotReachAPrivateAddress(t *testing.T) {
	var reached, tried atomic.Int32
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer private.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/tried" {
			tried.Add(1)
			return
		}
		if r.URL.Path == "/redirect" {
			http.Redirect(w, r, private.URL, http.StatusFound)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		const page = `<h1>public</h1><script src="URL"></script><iframe src="URL"></iframe>
			<iframe srcdoc="<script>fetch('URL', {mode: 'no-cors'})</script>"></iframe>
			<iframe sandbox="allow-scripts" srcdoc="<script>fetch('URL', {mode: 'no-cors'})</script>"></iframe>
			<script>fetch('URL', {mode: 'no-cors'}); new WebSocket('URL'.replace('http', 'ws'))
			const code = new Blob(["fetch('URL', {mode: 'no-cors'}).finally(() => fetch(origin + '/tried'))"])
			new Worker(MAKE(code))
			new SharedWorker(MAKE(code))
			setTimeout(() => {}, 1500)</script>`
		_, _ = w.Write([]byte(strings.NewReplacer("URL", private.URL, "MAKE", "URL.createObjectURL").Replace(page)))
	}))
	defer site.Close()
	public := strings.Replace(site.URL, "127.0.0.1", "localhost", 1)
	identity := fetch.Identity{
		UserAgent: "test",
		Language:  "en",
		Timeout:   20 * time.Second,
		Guard:     fetch.Guard{Trusted: []string{"localhost"}},
	}
	request := func(path string) fetch.Request {
		return fetch.Request{URL: public + path, Admit: func(string) error { return nil }}
	}

	_, err := fetch.NewClient(identity).Fetch(t.Context(), request("/redirect"))
	if known, _ := errors.AsType[*fetch.Error](err); known == nil || known.Kind != fetch.Private {
		t.Errorf("over HTTP: got %v", err)
	}
	fetcher := poolFor(t, identity, t.Logf).Fetcher(Order{})
	page, err := fetcher.Fetch(t.Context(), request("/"))
	page.Close()
	if err != nil || !strings.Contains(string(page.Views[0]), "public") {
		t.Errorf("the public page: got %v", err)
	}
	page, err = fetcher.Fetch(t.Context(), request("/redirect"))
	page.Close()
	if err == nil {
		t.Error("the browser followed the redirect")
	}
	if tried.Load() == 0 {
		t.Error("no worker has tried")
	}
	if count := reached.Load(); count > 0 {
		t.Errorf("the private server got %d requests", count)
	}
}
