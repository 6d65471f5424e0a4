package judge

import (
	"cmp"
	"testing"

	"thresh/collect/extract"
	"thresh/collect/fetch"
	"thresh/collect/frontier"
	"thresh/collect/journal"
	"thresh/pipeline/jobfile"
)

func typeOf(t testing.TB, name, text string) *extract.Type {
	var config struct {
		jobfile.Pos
		extract.Rules `yaml:",inline"`
	}
	file, err := jobfile.Parse("job.yaml", []byte(text))
	if err == nil {
		err = file.Decode(&config, "fields", "each", "follow")
	}
	if err == nil {
		err = config.Compile(config.Pos, []string{"list", "item"})
	}
	if err != nil {
		t.Fatal(err)
	}
	return &extract.Type{Name: name, Rules: &config.Rules}
}

// nightsOf judges one address's pages in turn, and returns the last visit.
func nightsOf(kind *extract.Type, address string, pages ...fetch.Page) (v *journal.Visit) {
	reader, served := Reader{Job: &Job{Types: []*extract.Type{kind}}}, &Served{}
	var stored *fetch.Page
	for _, page := range pages {
		page.URL = cmp.Or(page.URL, address)
		earlierPage := stored
		v = reader.Judge(Case{
			Task: &frontier.Task{URL: address, Type: kind}, Page: &page, Served: served, Final: true,
			Earlier: v, EarlierPage: func() *fetch.Page { return earlierPage }, HasPrevious: v != nil,
		})
		stored = &page
	}
	return v
}

func page(body string) fetch.Page { return fetch.Page{Status: 200, Views: [][]byte{[]byte(body)}} }

func verdict(v *journal.Visit) string {
	switch {
	case v.Failure != nil:
		return v.Failure.Reason
	case v.Emptied:
		return "emptied"
	}
	return string(v.Outcome)
}

func TestWhatAPageAmountsTo(t *testing.T) {
	const desk = `<h1>Oak desk</h1><i>10</i>`
	item := typeOf(t, "item", "fields: {title: h1, price: i}")
	list := typeOf(t, "list", "follow: {list: a.next, item: li a}")
	api := typeOf(t, "list", "{each: {json: rows}, fields: {id: id}}")
	for _, c := range []struct {
		kind              *extract.Type
		before, now, want string
	}{
		{item, desk, `<h1>Pine desk</h1><i>12</i>`, "ok"},
		{item, desk, `<h1>Oak desk</h1><p>Temporarily unavailable`, "ok"},
		{item, desk, `<title>Oak desk: not found in stock</title><h1>Oak desk</h1>`, "ok"},
		{item, desk, `<h1>Sorry, we couldn’t find that</h1><i>1</i>`, "dead"},
		{item, desk, `<h1>Checking your browser</h1><i>1</i>`, "challenge"},
		{item, desk, `<h1>Something went wrong</h1>`, "error_page"},
		{item, desk, `<title>Oak desk</title><h1>Product not found</h1>`, "dead"},
		{item, desk, `<h1>Oops!</h1><p>That was not found. Try again later.`, "dead"},
		{item, desk, `<h1>Sorry</h1><p>We are down for maintenance`, "maintenance"},
		{item, desk, `<h1>Oak desk II</h1><p>Confirm you are not a robot`, "ok"},
		{item, "", `<h1>Oak desk</h1><p>Temporarily unavailable`, "ok"},
		{item, desk, `<p>`, "empty"},
		{item, desk, `{"title": 1}`, "not_a_page"},
		{item, "", `<h1>Checking your browser</h1><i>1</i><form id="challenge-form">`, "challenge"},
		{item, "", `<h1>Lost and Not Found: a Novel in Parts</h1>`, "ok"},
		{item, "", `<h1>404</h1><i>1</i>`, "dead"},
		{item, "", `<div class="g-recaptcha">`, "challenge"},
		{list, `<li><a href=1></a>`, `<a class=next href=2></a>`, "emptied"},
		{list, `<a class=next href=2></a>`, `<a class=next href=3></a>`, "ok"},
		{list, "", `<p>No results`, "ok"},
		{list, "", `<p>Database error`, "error_page"},
		{api, "", `{"rows": [], "error": null, "errors": [], "message": "no more rows"}`, "ok"},
		{api, "", `{"batchcomplete": ""}`, "ok"},
		{api, "", `{"rows": null, "message": "No more results"}`, "ok"},
		{api, "", `{"rows": [], "error": {"code": 0, "message": ""}}`, "ok"},
		{api, "", `{"status": "error"}`, "error_page"},
		{api, "", `{"rows": [], "message": "Rate limit exceeded"}`, "error_page"},
		{api, "", `{"rows": [], "meta": {"error": "quota"}}`, "error_page"},
		{api, "", `{"detail": "Throttled"}`, "error_page"},
		{api, "", `{"rows": [], "code": 429}`, "error_page"},
	} {
		pages := []fetch.Page{page(c.before), page(c.now)}
		if c.before == "" {
			pages = pages[1:]
		}
		v := nightsOf(c.kind, "http://a.test/x", pages...)
		if got := verdict(v); got != c.want {
			t.Errorf("%s after %q: got %s, want %s", c.now, c.before, got, c.want)
		}
		if keeps := c.before != "" && c.want != "ok" && c.want != "dead"; keeps != (v.Former != nil) {
			t.Errorf("%s after %q: it keeps %v", c.now, c.before, v.Former)
		}
	}
}

