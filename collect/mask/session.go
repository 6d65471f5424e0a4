package mask

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"thresh/collect/fetch"
	"thresh/pipeline/secret/spelling"
)

// keptValues is how many values of one cookie stay masked. Pages under way may still show an earlier one.
const keptValues = 8

// recordID names what an app has cached rather than a credential, however like one it looks.
var recordID = regexp.MustCompile(`(^|_)id$|I[dD]$|(?i:uuid|guid|hash)$`)

// AddCookies keeps the cookies that are credentials. From then on, those that pages set are kept too.
func (s *Secrets) AddCookies(cookies []fetch.Cookie) {
	s.hasCookies.Store(true)
	for _, c := range cookies {
		s.addCookie(c)
	}
}

func (s *Secrets) addCookie(c fetch.Cookie) {
	if IsCredential(c) {
		e := newEntry(strings.Trim(c.Value, `"`), labelFor("cookie", c.Name))
		e.domain = strings.ToLower(strings.TrimPrefix(c.Domain, "."))
		s.add(e)
	}
}

// addCookieHeader keeps the cookies of a value that reads as a Cookie header.
func (s *Secrets) addCookieHeader(value string) {
	for pair := range strings.SplitSeq(value, ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if strings.Trim(value, "=") != "" {
			s.addCookie(fetch.Cookie{Name: name, Value: value})
		}
	}
}

func (s *Secrets) learnCookies(page *fetch.Page) {
	if !s.hasCookies.Load() {
		return
	}
	for _, line := range page.Header.Values("Set-Cookie") {
		if c, ok := fetch.ParseSetCookie(line); ok {
			c.Domain = cmp.Or(c.Domain, hostname(page.URL))
			s.addCookie(c)
		}
	}
}

// AddTokens keeps the tokens in a login's sessionStorage, also those inside JSON values.
func (s *Secrets) AddTokens(storage map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(storage)) {
		s.addTokens(key, key, storage[key])
	}
}

// addTokens walks a value of decoded JSON. name is the last key in its path.
func (s *Secrets) addTokens(path, name string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			s.addTokens(path+"."+key, key, value[key])
		}
	case []any:
		for i, element := range value {
			s.addTokens(path+"."+strconv.Itoa(i), name, element)
		}
	case string:
		var inner any
		if strings.IndexAny(value, `{["`) == 0 && json.Unmarshal([]byte(value), &inner) == nil {
			s.addTokens(path, name, inner)
			return
		}
		isData := !sessionName.MatchString(name) && (settingName.MatchString(path) || recordID.MatchString(name))
		if !isData && IsCredential(fetch.Cookie{Name: name, Value: value}) {
			s.add(newEntry(value, labelFor("storage", path)))
		}
	}
}

// labelFor spells a name in the characters that a label may hold.
func labelFor(kind, name string) string {
	label := []byte(kind + ".")
	for _, c := range []byte(name) {
		if spelling.IsAlphanumeric(c) {
			label = append(label, c)
		} else {
			label = fmt.Appendf(label, ".%02x", c)
		}
	}
	return string(label)
}

// add makes a value the current one of its label.
func (s *Secrets) add(newest *entry) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	entries := []*entry{newest}
	values := 1
	for _, e := range slices.Backward(s.entries) {
		if e.label == newest.label && e.domain == newest.domain {
			if e.Written == newest.Written || values == keptValues {
				continue
			}
			values++
		}
		entries = append(entries, e)
	}
	slices.Reverse(entries)
	s.entries = entries
}
