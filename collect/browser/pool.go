package browser

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"thresh/collect/fetch"
	"thresh/pipeline"
	"thresh/pipeline/secret"
	"thresh/pipeline/words"
)

const (
	// A renderer's memory grows for as long as its tab lives.
	pagesPerTab = 100
	// A remote browser that has failed is left alone for this long, if there is another.
	remoteRest = time.Minute
)

// Pool hands out tabs. It starts browsers when they are first needed, and again when they die.
type Pool struct {
	config   Config
	identity fetch.Identity
	say      func(format string, args ...any)

	mu            sync.Mutex
	slots         []*slot
	session       sharedSession
	everConnected bool
}

// slot is a place where a browser can be had: this machine, or one endpoint.
type slot struct {
	endpoint string
	// busy, idle and restUntil belong to the pool's lock.
	busy      int
	idle      []*Tab
	restUntil time.Time

	connecting sync.Mutex
	instance   *instance
	failure    error
	failedAt   time.Time
}

// NewPool returns a pool that has started nothing yet.
func NewPool(config Config, identity fetch.Identity, say func(string, ...any)) *Pool {
	p := &Pool{config: config, identity: identity, say: say}
	for _, endpoint := range config.Remote {
		p.slots = append(p.slots, &slot{endpoint: endpoint})
	}
	if p.slots == nil {
		p.slots = []*slot{{}}
	}
	return p
}

// acquire returns a tab, fit for the order, of the least busy browser. An error means that there is no browser at all.
func (p *Pool) acquire(order Order) (*Tab, error) {
	const triesEach = 3 // a later one reconnects if an earlier found the browser dying
	tries := map[*slot]int{}
	var err error
	for {
		p.mu.Lock()
		candidates := slices.DeleteFunc(slices.Clone(p.slots), func(s *slot) bool { return tries[s] == triesEach })
		if len(candidates) == 0 {
			defer p.mu.Unlock()
			if p.everConnected && p.config.Remote != nil {
				return nil, pipeline.Stopf(pipeline.RetryLater, "no_browser", "every remote browser is lost; %w", err)
			}
			return nil, pipeline.Stopf(pipeline.LocalFault, "no_browser", "%w", err)
		}
		s := slices.MinFunc(candidates, func(a, b *slot) int { return a.load() - b.load() })
		s.busy++
		p.mu.Unlock()

		var tab *Tab
		tab, err = p.tabOf(s, order)
		if err == nil {
			return tab, nil
		}
		tries[s]++
		p.mu.Lock()
		s.busy--
		if s.endpoint != "" && time.Now().After(s.restUntil) && len(p.slots) > 1 {
			p.say("%v; its pages go to the others", err)
		}
		s.restUntil = time.Now().Add(remoteRest)
		p.mu.Unlock()
	}
}

func (s *slot) load() int {
	if time.Now().Before(s.restUntil) {
		return s.busy + 1<<20
	}
	return s.busy
}

// takeIdle returns an idle tab of the kind wanted, or nil, and closes those that are of no more use.
func (p *Pool) takeIdle(s *slot, in *instance, frameless bool) (found *Tab) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.idle = slices.DeleteFunc(s.idle, func(tab *Tab) bool {
		outdated := tab.instance != in || tab.sessionVersion != p.session.version
		outdated = outdated || in.crowded.Load() && !tab.isApart()
		if outdated || tab.spoilt.Load() || tab.frameless && in.frames.off.Load() {
			go tab.close()
			return true
		}
		if found == nil && tab.frameless == frameless {
			found = tab
		}
		return found == tab
	})
	return found
}

func (p *Pool) tabOf(s *slot, order Order) (*Tab, error) {
	in, session, err := p.instanceOf(s)
	if err != nil {
		return nil, err
	}
	frameless := order.frameless() && !in.frames.off.Load()
	if order.isLogin {
		// A lapsed token could make the page look logged in.
		session.Storage = nil
	} else {
		idle := p.takeIdle(s, in, frameless)
		if idle != nil {
			return idle, nil
		}
	}
	tab, err := openTab(in, p.config, p.identity, session, frameless)
	if err != nil {
		// A browser that cannot open a tab is as good as dead.
		s.connecting.Lock()
		in.close()
		s.connecting.Unlock()
		return nil, fmt.Errorf("%s cannot open a tab: %w", describe(s.endpoint), err)
	}
	tab.spoilt.CompareAndSwap(false, order.isLogin)
	tab.release = func() { p.release(s, tab) }
	return tab, nil
}

// instanceOf returns a live browser, and the session whose cookies it has.
func (p *Pool) instanceOf(s *slot) (*instance, sharedSession, error) {
	s.connecting.Lock()
	defer s.connecting.Unlock()
	if s.instance != nil && !s.instance.alive() {
		s.instance.close()
		s.instance = nil
	}
	if s.instance == nil {
		// Those who queued behind a failed attempt share its result.
		if time.Since(s.failedAt) < time.Second {
			return nil, sharedSession{}, s.failure
		}
		in, err := connect(s.endpoint, p.config, p.identity)
		if err != nil {
			if !errors.Is(err, ErrNotFound) {
				reason := words.Excerpt(withoutToken(err.Error(), s.endpoint), 600)
				err = fmt.Errorf("%s is not available: %s", describe(s.endpoint), reason)
			}
			s.failure, s.failedAt = err, time.Now()
			return nil, sharedSession{}, err
		}
		s.instance = in
	}
	p.mu.Lock()
	session := p.session
	p.everConnected = true
	p.mu.Unlock()
	if s.instance.sessionVersion < session.version && len(session.Cookies) > 0 {
		rejected, err := s.instance.setCookies(session.Cookies)
		if err != nil {
			return nil, sharedSession{}, fmt.Errorf("%s refuses the cookies: %w", describe(s.endpoint), err)
		}
		for _, cookie := range rejected {
			p.say("%s rejects the cookie %.60q of %.60q; going on without it",
				describe(s.endpoint), cookie.Name, cookie.Domain)
		}
		s.instance.sessionVersion = session.version
	}
	return s.instance, session, nil
}

func withoutToken(message, endpoint string) string {
	_, query, _ := strings.Cut(endpoint, "?")
	return secret.NewMasker(query).Message(message)
}

func (p *Pool) release(s *slot, tab *Tab) {
	worn := tab.spoilt.Load() || tab.pages >= pagesPerTab
	if worn {
		tab.close()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s.busy--
	if !worn {
		s.idle = append(s.idle, tab)
	}
}

// Close ends the browsers. No tab may be in use.
func (p *Pool) Close() {
	for _, s := range p.slots {
		if s.instance != nil {
			s.instance.close()
		}
	}
}
