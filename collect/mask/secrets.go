// Package mask keeps a job's secrets out of what a crawl stores. A secret in a link must still
// reach the site, so URLs carry a stand-in for it everywhere but on the wire.
package mask

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"thresh/pipeline/secret"
	"thresh/pipeline/secret/spelling"
)

// Config is what a job holds secret.
type Config struct {
	// Secrets are the values of its secret variables and headers, in job order. "Bearer x" means x.
	Secrets []string
	// Settings are those of Secrets that may be mere settings, as MAP_KEY=price. Short ones are never masked.
	Settings []string
	// Starts are the start URLs as written, secrets in place.
	Starts []string
	Proxy  *url.URL
}

// Secrets masks and restores a job's secrets. It is safe for concurrent use.
type Secrets struct {
	mutex sync.RWMutex
	// entries is replaced, never changed, so that pages are masked outside the lock.
	entries []*entry

	hasCookies atomic.Bool
	count      atomic.Int64
}

// entry is one secret.
type entry struct {
	spelling.Pattern
	// label names its stand-in. Without one it cannot be restored.
	label string
	// domain is where a cookie belongs.
	domain  string
	inStart bool
	// slots are where a short secret stands in the start URLs.
	slots []slot
	// ordinary means that it could be a word or number of a page's own.
	ordinary bool
}

const shortestToken = 4

var wordOrNumber = regexp.MustCompile(`^([\d.,-]+|` + secret.Word + `([-' ]` + secret.Word + `)*)$`)

func newEntry(value, label string) *entry {
	e := &entry{Pattern: spelling.New(value), label: label}
	e.ordinary = secret.IsOrdinary(e.Plain)
	if e.isShort() {
		e.ordinary = len(e.Plain) < shortestToken || wordOrNumber.MatchString(e.Plain)
	}
	return e
}

func (e *entry) isShort() bool { return len(e.Written) < secret.ShortestInData }

// New returns the secrets of a job.
func New(config Config) *Secrets {
	s := &Secrets{}
	var numbered []string
	// Item ids hold these numbers, so the order must not change.
	for _, start := range config.Starts {
		for _, value := range config.Secrets {
			if len(value) < secret.ShortestInData || !strings.Contains(start, value) ||
				slices.Contains(numbered, value) {
				continue
			}
			e := newEntry(value, strconv.Itoa(len(numbered)))
			e.inStart = true
			s.entries = append(s.entries, e)
			numbered = append(numbered, value)
		}
	}
	for _, whole := range config.Secrets {
		value := secret.WithoutScheme(whole)
		isSetting := len(value) < secret.ShortestInData && slices.Contains(config.Settings, whole)
		if value == "" || isSetting || slices.Contains(numbered, value) {
			continue
		}
		e := newEntry(value, strconv.Itoa(len(numbered)))
		e.findIn(config.Starts)
		if !e.inStart && holdsPassword(e.Plain, config.Proxy) {
			e.label = ""
		}
		s.entries = append(s.entries, e)
		numbered = append(numbered, value)
	}
	s.addProxy(config.Proxy)
	for _, value := range config.Secrets {
		s.addCookieHeader(value)
	}
	return s
}

func (s *Secrets) addProxy(proxy *url.URL) {
	password := passwordOf(proxy)
	if password == "" {
		return
	}
	basic := base64.StdEncoding.EncodeToString([]byte(proxy.User.Username() + ":" + password))
	for _, value := range []string{password, basic} {
		s.entries = append(s.entries, newEntry(value, ""))
	}
}

func passwordOf(proxy *url.URL) string {
	if proxy == nil {
		return ""
	}
	password, _ := proxy.User.Password()
	return password
}

// holdsPassword reports whether a secret is the proxy's password, its user:password or its whole address.
func holdsPassword(plain string, proxy *url.URL) bool {
	password := spelling.Unescape(passwordOf(proxy))
	return password != "" && strings.Contains(":"+plain+"@", ":"+password+"@")
}

func (s *Secrets) current() []*entry {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return s.entries
}

// Count returns how many places in pages were masked, leaving out the secrets of start URLs.
func (s *Secrets) Count() int { return int(s.count.Load()) }
