package browser

import (
	"context"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"

	"thresh/collect/fetch"
)

// cookies returns all that the browser holds.
func (in *instance) cookies() ([]fetch.Cookie, error) {
	ctx, cancel := context.WithTimeout(in.ctx, commandTimeout)
	defer cancel()
	held, err := chromedp.CallBrowser(ctx, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: in.context})
	var cookies []fetch.Cookie
	for _, c := range held.Cookies {
		cookies = append(cookies, fetch.Cookie{
			Name: c.Name, Value: c.Value,
			Domain: c.Domain, Path: c.Path,
			Secure: c.Secure, HTTPOnly: c.HTTPOnly,
		})
	}
	return cookies, err
}

// setCookies returns those that the browser would not take.
func (in *instance) setCookies(cookies []fetch.Cookie) (rejected []fetch.Cookie, err error) {
	ctx, cancel := context.WithTimeout(in.ctx, commandTimeout)
	defer cancel()
	// One bad cookie fails a whole batch.
	batchFailed := in.offerCookies(ctx, cookies...) != nil
	var taken []fetch.Cookie
	for _, cookie := range cookies {
		if batchFailed && in.offerCookies(ctx, cookie) != nil {
			rejected = append(rejected, cookie)
		} else {
			taken = append(taken, cookie)
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// Others are dropped without an error.
	held, err := in.cookies()
	if err != nil {
		return nil, err
	}
	for _, cookie := range taken {
		if !slices.ContainsFunc(held, func(other fetch.Cookie) bool { return sameCookie(cookie, other) }) {
			rejected = append(rejected, cookie)
		}
	}
	return rejected, nil
}

func sameCookie(a, b fetch.Cookie) bool {
	return a.Name == b.Name && strings.EqualFold(strings.TrimPrefix(a.Domain, "."), strings.TrimPrefix(b.Domain, "."))
}

func (in *instance) offerCookies(ctx context.Context, cookies ...fetch.Cookie) error {
	params := storage.SetCookiesParams{BrowserContextID: in.context}
	for _, c := range cookies {
		params.Cookies = append(params.Cookies, &network.CookieParam{
			Name: c.Name, Value: c.Value,
			Domain: c.Domain, Path: c.Path,
			Secure: c.Secure, HTTPOnly: c.HTTPOnly,
		})
	}
	_, err := chromedp.CallBrowser(ctx, storage.SetCookies, params)
	return err
}
