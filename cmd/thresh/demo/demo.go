// Package demo is a small shop and a small rate-limited API, for thresh to be shown on.
package demo

import (
	_ "embed"
	"net/http"
	"strings"
	"sync/atomic"

	"golang.org/x/time/rate"
)

// Address is where `thresh demo --serve` listens.
const Address = "127.0.0.1:8470"

//go:embed job.yaml
var job string

// Job returns the job for a demo at origin: for its JavaScript pages, or else its server-rendered ones.
func Job(origin string, withBrowser bool) string {
	list, render := "list", "browser"
	if !withBrowser {
		list, render = "plain/list", "http"
	}
	return strings.NewReplacer("ORIGIN", origin, "LIST", list, "RENDER", render).Replace(job)
}

// Site serves the shop and the API.
type Site struct {
	http.ServeMux
	limit    *rate.Limiter
	answered atomic.Int64
}

// New returns a demo site. Its API allows a little less than thresh's default pace, so that a 429 is seen.
func New() *Site {
	s := &Site{limit: rate.NewLimiter(2, 3)}
	s.Handle("GET /{$}", http.RedirectHandler("/list/1", http.StatusFound))
	s.HandleFunc("GET /{kind}/{number}", serveShell)
	s.HandleFunc("GET /part/{kind}/{number}", servePage("", ""))
	s.HandleFunc("GET /plain/{kind}/{number}", servePage(head, "/plain"))
	s.HandleFunc("POST /api/metric", s.serveMetric)
	return s
}

// Answered returns how many calls the API has answered.
func (s *Site) Answered() int { return int(s.answered.Load()) }
