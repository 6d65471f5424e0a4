package fetch

import (
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"
)

// jar keeps cookies byte for byte, as a browser does. net/http drops or rewrites
// many names and values, so it is left only the attributes and the matching.
type jar struct{ store *cookiejar.Jar }

func newJar() jar {
	store, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
	return jar{store}
}

func (j jar) add(cookie Cookie) {
	host, shared := strings.CutPrefix(cookie.Domain, ".")
	entry := &http.Cookie{Name: cookie.Name, Value: cookie.Value, Path: cookie.Path, Secure: cookie.Secure}
	if shared {
		entry.Domain = host
	}
	j.store.SetCookies(forMatching(&url.URL{Scheme: "https", Host: host}), []*http.Cookie{entry})
}

// receive takes the Set-Cookie lines of an answer.
func (j jar) receive(from *url.URL, lines []string) {
	for _, line := range lines {
		entry, ok := readSetCookie(line)
		if !ok {
			continue
		}
		if host := from.Hostname(); isAddress(host) && strings.Trim(entry.Domain, ".[]") == host {
			entry.Domain = "" // an address has no subdomains, and cookiejar refuses it with a dot
		}
		if cookieOf(entry).checkPrefix() == nil {
			j.store.SetCookies(forMatching(from), []*http.Cookie{entry})
		}
	}
}

// header returns the Cookie header for an address, which begins with the job's own, if there is one.
func (j jar) header(to *url.URL, own string) string {
	var pairs []string
	if own != "" {
		pairs = append(pairs, strings.TrimRight(own, "; "))
	}
	for _, cookie := range j.store.Cookies(forMatching(to)) {
		if cookie.Name == "" {
			pairs = append(pairs, cookie.Value)
		} else {
			pairs = append(pairs, cookie.Name+"="+cookie.Value)
		}
	}
	return strings.Join(pairs, "; ")
}

// forMatching keeps the path escaped, as browsers compare it. The port, which plays
// no part in matching, makes cookiejar spell an IPv6 host in one way.
func forMatching(address *url.URL) *url.URL {
	return &url.URL{
		Scheme: address.Scheme,
		Host:   net.JoinHostPort(address.Hostname(), "0"),
		Path:   address.EscapedPath(),
	}
}

// ParseSetCookie reads a Set-Cookie line as leniently as a browser. Domain and Path are empty unless it gives them.
func ParseSetCookie(line string) (Cookie, bool) {
	entry, ok := readSetCookie(line)
	if !ok {
		return Cookie{}, false
	}
	return cookieOf(entry), true
}

func readSetCookie(line string) (*http.Cookie, bool) {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	if !named {
		name, value = "", pair
	}
	entry, err := http.ParseSetCookie("name=value;" + attributes)
	if err != nil {
		return nil, false
	}
	if entry.Expires.IsZero() {
		entry.Expires = oldStyleDate(entry.RawExpires)
	}
	entry.Name = strings.Trim(name, " \t")
	entry.Value = strings.Trim(value, " \t")
	return entry, cookieOf(entry).checkPair() == nil
}

// oldStyleDate reads the dates that net/http does not, with which some servers delete cookies.
func oldStyleDate(text string) time.Time {
	for _, layout := range []string{"Mon, 02-Jan-06 15:04:05 MST", time.RFC850, time.RFC1123Z, time.ANSIC} {
		if date, err := time.Parse(layout, text); err == nil {
			return date
		}
	}
	return time.Time{}
}

func cookieOf(entry *http.Cookie) Cookie {
	cookie := Cookie{
		Name:     entry.Name,
		Value:    entry.Value,
		Path:     entry.Path,
		Secure:   entry.Secure,
		HTTPOnly: entry.HttpOnly,
	}
	if entry.Domain != "" {
		cookie.Domain = scoped(strings.ToLower(entry.Domain), true)
	}
	return cookie
}
