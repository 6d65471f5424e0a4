package browser

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"thresh/collect/fetch"
	"thresh/pipeline"
	"thresh/pipeline/jobfile"
)

func TestWithoutABrowserThereIsNoPage(t *testing.T) {
	pool := NewPool(Config{Path: t.TempDir() + "/absent"}, local(time.Second), t.Logf)
	page, err := pool.Fetcher(Order{}).Fetch(t.Context(), fetch.Request{})
	_, stops := errors.AsType[*pipeline.Error](err)
	if page != nil || !stops {
		t.Errorf("got %v, %v", page, err)
	}
}

func TestAdmitMayWaitAndRefuse(t *testing.T) {
	pool := newPool(t)
	admitting := make(chan struct{})
	framed := make(chan struct{})
	origin := serve(t, routes{
		"/{$}": html(`<script>
			fetch('/admitting').then(() => document.body.innerHTML = '<iframe src=/frame></iframe>');
			setTimeout(() => location = '/away')</script><body>`),
		"/admitting": func(_ http.ResponseWriter, r *http.Request) {
			select {
			case <-admitting:
			case <-r.Context().Done():
			}
		},
		"/frame": func(http.ResponseWriter, *http.Request) { close(framed) },
	})
	refusal := &fetch.Error{Kind: fetch.OffSite, Host: "elsewhere"}
	turns := 0
	// A frame loads only if the tab's events are handled meanwhile.
	admit := func(string) error {
		close(admitting)
		select {
		case <-framed:
		case <-t.Context().Done():
		}
		return refusal
	}
	_, err := try(t, pool, Order{}, fetch.Request{URL: origin, Admit: admit, AwaitTurn: func() { turns++ }})
	if !errors.Is(err, refusal) || turns != 1 {
		t.Errorf("got %v after %d turns", err, turns)
	}
}

func TestWaitOutlastsARefresh(t *testing.T) {
	pool := newPool(t)
	origin := serve(t, routes{
		"/old":  html(`<meta http-equiv=refresh content="1; URL='/new'"><h1>Moving</h1>`),
		"/new":  html(`<h1>Arrived</h1>`),
		"/self": html(`<meta http-equiv=refresh content="2; url=/self"><h1>Staying</h1>`),
		"/late": html(`<meta http-equiv=refresh content="30; url=/new"><h1>Staying</h1>`),
	})
	for path, want := range map[string]string{"/old": "Arrived", "/self": "Staying", "/late": "Staying"} {
		wantText(t, get(t, pool, Recipe{Wait: selector("h1")}, origin+path), want)
	}
}

func TestUnreadyMeansThatOnlyTheWaitFailed(t *testing.T) {
	pool := poolFor(t, local(3*time.Second), t.Logf)
	origin := serve(t, routes{"/{$}": html(`<p>No results<script>fetch('/api').then(r => r.text())</script>`),
		"/api": html(`[]`)})
	order := Order{Recipe: Recipe{Wait: selector("li")}, XHR: []string{"/api"}}
	page, err := try(t, pool, order, fetch.Request{URL: origin})
	if err == nil || !page.Unready || len(page.XHR) != 1 {
		t.Errorf("got %v, unready %v, answers %v", err, page.Unready, page.XHR)
	}
	wantText(t, page, "No results")
	order.Recipe.Actions = []Action{{Click: selector("button")}}
	page, err = try(t, pool, order, fetch.Request{URL: origin})
	if err == nil || page.Unready {
		t.Errorf("with a failed action: got %v, unready %v", err, page.Unready)
	}
}

func TestSubmittedCountsActions(t *testing.T) {
	pool := newPool(t)
	origin := serve(t, routes{"/": html(`<form><input name=q id=q></form><input id=loose><b id=plain>x</b>
		<form onsubmit="return false"><button id=held>x</button></form>
		<a id=anchor href=#plain>x</a><a id=route href=#/results>x</a><a id=link href=/other>x</a>`)})
	click := func(id string) Action { return Action{Click: selector(id)} }
	search := []Action{{Fill: selector("#q"), Value: "oak"}, {Press: "Enter"}, click("#plain")}
	for name, c := range map[string]struct {
		actions    []Action
		skip, want int
		target     string
	}{
		"search":       {search, 0, 2, "/?q=oak"},
		"skipped":      {search, 2, 2, "/"},
		"anchor":       {[]Action{click("#plain"), click("#anchor")}, 0, 0, ""},
		"route":        {[]Action{click("#route"), click("#plain")}, 0, 1, ""},
		"link":         {[]Action{click("#plain"), click("#link")}, 0, 2, "/other"},
		"submit event": {[]Action{click("#held")}, 0, 1, "/"},
		"after a fill": {[]Action{{Fill: selector("#loose"), Value: "oak"}, click("#plain")}, 0, 2, "/"},
	} {
		request := fetch.Request{URL: origin + "/", SkipActions: c.skip}
		page, err := try(t, pool, Order{Recipe: Recipe{Actions: c.actions}}, request)
		if err != nil || page.Submitted != c.want || c.target != "" && page.URL != origin+c.target {
			t.Errorf("%s: got %d at %s, %v", name, page.Submitted, page.URL, err)
		}
	}
}

func TestScrollKnowsItsOwnLimit(t *testing.T) {
	for text, want := range map[string]bool{"true": false, "{more: a}": false, "{max_steps: 1000}": true} {
		file, err := jobfile.Parse("job.yaml", []byte("page: {scroll: "+text+"}"))
		if err != nil {
			t.Fatal(err)
		}
		var recipe Recipe
		err = file.DecodeSection("page", &recipe)
		if err != nil || !recipe.Scrolls() || recipe.Scroll.HasOwnLimit() != want {
			t.Errorf("%s: got %+v, %v", text, recipe.Scroll, err)
		}
	}
}
