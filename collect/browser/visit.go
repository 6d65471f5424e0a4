package browser

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"thresh/collect/extract"
	"thresh/collect/fetch"
)

// Order asks a tab for a page.
type Order struct {
	fetch.Request
	Recipe Recipe
	// XHR lists what the URLs of the page's own requests must contain for their answers to be kept.
	XHR []string
	// Keys names the items and links in a view, by which scrolling knows its progress.
	Keys func(page *fetch.Page, view []byte) map[uint64]bool
	// LoggedIn matches on a page that is not a guest's. Such a page is not waited for.
	LoggedIn *extract.Selector
	// IsLogin makes the actions unnecessary if LoggedIn matches already.
	IsLogin bool
}

// visit is one page in one tab.
type visit struct {
	Order
	tab   *Tab
	ctx   context.Context
	abort context.CancelCauseFunc
	// step is ctx with the deadline of the present stage.
	step    context.Context
	endStep context.CancelFunc
	// awaiting names the selector that is being waited for.
	awaiting string
	xhrBytes int

	mu        sync.Mutex // guards what events change
	page      fetch.Page
	documents int
	requests  map[network.RequestID]pending
	activity  int
	unread    []answered
}

// settles reports whether the page must come to rest before it is read.
func (o Order) settles() bool {
	return o.Recipe.Wait == nil || o.Recipe.Actions != nil || o.Recipe.Scrolls() || o.XHR != nil
}

// Visit loads a page. With an error, the page holds whatever could be seen of it.
func (t *Tab) Visit(ctx context.Context, order Order) (*fetch.Page, error) {
	v := &visit{Order: order, tab: t, page: fetch.Page{URL: order.URL}, requests: map[network.RequestID]pending{}}
	v.ctx, v.abort = context.WithCancelCause(t.ctx)
	defer v.abort(nil)
	defer context.AfterFunc(ctx, func() { v.abort(ctx.Err()) })()
	v.renewDeadline()
	defer func() { v.endStep() }()
	t.pages++
	t.current.Store(v)
	defer t.current.Store(nil)

	err := v.run()
	if err != nil {
		err = v.explain(err)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	result := v.page
	return &result, err
}

func (v *visit) renewDeadline() {
	if v.endStep != nil {
		v.endStep()
	}
	v.step, v.endStep = context.WithTimeout(v.ctx, v.tab.identity.Timeout)
}

func (v *visit) status() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.page.Status
}

func (v *visit) run() error {
	recipe, settles := v.Recipe, v.settles()
	if err := v.tab.watchNetwork(v.step, settles || v.LoggedIn != nil); err != nil {
		return err
	}
	if err := v.navigate(); err != nil || v.status() >= 400 {
		// An error page is read as it stands, if it can be: its status is what matters.
		if v.status() >= 400 && v.ctx.Err() == nil {
			v.glimpse()
			return nil
		}
		return err
	}
	defer v.supplyFrames()()

	if v.LoggedIn != nil {
		present, err := v.presentOnceSettled(v.LoggedIn)
		if err != nil {
			return err
		}
		if present == v.IsLogin {
			return v.capture("")
		}
	}
	if err := v.act(); err != nil {
		return err
	}
	if recipe.Wait != nil && !settles {
		return v.capture(recipe.Wait.Text)
	}
	if recipe.Wait != nil {
		if err := v.await(recipe.Wait.Text, "wait", nil); err != nil {
			return err
		}
	}
	if err := v.settle(); err != nil {
		return err
	}
	if recipe.Scrolls() {
		return v.scroll()
	}
	return v.capture("")
}

func (v *visit) navigate() error {
	addresses := []string{v.URL}
	if strings.Contains(v.URL, "#") {
		addresses = []string{"about:blank", v.URL} // or an app's next route would load nothing
	}
	for _, address := range addresses {
		result, err := cdp.Call(v.step, v.tab.session, page.Navigate, page.NavigateParams{URL: address})
		if err != nil {
			return err
		}
		if result.ErrorText != "" {
			return fetch.Errorf(fetch.Network, "the browser could not load it: %s", result.ErrorText)
		}
	}
	return nil
}

// explain turns what a DevTools call failed with into what happened to the page.
func (v *visit) explain(err error) error {
	timeout := v.tab.identity.Timeout
	if known, ok := errors.AsType[*fetch.Error](context.Cause(v.ctx)); ok {
		return known
	}
	if known, ok := errors.AsType[*fetch.Error](err); ok {
		return known
	}
	v.tab.spoilt.Store(true)
	switch {
	case v.ctx.Err() != nil && v.tab.ctx.Err() == nil:
		return err // the crawl is being stopped
	case !errors.Is(v.step.Err(), context.DeadlineExceeded) || !v.tab.instance.alive():
		return fetch.Errorf(fetch.BrowserLost, "the browser was lost: %v", err)
	case v.status() == 0:
		return fetch.Errorf(fetch.Timeout, "the site did not answer within %s", timeout)
	case !v.glimpse():
		// Stopping the script lets the tab close, and be photographed.
		v.tab.tell(runtime.TerminateExecution.Method, cdp.Empty{})
		v.glimpse()
		return fetch.Errorf(fetch.Timeout, "a script kept the page busy for over %s", timeout)
	case v.awaiting != "":
		return fetch.Errorf(fetch.Missing, "nothing matched %q on the loaded page within %s", v.awaiting, timeout)
	}
	return fetch.Errorf(fetch.Timeout, "the page did not finish loading within %s", timeout)
}
