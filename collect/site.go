package collect

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"thresh/collect/browser"
	"thresh/collect/fetch"
	"thresh/collect/robots"
	"thresh/collect/urls"
	"thresh/pipeline"
)

// site is a job's way to its site: the HTTP client, the browsers, and the login that they share.
type site struct {
	plan   *Plan
	client *fetch.Client
	pool   *browser.Pool
	say    func(format string, args ...any)
	// robots maps an origin to its robots.Rules, once they are known.
	robots sync.Map

	mu sync.Mutex
	// logins counts the logins so far, and so names the present session.
	logins int
	// confirmed means that some page has shown the present session to be logged in.
	confirmed bool
	loginErr  error
}

func (p *Plan) openSite(ctx context.Context, say func(string, ...any)) (*site, error) {
	if config := p.config.Browser; p.needsBrowser() && config.Remote == nil {
		if _, err := browser.Find(config.Path); err != nil {
			return nil, pipeline.Stopf(pipeline.LocalFault, "no_browser", "%w", err)
		}
	}
	identity := p.guardedIdentity(ctx)
	s := &site{
		plan:   p,
		client: fetch.NewClient(identity),
		pool:   browser.NewPool(p.config.Browser, identity, say),
		say:    say,
	}
	s.setCookies(p.cookies)
	return s, nil
}

func (s *site) close() {
	if s != nil {
		s.client.Close()
		s.pool.Close()
	}
}

func (s *site) setCookies(cookies []fetch.Cookie) {
	s.client.SetCookies(cookies)
	s.pool.SetCookies(cookies)
}

func admitAll(string) error { return nil }

// admit holds a redirect to the same rules as a link.
func (s *site) admit(address string) error {
	if !s.plan.identity.Scope.Allows(address) {
		return fetch.Errorf(fetch.OffSite,
			"it redirects to %s, which is not one of the job's hosts; start there, or add it to hosts",
			urls.Host(address))
	}
	rules, known := s.robots.Load(urls.Origin(address))
	if known && !rules.(robots.Rules).Allows(urls.Target(address)) {
		return fetch.Errorf(fetch.Disallowed, "it redirects to a page that robots.txt disallows")
	}
	return nil
}

// fetchRobots reads an origin's rules. A 4xx means that there are none; a server's failure means "not now".
func (s *site) fetchRobots(ctx context.Context, origin string) (robots.Rules, *fetch.Page, error) {
	var rules robots.Rules
	page, err := s.client.Get(ctx, fetch.Request{URL: origin + "/robots.txt", Limit: robots.MaxSize, Admit: admitAll})
	known, _ := errors.AsType[*fetch.Error](err)
	switch {
	case known != nil && (known.Kind == fetch.Redirect || known.Kind == fetch.OffSite):
	case known != nil && known.Kind != fetch.TooLarge:
		return rules, page, err
	case page.Status >= 500 || page.Status == http.StatusTooManyRequests:
		return rules, page, fetch.Errorf(fetch.Network, "HTTP %d", page.Status)
	case page.Status/100 == 2:
		rules = robots.Parse(string(page.Views[0]), s.plan.identity.UserAgent)
	}
	s.robots.Store(origin, rules)
	return rules, page, nil
}

// session returns the present session, logging in if that has not been done.
// Cookies from a file are given their chance first.
func (s *site) session(ctx context.Context) (int, error) {
	if s.plan.config.Login == nil {
		return 0, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.logins == 0 && s.loginErr == nil && s.plan.cookies == nil && s.plan.config.Login.URL != "" {
		s.loginErr = s.logIn(ctx)
	}
	return s.logins, s.loginErr
}

// confirm notes that a page fetched in a session was not a guest's.
func (s *site) confirm(session int) {
	if s.plan.config.Login != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.confirmed = s.confirmed || session == s.logins
	}
}

// renew logs in again, once for all the pages that met the end of a session.
// A login that led nowhere is not repeated, as that could lock the account.
func (s *site) renew(ctx context.Context, lapsed int, address string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	login := s.plan.config.Login
	switch {
	case lapsed != s.logins || s.loginErr != nil:
	case login.URL == "":
		s.loginErr = pipeline.Stopf(pipeline.BadAccount, "login",
			"not logged in: nothing matches %q on %s; export fresh cookies", login.Check.Text, address)
	case s.logins > 0 && !s.confirmed:
		s.loginErr = pipeline.Stopf(pipeline.BadAccount, "login",
			"the login did not work: nothing matches %q on %s; check the password and login.check",
			login.Check.Text, address)
	default:
		s.say("the session has lapsed; logging in")
		s.loginErr = s.logIn(ctx)
	}
	return s.loginErr
}

func (s *site) logIn(ctx context.Context) error {
	login := s.plan.config.Login
	// A login may pass through another host.
	order := browser.Order{
		Request:  fetch.Request{URL: login.URL, Admit: admitAll},
		Recipe:   browser.Recipe{Actions: login.Actions},
		LoggedIn: login.Check,
		IsLogin:  true,
	}
	tab, err := s.pool.Acquire(order)
	if err != nil {
		return err
	}
	defer tab.Release()
	page, err := tab.Visit(ctx, order)
	if known, _ := errors.AsType[*fetch.Error](err); known != nil && known.Kind == fetch.Missing {
		return pipeline.Stopf(pipeline.BadAccount, "login", "the login failed: %s", s.plan.secrets.Message(err.Error()))
	}
	if err == nil && (page.Status >= 500 || page.Status == http.StatusTooManyRequests) {
		err = fetch.Errorf(fetch.Network, "HTTP %d", page.Status)
	}
	var cookies []fetch.Cookie
	if err == nil {
		cookies, err = tab.Cookies()
	}
	if err != nil {
		reason := s.plan.secrets.Message(err.Error())
		return pipeline.Stopf(pipeline.RetryLater, "login", "the login page is not available: %s", reason)
	}
	s.setCookies(cookies)
	s.logins, s.confirmed = s.logins+1, false
	if r := (reader{plan: s.plan}); len(page.Views) > 0 {
		parsed, err := r.parse(page, page.Views[0], nil)
		s.confirmed = err == nil && parsed.Has(login.Check)
	}
	return nil
}
