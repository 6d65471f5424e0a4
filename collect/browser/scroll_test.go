package browser

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"thresh/collect/fetch"
)

const pager = `<ul id=list></ul><button id=next onclick="go(at + 1)">Next</button><script>let at = 0;
	function go(to) {
		fetch('/beacon?p=' + to).catch(() => {});
		fetch('/api?p=' + to).then(r => r.ok ? r.text() : Promise.reject()).then(title => {
			at = to; list.innerHTML = '<li>' + title; next.className = to == 4 ? 'disabled' : '';
		}).catch(() => {});
	}
	go(1)</script>`

func clicking(more string) Recipe {
	return Recipe{Scroll: &Scroll{On: true, More: selector(more), MaxSteps: 50}}
}

// paged answers with format, given the page's number twice; but the third is left to another handler, if any.
func paged(format string, third http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.FormValue("p"))
		if number == 3 && third != nil {
			third(w, r)
			return
		}
		html(fmt.Sprintf(format, number, number+1))(w, r)
	}
}

func TestAFailedRequestStallsAList(t *testing.T) {
	pool := poolFor(t, local(4*time.Second), t.Logf)
	const beacon = "{GET /beacon HTTP 500 false}]"
	for want, third := range map[string]http.HandlerFunc{
		"[":                               nil,
		"[{GET /api HTTP 503 true} ":      answer(503, "down"),
		"[{GET /api HTTP 403 true} ":      answer(403, "no"),
		"[{GET /api no answer true} ":     hang,
		"[{GET /api network error true} ": drop,
	} {
		origin := serve(t, routes{
			"/{$}":    html(pager),
			"/api":    paged("Book %d of %d", third),
			"/beacon": answer(500, ""),
		})
		order := Order{Recipe: clicking("#next"), XHR: []string{"/api"}}
		page, err := try(t, pool, order, fetch.Request{URL: origin})
		if err != nil || failures(page, origin) != want+beacon || !page.FoundMore || page.Truncated {
			t.Errorf("want %s: got %v, %v", want, page.Failed, err)
		}
	}
}

func TestAClickToAFailedDocumentFailsTheVisit(t *testing.T) {
	pool := poolFor(t, local(3*time.Second), t.Logf)
	for name, third := range map[string]http.HandlerFunc{
		"503":       answer(503, `<a href="?p=4">Next</a>`),
		"empty 503": answer(503, ""),
		"dropped":   drop,
		"hung":      hang,
	} {
		origin := serve(t, routes{"/{$}": paged(`Book %d <a href="?p=%d">Next</a>`, third)})
		page, err := try(t, pool, Order{Recipe: clicking("a")}, fetch.Request{URL: origin + "/?p=1"})
		if err == nil && page.Status != 503 {
			t.Errorf("%s: got status %d", name, page.Status)
		}
	}
}

func TestLargeViewsOverflow(t *testing.T) {
	pool := newPool(t)
	defer func(most int) { mostViewBytes = most }(mostViewBytes)
	mostViewBytes = 200
	origin := serve(t, routes{"/{$}": paged(`Book %d <a href="?p=%d">Next</a>`, nil)})
	page := get(t, pool, clicking("a"), origin)
	if !page.Overflowed || !page.Truncated {
		t.Errorf("overflowed %v, truncated %v", page.Overflowed, page.Truncated)
	}
	page = get(t, pool, clicking("button"), origin)
	if page.Overflowed || page.FoundMore {
		t.Errorf("with no button: overflowed %v, found %v", page.Overflowed, page.FoundMore)
	}
}

func TestDataTablesCannotSkipAFailedPage(t *testing.T) {
	const scripts = "/usr/share/javascript"
	if _, err := os.Stat(scripts + "/jquery-datatables"); err != nil {
		t.Skip("it needs Debian's libjs-jquery-datatables")
	}
	pool := newPool(t)
	for want, third := range map[string]http.HandlerFunc{
		"[]":                         nil,
		"[{GET /api HTTP 503 true}]": answer(503, "down"),
		"[{GET /api an error in the answer true}]": html(`{"error":"down"}`),
	} {
		rows := paged(`{"recordsTotal":5,"recordsFiltered":5,"data":[["Book %d of %d"]]}`, third)
		origin := serve(t, routes{
			"/{$}": html(`<script src=/js/jquery/jquery.js></script>
				<script src=/js/jquery-datatables/jquery.dataTables.js></script>
				<table id=t><thead><tr><th>Title</table><script>$('#t').DataTable({serverSide: true, pageLength: 1,
				ajax: {url: '/api', data: d => { d.p = d.start + 1 }}})</script>`),
			"/js/": http.StripPrefix("/js", http.FileServer(http.Dir(scripts))).ServeHTTP,
			"/api": rows,
		})
		page := get(t, pool, clicking("#t_next"), origin)
		if failures(page, origin) != want || third == nil && len(page.Views) != 5 {
			t.Errorf("want %s: got %v and %d views", want, page.Failed, len(page.Views))
		}
	}
}
