package browser

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"thresh/collect/fetch"
)

// The tabs of one context share six HTTP/1 connections to a host. Where pages hold streams open, those run out,
// and a page's data never comes. Each tab then gets a context of its own, and cookies are carried between them.
const connectionsPerHost = 6

var errCrowded = fetch.Errorf(fetch.BrowserLost, "the tabs had no connection left for it")

// checkCrowding ends a visit in a shared context, if as many streams in every tab would leave no connection.
func (v *visit) checkCrowding(streams int) error {
	t := v.tab
	if t.isApart() || streams*t.identity.Tabs < connectionsPerHost || t.identity.Tabs == 1 || v.isLogin {
		return nil
	}
	t.instance.crowded.Store(true)
	t.spoilt.Store(true)
	return errCrowded
}

func (t *Tab) isApart() bool { return t.context != t.instance.context }

func (in *instance) contextForTab(ctx context.Context) (cdp.BrowserContextID, error) {
	if in.crowded.Load() {
		return in.newContext(ctx)
	}
	return in.context, nil
}

// dispose ends a tab's own context.
func (in *instance) dispose(own cdp.BrowserContextID) {
	if own == in.context {
		return
	}
	ctx, cancel := context.WithTimeout(in.ctx, commandTimeout)
	defer cancel()
	params := target.DisposeBrowserContextParams{BrowserContextID: own}
	_, _ = chromedp.CallBrowser(ctx, target.DisposeBrowserContext, params)
}

// borrowCookies gives a tab that is apart the cookies of the others.
func (t *Tab) borrowCookies(ctx context.Context) (err error) {
	if t.isApart() {
		t.cookies, err = copyCookies(ctx, t.instance.context, t.context, nil)
	}
	return err
}

// returnCookies gives the others those that its page has set.
func (t *Tab) returnCookies() {
	if t.isApart() {
		ctx, cancel := context.WithTimeout(t.instance.ctx, commandTimeout)
		defer cancel()
		_, _ = copyCookies(ctx, t.context, t.instance.context, t.cookies) // the next page will find a lost browser
	}
}

// copyCookies returns all that a context has, and copies those that are not known already.
func copyCookies(
	ctx context.Context, from, to cdp.BrowserContextID, known []*network.Cookie,
) ([]*network.Cookie, error) {
	held, err := chromedp.CallBrowser(ctx, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: from})
	params := storage.SetCookiesParams{BrowserContextID: to}
	for _, c := range held.Cookies {
		isSame := func(other *network.Cookie) bool {
			return other.Name == c.Name && other.Domain == c.Domain && other.Path == c.Path && other.Value == c.Value
		}
		if !slices.ContainsFunc(known, isSame) {
			params.Cookies = append(params.Cookies, &network.CookieParam{
				Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path,
				Secure: c.Secure, HTTPOnly: c.HTTPOnly, SameSite: c.SameSite,
			})
		}
	}
	if err == nil && params.Cookies != nil {
		_, err = chromedp.CallBrowser(ctx, storage.SetCookies, params)
	}
	return held.Cookies, err
}
