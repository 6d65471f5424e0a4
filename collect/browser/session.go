package browser

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"thresh/collect/extract"
	"thresh/collect/fetch"
)

//go:embed session.js
var sessionScript string

// versionKey is the entry by which a storage tells which session it has been given.
const versionKey = "__thresh"

// Session is what a login leaves in a browser.
type Session struct {
	Cookies []fetch.Cookie
	// Origin is that of the page where the login ended.
	Origin string
	// Storage is that page's sessionStorage, and LocalStorage its localStorage.
	Storage      map[string]string
	LocalStorage map[string]string
}

// sharedSession is the session that a pool gives to its browsers.
type sharedSession struct {
	Session
	version int
	// usesStorage stays set, as even an empty storage must replace an earlier session's.
	usesStorage bool
}

// SetSession gives a session to every page that is fetched from now on, in whichever browser.
func (p *Pool) SetSession(session Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.session = sharedSession{
		Session:     session,
		version:     p.session.version + 1,
		usesStorage: p.session.usesStorage || len(session.Storage)+len(session.LocalStorage) > 0,
	}
}

// LogIn does the actions, unless check matches already, and returns the session for SetSession.
// The page is as from a Fetcher.
func (p *Pool) LogIn(
	ctx context.Context, request fetch.Request, actions []Action, check *extract.Selector,
) (*fetch.Page, Session, error) {
	order := Order{Recipe: Recipe{Actions: actions}, LoggedIn: check, Lessons: &Lessons{}, isLogin: true}
	tab, err := p.acquire(order)
	if err != nil {
		return nil, Session{}, err
	}
	page, err := tab.visit(ctx, order, request)
	if err != nil {
		return page, Session{}, err
	}
	session, err := tab.readSession()
	if err != nil {
		return page, Session{}, fetch.Errorf(fetch.BrowserLost, "the browser did not give up the session: %v", err)
	}
	return page, session, nil
}

func (t *Tab) readSession() (Session, error) {
	ctx, cancel := context.WithTimeout(t.ctx, commandTimeout)
	defer cancel()
	var session Session
	err := t.call(ctx, &session, "storage")
	if err != nil {
		return Session{}, err
	}
	delete(session.Storage, versionKey)
	delete(session.LocalStorage, versionKey)
	session.Cookies, err = t.instance.cookies()
	return session, err
}

// script returns what puts the session in a document's storage, or "" if there is no need.
func (s sharedSession) script() string {
	if !s.usesStorage {
		return ""
	}
	args := []any{s.Origin, versionKey, s.version, s.Storage, s.LocalStorage}
	encoded, _ := json.Marshal(args, jsontext.AllowInvalidUTF8(true)) // nothing else in strings can fail
	return fmt.Sprintf("(%s)(...%s)", sessionScript, encoded)
}
