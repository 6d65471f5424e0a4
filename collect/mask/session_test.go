package mask

import (
	"net/http"
	"strings"
	"testing"

	"thresh/collect/fetch"
)

func TestACookieThatOnlyABrowserAcceptsIsLearnt(t *testing.T) {
	const session = "a1b2c3d4e5f6a7b8c9d0"
	s := New(Config{})
	s.AddCookies(nil)
	s.learnCookies(&fetch.Page{URL: "http://a.test/", Header: http.Header{"Set-Cookie": {"app[sid]=" + session}}})
	if got := s.Message("it is " + session); strings.Contains(got, session) {
		t.Errorf("got %q", got)
	}
}
