package fetch

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"

	"thresh/collect/urls"
)

// Chromium's limits, in bytes.
const (
	longestCookie    = 4096
	longestAttribute = 1024
)

// Cookie is a cookie for one host or, if Domain starts with a dot, for its subdomains too.
type Cookie struct {
	Name     string
	Value    string
	Domain   string
	Path     string
	Secure   bool
	HTTPOnly bool
}

// IsFor reports whether the cookie is of the same site as a host, which may have a port or begin with "*.".
func (c Cookie) IsFor(host string) bool {
	own := hostname(strings.TrimPrefix(c.Domain, "."))
	other := hostname(strings.TrimPrefix(host, "*."))
	return own != "" && siteOf(own) == siteOf(other)
}

// hostname returns a host as a browser spells it, without its port, or "" for what is no host.
func hostname(host string) string {
	if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
		host = "[" + host + "]"
	}
	address, ok := urls.Normalise("http://" + host)
	if !ok || strings.ContainsAny(host, `/\?#*;`) {
		return ""
	}
	normal := &url.URL{Host: urls.Host(address)}
	name := strings.TrimSuffix(normal.Host, ":"+normal.Port())
	if strings.HasPrefix(name, ".") || strings.ContainsAny(name, "*;") {
		return ""
	}
	return name
}

// siteOf returns a name's registrable domain, or the name if it has none.
func siteOf(name string) string {
	name = strings.TrimSuffix(name, ".")
	site, err := publicsuffix.EffectiveTLDPlusOne(name)
	if err != nil || isAddress(name) {
		return name
	}
	return site
}

func isAddress(name string) bool {
	_, err := netip.ParseAddr(strings.Trim(name, "[]"))
	return err == nil
}

// settle returns the cookie as Chromium would store it, or says why Chromium would refuse it.
// The reason never holds the value.
func (c Cookie) settle() (Cookie, error) {
	c.Name = strings.Trim(c.Name, " \t")
	c.Value = strings.Trim(c.Value, " \t")
	// The browser is given its cookies as JSON, which cannot hold other bytes.
	if !utf8.ValidString(c.Name) || !utf8.ValidString(c.Value) {
		return c, errors.New("it is not in UTF-8")
	}
	err := c.checkPair()
	if err != nil {
		return c, err
	}
	c.Domain, err = settleDomain(c.Domain)
	if err != nil {
		return c, err
	}
	c.Path, err = settlePath(c.Path)
	if err != nil {
		return c, err
	}
	return c, c.checkPrefix()
}

func settleDomain(domain string) (string, error) {
	host, shared := strings.CutPrefix(strings.TrimSpace(domain), ".")
	if host == "" {
		return "", errors.New("it has no domain")
	}
	name := hostname(host)
	if name == "" || len(name) >= longestAttribute {
		return "", errors.New("its domain is not a host name")
	}
	if !shared || isAddress(name) {
		return name, nil
	}
	suffix, official := publicsuffix.PublicSuffix(name)
	switch {
	case suffix != name:
		return "." + name, nil
	case official || strings.Contains(name, "."):
		return "", errors.New("its domain is a public suffix")
	default:
		return name, nil // such as localhost, which cannot share cookies
	}
}

func settlePath(path string) (string, error) {
	path = strings.TrimSpace(path)
	if path == "" {
		return "/", nil
	}
	address, ok := urls.Normalise("http://host" + path)
	if !ok || path[0] != '/' || strings.ContainsAny(path, "?#") || strings.ContainsFunc(path, breaksCookie) {
		return "", errors.New("its path is not valid")
	}
	path = urls.Target(address)
	if len(path) > longestAttribute {
		return "", errors.New("its path is over 1024 bytes")
	}
	return path, nil
}

func breaksCookie(r rune) bool { return r < ' ' || r == 0x7f || r == ';' }

func (c Cookie) checkPair() error {
	switch {
	case c.Name == "" && c.Value == "":
		return errors.New("it has neither a name nor a value")
	case strings.ContainsFunc(c.Name+c.Value, breaksCookie):
		return errors.New("it holds a semicolon or a control character")
	case strings.Contains(c.Name, "="):
		return errors.New("its name holds =")
	case c.Name == "" && strings.Contains(c.Value, "="):
		return errors.New("it has no name, and its value holds =")
	case len(c.Name)+len(c.Value) > longestCookie:
		return errors.New("it is over 4096 bytes")
	}
	return nil
}

// checkPrefix holds a cookie to what the start of its name promises.
func (c Cookie) checkPrefix() error {
	name := strings.ToLower(c.Name)
	if name == "" {
		name = strings.ToLower(c.Value) // which is what the site would take for the name
	}
	forHost := strings.HasPrefix(name, "__host-")
	forHTTP := strings.HasPrefix(name, "__http-") || strings.HasPrefix(name, "__host-http-")
	switch {
	case !forHost && !forHTTP && !strings.HasPrefix(name, "__secure-"):
		return nil
	case c.Name == "":
		return errors.New("it has a reserved prefix but no name")
	case !c.Secure:
		return errors.New("its prefix requires Secure")
	case forHTTP && !c.HTTPOnly:
		return errors.New("its prefix requires HttpOnly")
	case forHost && (strings.HasPrefix(c.Domain, ".") || c.Path != "/"):
		return errors.New("its prefix requires one host and the path /")
	}
	return nil
}