func TestOnlyAKindOfRequestThatHasWorkedCounts(t *testing.T) {
	item := typeOf(t, "item", "fields: {price: i}")
	good := page("<i>10</i>")
	good.Served = []string{"price"}
	for _, c := range [][3]string{
		{"<i>…</i>", "price", "request_failed"}, {"<i>10</i>", "price", "ok"}, {"<i>11</i>", "beacon", "ok"},
	} {
		bad := page(c[0])
		bad.Failed = []fetch.FailedRequest{{Kind: c[1]}}
		if got := verdict(nightsOf(item, "http://a.test/x", good, bad, bad)); got != c[2] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestRequestsOfEachPagesOwnAreSiblings(t *testing.T) {
	var served Served
	served.Add("a", []string{"GET h/api/mug", "GET h/x/price", "GET h/x/stock"})
	served.Add("b", []string{"GET h/api/kettle", "GET h/x/price", "GET h/x/stock"})
	if !served.HasSiblings("GET h/api/saucer") || served.HasSiblings("GET h/x/beacon") {
		t.Errorf("got %v", served.pages)
	}
}

func TestInterstitialsAreKnownByTheirSameness(t *testing.T) {
	type pair [2]string
	item := typeOf(t, "item", "fields: {title: b}")
	for name, c := range map[string]struct {
		a, b pair
		want bool
	}{
		"one page":        {pair{"<b>Oak</b>", "<b>Hetki</b> 7f3"}, pair{"<b>Ash</b>", "<b>Hetki</b> 9c1"}, true},
		"one before too":  {pair{"<b>Oak</b>", "<b>Hetki</b>"}, pair{"<b>Oak</b>", "<b>Hetki</b>"}, false},
		"different texts": {pair{"<b>Oak</b>", "<b>Sold</b> oak"}, pair{"<b>Ash</b>", "<b>Sold</b> ash"}, false},
		"equal readings":  {pair{"<b>3</b> at 1", "<b>5</b> at 1"}, pair{"<b>4</b> at 2", "<b>5</b> at 2"}, false},
	} {
		var looks Looks
		a := nightsOf(item, "http://a.test/a", page(c.a[0]), page(c.a[1]))
		b := nightsOf(item, "http://a.test/b", page(c.b[0]), page(c.b[1]))
		looks.Add(a)
		looks.Add(b)
		if got := looks.Condemn(a, nil); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func FuzzJudge(f *testing.F) {
	kind := typeOf(f, "item", "{fields: {title: h1, n: {json: n}}, follow: {item: a}}")
	f.Add("<h1>Oak</h1><a href='#/a?id=b'>", `{"error": "no"}`)
	f.Fuzz(func(t *testing.T, before, now string) {
		v := nightsOf(kind, "http://a.test/#/a", page(before), page(now))
		if v.Outcome != journal.Fetched && len(v.Items) > 0 {
			t.Errorf("a page that is %s gives items", v.Outcome)
		}
	})
}
