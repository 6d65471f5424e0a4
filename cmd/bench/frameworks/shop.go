// Package frameworks serves one small shop, built with each of React, Vue and Next, on loopback.
// Its sources are in cmd/thresh/testdata/frameworks, where make frameworks builds them.
package frameworks

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"
)

// Framework is what a shop is built with.
type Framework string

// The frameworks.
const (
	React Framework = "react"
	Vue   Framework = "vue"
	Next  Framework = "next"
)

// All lists the frameworks.
var All = []Framework{React, Vue, Next}

// Shop is a running shop.
type Shop struct {
	server *httptest.Server
	next   *nextServer
}

// CheckBuilt says what is wrong unless the shops have been built in dir.
func CheckBuilt(dir string) error {
	for _, name := range []string{"dist/react.js", "dist/vue.js", "next/.next/BUILD_ID"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("the shops are not built; run make frameworks: %w", err)
		}
	}
	return nil
}

// Serve starts a shop that was built in dir. A quiet one has no stream, polls, workers or broken products.
func Serve(dir string, framework Framework, quiet bool) (*Shop, error) {
	if err := CheckBuilt(dir); err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	shop := &Shop{server: httptest.NewServer(routes)}
	pages := appShell(framework, quiet)
	if framework == Next {
		var err error
		if shop.next, err = startNext(dir, shop.server.URL, quiet); err != nil {
			shop.Close()
			return nil, err
		}
		pages = shop.next.proxy()
		routes.Handle("/_next/", pages)
	}
	assets := serveAssets(filepath.Join(dir, "dist"))
	routes.Handle("/list/{page}", pages)
	routes.Handle("/item/{number}", pages)
	routes.Handle(fmt.Sprint("/item/", Gone), errorPage(http.StatusNotFound))
	routes.Handle(fmt.Sprint("/item/", Down), errorPage(http.StatusServiceUnavailable))
	routes.Handle("/api/", newAPI(quiet))
	routes.Handle("/assets/", http.StripPrefix("/assets", assets))
	routes.Handle("/service-worker.js", assets)
	return shop, nil
}

// Start returns the address of the first list.
func (s *Shop) Start() string { return s.server.URL + "/list/1" }

// PID returns the process of Next's server, or 0 if the shop has none.
func (s *Shop) PID() int {
	if s.next == nil {
		return 0
	}
	return s.next.command.Process.Pid
}

// Close stops the shop.
func (s *Shop) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
	if s.next != nil {
		s.next.stop()
	}
}

func appShell(framework Framework, quiet bool) http.Handler {
	const shell = `<!doctype html><html lang="en" data-quiet="%t"><meta charset="utf-8"><title>Shop</title>` +
		`<link rel="icon" href="data:,"><link rel="stylesheet" href="/assets/shop.css">` +
		`<script type="module" src="/assets/%s.js"></script><div id="app"></div></html>`
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, shell, quiet, framework) })
}

// errorPage has a product's heading, so it becomes an item if its status is missed.
func errorPage(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `<!doctype html><link rel="icon" href="data:,"><h1 class="title">Sorry about that</h1>`)
	}
}

func serveAssets(dir string) http.HandlerFunc {
	files := http.FileServer(http.Dir(dir))
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		w.Header().Set("Cache-Control", "max-age=3600")
		files.ServeHTTP(w, r)
	}
}
