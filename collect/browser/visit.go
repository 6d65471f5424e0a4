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

	"thresh/collect/fetch"
)

// visit is one page in one tab.
type visit struct {
	Order
	request fetch.Request
	tab     *Tab
	ctx     context.Context
	abort   context.CancelCauseFunc
	// step is ctx with the deadline of the present stage.
	step    context.Context
	endStep context.CancelFunc
	// awaiting names the selector that is being waited for.
	awaiting string
	// acted means that the actions are done, and lastAction is one whose effect is not yet known.
	acted      bool
	lastAction *doneAction
	xhrBytes   int
	log        requestLog

	mu        sync.Mutex // guards what events change
	page      fetch.Page
	documents int
	requests  map[network.RequestID]pending
	activity  int
	unread    []answered
	// answeredAt has the series of addresses in which a request has ended well.
	answeredAt map[string]bool
}

// visit loads a page, which takes over the tab. With an error, the page holds whatever could be seen of it.
func (t *Tab) visit(ctx context.Context, order Order, request fetch.Request) (*fetch.Page, error) {
	if request.AwaitTurn != nil {
		request.AwaitTurn()
	}
	v := &visit{
		Order:    order,
		request:  request,
		tab:      t,
		page:     fetch.Page{URL: request.URL, Tab: t},
		requests: map[network.RequestID]pending{},

		answeredAt: map[string]bool{},
	}
	if ctx.Err() != nil {
		return &v.page, ctx.Err()
	}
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
	v.log.summarise(&result, request.URL)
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
	err := v.navigate()
	if err != nil || v.status() >= 400 {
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
		if present == v.isLogin {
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
	addresses := []string{v.request.URL}
	if strings.Contains(v.request.URL, "#") {
		addresses = []string{"about:blank", v.request.URL} // or an app's next route would load nothing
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

// noteUnready tells a page whose wait never matched from one whose actions could not be done.
func (v *visit) noteUnready() {
	if !v.acted {
		return
	}
	v.page.Unready = true
	v.renewDeadline()
	_, _ = v.readAnswers() // the wait is the failure to report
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
		return context.Cause(v.ctx) // the crawl is being stopped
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
		v.noteUnready()
		return fetch.Errorf(fetch.Missing, "nothing matched %q on the loaded page within %s", v.awaiting, timeout)
	}
	return fetch.Errorf(fetch.Timeout, "the page did not finish loading within %s", timeout)
}
