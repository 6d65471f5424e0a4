package collect

import (
	"context"
	"net/http"
	"strings"
	"time"

	"thresh/collect/browser"
	"thresh/collect/fetch"
	"thresh/collect/robots"
	"thresh/collect/sitemap"
	"thresh/pipeline/pace"
)

// visitor is a worker. It does one errand at a time and touches nothing of the crawl loop's.
type visitor struct {
	reader
	site *site
	// tonight is the crawl in progress and last the one before; either may be nil.
	tonight, last *journal
	mode          crawlMode
	evidence      *evidence
}

// errand is one attempt at one task, on its way to a worker and back.
type errand struct {
	*task
	way way
	// final means that a failure will not be tried again, and so needs its evidence.
	final     bool
	started   time.Time
	interval  time.Duration
	turnstile *pace.Turnstile

	// visit is nil if a recall found nothing to reuse.
	visit     *visit
	transient bool
	reused    bool
	// journaled means that the visit is in tonight's journal already.
	journaled bool
	// refusedBefore means that the site refused this page last time too.
	refusedBefore bool
	wait          pace.Wait
	robots        robots.Rules
	// err ends the crawl.
	err error
}

type way int

const (
	viaRecall way = iota
	viaHTTP
	viaBrowser
	viaRobots
)

func (w *visitor) do(ctx context.Context, e *errand) {
	switch e.way {
	case viaRecall:
		e.err = w.recall(e)
	case viaRobots:
		w.fetchRobots(ctx, e)
	default:
		e.err = w.fetch(ctx, e)
	}
}

func (w *visitor) fetchRobots(ctx context.Context, e *errand) {
	rules, page, err := w.site.fetchRobots(ctx, e.url)
	e.robots = rules
	if err != nil {
		reason := w.plan.secrets.Message(err.Error())
		e.visit = &visit{}
		e.visit.fail(reasonRobots, 0, "robots.txt is not available, which means not now: "+reason)
	}
	if page != nil {
		e.wait = pace.RetryAfter(page.Header, time.Now())
	}
}

// recall answers a task from a journal, where that is right.
func (w *visitor) recall(e *errand) error {
	if v := w.tonight.recall(e.url); v != nil && !v.Carried && v.Outcome != failed && v.Recipe == e.kind.recipe {
		return w.reuse(e, v, w.tonight)
	}
	v := w.last.recall(e.url)
	switch {
	case v == nil:
		return nil
	case w.mode == offline:
	case w.mode == retryFailed && v.Outcome != failed && !v.Carried:
	case !v.standsFor(e.task):
		return nil
	}
	e.reused = true
	return w.reuse(e, v, w.last)
}

// standsFor reports whether skip_unchanged lets an earlier visit answer a task.
func (v *visit) standsFor(t *task) bool {
	unchanged := v.Recipe == t.kind.recipe && t.hint != "" && v.Hint == t.hint
	return v.Outcome == fetched && unchanged && time.Since(v.Fetched) < t.kind.SkipUnchanged.Std()
}

// reuse makes an earlier visit the errand's, extracting again from its stored page if the job has changed.
func (w *visitor) reuse(e *errand, earlier *visit, from *journal) (err error) {
	v := earlier
	outdated := earlier.Rules != e.kind.rules || earlier.Type != e.kind.name
	if earlier.Outcome == fetched && (outdated || w.mode == offline) || earlier.failedFor(reasonEmpty) {
		page := from.pages.load(earlier.Stored)
		if page == nil {
			return nil
		}
		v, _ = w.judge(e.task, page, nil)
		v.Recipe = earlier.Recipe
		v.Hint = earlier.Hint
		v.Fetched = earlier.Fetched
		v.ETag = earlier.ETag
		v.Modified = earlier.Modified
		v.Unchecked = earlier.Unchecked
		v.protect(e.kind, earlier)
		v.Emptied = v.Emptied || earlier.Emptied && len(v.Items)+len(v.Links) == 0
		w.evidence.keep(v, page, nil)
	}
	v.Stored, err = w.tonight.pages.adopt(from.pages, earlier.Stored)
	v.Carried = false
	e.visit, e.journaled = v, from == w.tonight && v == earlier
	return err
}

// get fetches a page. The caller releases the tab, if there is one.
func (w *visitor) get(
	ctx context.Context, e *errand, request fetch.Request,
) (page *fetch.Page, tab *browser.Tab, err error) {
	request.URL, request.Admit = w.plan.unmasked(e.url), w.site.admit
	order := browser.Order{Request: request, Recipe: e.kind.Recipe, XHR: e.kind.xhr, Keys: w.keys(e.kind)}
	if login := w.plan.config.Login; login != nil {
		order.LoggedIn = login.Check
	}
	if e.way == viaBrowser {
		if tab, e.err = w.site.pool.Acquire(order); tab == nil {
			return nil, nil, nil
		}
	}
	if e.turnstile.Pass(ctx, e.interval); tab != nil {
		page, err = tab.Visit(ctx, order)
	} else {
		page, err = w.site.client.Get(ctx, request)
	}
	if page != nil {
		w.plan.mask(page)
	}
	return page, tab, err
}

func (w *visitor) fetch(ctx context.Context, e *errand) error {
	session, err := w.site.session(ctx)
	if err != nil {
		return err
	}
	earlier := w.last.recall(e.url)
	e.refusedBefore = earlier.failedFor(reasonRefused)
	var request fetch.Request
	if e.sitemap {
		request.Limit = sitemap.MaxSize
	}
	if earlier != nil && earlier.Outcome == fetched && earlier.Final == "" && earlier.Recipe == e.kind.recipe {
		request.ETag, request.Modified = earlier.ETag, earlier.Modified
	}
	conditional := request.ETag+request.Modified != ""
	page, tab, err := w.get(ctx, e, request)
	if tab != nil {
		defer tab.Release()
	} else if err == nil && e.err == nil && page.Status == http.StatusNotModified && conditional {
		earlier.Hint, earlier.Fetched, earlier.Emptied, e.reused = e.hint, time.Now().UTC(), false, true
		if err := w.reuse(e, earlier, w.last); err != nil || e.visit != nil {
			return err
		}
		request.ETag, request.Modified, e.reused = "", "", false // the stored page is lost
		page, _, err = w.get(ctx, e, request)
	}
	if e.err != nil || ctx.Err() != nil {
		return e.err
	}

	v, transient := w.judge(e.task, page, err)
	e.visit, e.transient, v.Fetched = v, transient, time.Now().UTC()
	if v.failedFor(reasonGuest) && e.lapses == 0 {
		return w.site.renew(ctx, session, e.url)
	}
	if v.Outcome == fetched {
		w.site.confirm(session)
		if e.way == viaHTTP {
			v.ETag, v.Modified = validators(page.Header)
		}
		if w.tonight != nil {
			if v.Stored, err = w.tonight.pages.store(page); err != nil {
				return err
			}
		}
	}
	if v.protect(e.kind, earlier); v.Outcome == failed && page != nil {
		e.wait = pace.RetryAfter(page.Header, time.Now())
		if e.final || !transient {
			w.evidence.keep(v, page, tab)
		}
	}
	return nil
}

// validators returns what can later show the page to be unchanged. A page
// modified in the second that it was served could change again under the same date.
func validators(header http.Header) (etag, modified string) {
	if modified = header.Get("Last-Modified"); modified == header.Get("Date") {
		modified = ""
	}
	return strings.Clone(header.Get("Etag")), strings.Clone(modified)
}
