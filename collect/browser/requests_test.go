package browser

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestThePagesOwnRequestsAreJudged(t *testing.T) {
	pool := newPool(t)
	var flaky atomic.Int32
	origin := serve(t, routes{
		"/book/oak": html(`<body><script>
			let unhandled = 0;
			onunhandledrejection = () => unhandled++;
			const json = (...args) => fetch(...args).then(r => r.json()).catch(() => {});
			const xhr = address => new Promise(done => {
				const x = new XMLHttpRequest();
				x.onloadend = () => done(x.response);
				x.open('GET', address);
				x.send();
			});
			const stop = new AbortController();
			const stopped = json('/hang', {signal: stop.signal});
			stop.abort();
			Promise.all([
				json('/ok/oak/en/v2/price?x=1'), xhr('/ok/xhr'), stopped,
				json('/busy/7'), json('/busy/8'), xhr('/drop/xhr'), json('/drop/fetch'),
				json('/error/fetch'), xhr('/error/xhr'), json('/partial'), json('/absent'), json('/refused'),
				json('/flaky?_=1').then(() => json('/flaky?_=2')),
				json('/post', {method: 'POST', body: 'bad'}).then(() => json('/post', {method: 'POST', body: ''})),
			]).then(([a, b]) => document.body.innerHTML = '<h1>' + [a.price, b, unhandled, fetch.name])</script>`),
		"/ok/":     html(`{"price":5}`),
		"/hang":    hang,
		"/busy/":   answer(429, ""),
		"/drop/":   drop,
		"/error/":  html(`{"errors":[{"message":"no"}],"data":[]}`),
		"/partial": html(`{"error":"slow","data":[1]}`),
		"/refused": answer(403, ""),
		"/flaky": func(w http.ResponseWriter, _ *http.Request) {
			if flaky.Add(1) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		},
		"/post": func(w http.ResponseWriter, r *http.Request) {
			if r.ContentLength > 0 {
				w.WriteHeader(http.StatusInternalServerError)
			}
		},
	})
	page := get(t, pool, Recipe{Wait: selector("h1")}, origin+"/book/oak?lang=en")
	wantText(t, page, `<h1>5,{"price":5},0,fetch`)
	const wantFailed = "[{GET /busy/* HTTP 429 false} {GET /drop/fetch network error false} " +
		"{GET /drop/xhr network error false} {GET /error/fetch an error in the answer false} " +
		"{GET /error/xhr an error in the answer false} {POST /post HTTP 500 false}]"
	if failures(page, origin) != wantFailed {
		t.Errorf("failed: %v", page.Failed)
	}
	served := strings.ReplaceAll(fmt.Sprint(page.Served), strings.TrimPrefix(origin, "http://"), "")
	if served != "[GET /flaky GET /ok/*/*/*/price GET /ok/xhr GET /partial POST /post]" {
		t.Errorf("served: %s", served)
	}
}
