// Package login keeps a crawl logged in.
package login

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"

	"thresh/collect/browser"
	"thresh/collect/extract"
	"thresh/collect/fetch"
	"thresh/collect/urls"
	"thresh/pipeline"
	"thresh/pipeline/jobfile"
)

// Config says how to get past a site's login.
type Config struct {
	jobfile.Pos
	URL     string            `yaml:"url" doc:"the login page; without it, the cookies file must do"`
	Actions []browser.Action  `yaml:"actions" doc:"what to do there"`
	Check   *extract.Selector `yaml:"check,required" doc:"a selector that matches on every page only when logged in"`
}

// Site is what a login needs of the crawl.
type Site interface {
	// LogIn does the actions in a browser. The caller closes the page.
	LogIn(ctx context.Context, request fetch.Request) (*fetch.Page, browser.Session, error)
	// Use gives a session to every way of fetching.
	Use(session browser.Session)
	// ShowsLogin reports whether the check matches on a page.
	ShowsLogin(page *fetch.Page) bool
	// KeepEvidence saves what a failed login looked like, and returns where, or "".
	KeepEvidence(page *fetch.Page, screenshot []byte) string
	Say(format string, args ...any)
}

// Keeper logs in when that is needed, once for all workers. A nil Keeper is a job without a login.
type Keeper struct {
	config *Config
	site   Site
	// hosts holds those that logging in has gone through.
	hosts sync.Map

	mu sync.Mutex
	// logins counts the logins so far, and so names the present session.
	logins int
	// due means that there are no cookies to try first.
	due bool
	// confirmed means that some page has shown the present session to be logged in.
	confirmed bool
	// inVain counts the logins for an error in JSON since one last mended it.
	inVain int
	// doubtful and screenshot are where the latest login ended, if the check did not match there.
	doubtful   *fetch.Page
	screenshot []byte
	err        error
}

// NewKeeper returns nil if config is. Cookies from a file are given their chance before a login.
func NewKeeper(config *Config, site Site, hasCookies bool) *Keeper {
	if config == nil {
		return nil
	}
	k := &Keeper{config: config, site: site, due: !hasCookies && config.URL != ""}
	if address, ok := urls.Normalise(config.URL); ok {
		k.hosts.Store(urls.Host(address), true)
	}
	return k
}

// GoesThrough reports whether logging in is known to go through a host.
func (k *Keeper) GoesThrough(host string) bool {
	if k == nil {
		return false
	}
	_, known := k.hosts.Load(host)
	return known
}

// Session names the present session, logging in if that has not been done.
func (k *Keeper) Session(ctx context.Context) (int, error) {
	if k == nil {
		return 0, nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.due {
		k.due = false
		k.err = k.logIn(ctx)
	}
	return k.logins, k.err
}

// Confirm notes that a page fetched in a session was not a guest's, as it may have been at its first try.
func (k *Keeper) Confirm(session int, mended bool) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.confirmed = k.confirmed || session == k.logins
	if mended {
		k.inVain = 0
	}
}

// RenewInDoubt is Renew for an error in JSON, where the check has nothing to match.
// It reports whether there is a newer session to try.
func (k *Keeper) RenewInDoubt(ctx context.Context, session int) (renewed bool, err error) {
	const mostInVain = 2
	k.mu.Lock()
	defer k.mu.Unlock()
	mayHaveWorked := k.logins == 0 || k.confirmed
	if session == k.logins && k.err == nil && k.config.URL != "" && mayHaveWorked && k.inVain < mostInVain {
		k.inVain++
		k.site.Say("the session may have lapsed; logging in")
		k.err = k.logIn(ctx)
	}
	return session != k.logins, k.err
}

// Renew logs in again, once for all the pages that met the end of a session.
// A login that led nowhere is not repeated, as that could lock the account.
func (k *Keeper) Renew(ctx context.Context, lapsed int, guest *fetch.Page, address string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	check := k.config.Check.Text
	switch {
	case lapsed != k.logins || k.err != nil:
	case k.config.URL == "":
		k.err = k.failed(guest, nil, "not logged in: nothing matches %q on %s; export fresh cookies", check, address)
	case k.logins > 0 && !k.confirmed:
		k.err = k.failed(cmp.Or(k.doubtful, guest), k.screenshot,
			"the login did not work: nothing matches %q on %s; check the password and login.check", check, address)
	default:
		k.site.Say("the session has lapsed; logging in")
		k.err = k.logIn(ctx)
	}
	return k.err
}

func (k *Keeper) failed(page *fetch.Page, screenshot []byte, format string, args ...any) error {
	err := pipeline.Stopf(pipeline.BadAccount, "login", format, args...)
	if path := k.site.KeepEvidence(page, screenshot); path != "" {
		return pipeline.Stopf(pipeline.BadAccount, "login", "%w; see %s", err, path)
	}
	return err
}

func (k *Keeper) logIn(ctx context.Context) error {
	noteHost := func(address string) error {
		k.hosts.Store(urls.Host(address), true)
		return nil
	}
	page, session, err := k.site.LogIn(ctx, fetch.Request{URL: k.config.URL, Admit: noteHost})
	if _, endsCrawl := errors.AsType[*pipeline.Error](err); endsCrawl {
		return err
	}
	defer page.Close()
	known, _ := errors.AsType[*fetch.Error](err)
	switch {
	case known != nil && known.Kind == fetch.Missing:
		return k.failed(page, page.Screenshot(), "the login failed: %s", err)
	case err == nil && (page.Status >= 500 || page.Status == http.StatusTooManyRequests):
		err = errors.New(fetch.DescribeStatus(page.Status))
	}
	if err != nil {
		return pipeline.Stopf(pipeline.RetryLater, "login", "the login page is not available: %s", err)
	}
	k.site.Use(session)
	k.logins++
	k.confirmed = k.site.ShowsLogin(page)
	k.doubtful, k.screenshot = nil, nil
	if !k.confirmed {
		k.doubtful, k.screenshot = page, page.Screenshot()
	}
	return nil
}
