package collect

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"thresh/collect/fetch"
	"thresh/pipeline/secret"
	"thresh/pipeline/version"
)

// compileIdentity settles how the crawl presents itself, and which of that is secret.
func (p *Plan) compileIdentity() error {
	c, id := p.config, &p.identity
	id.UserAgent = cmp.Or(c.UserAgent, version.UserAgent)
	id.Language = cmp.Or(c.Locale.Tag(), "en-US")
	id.Timeout = c.Timeout.Std()
	secrets := slices.Clone(c.File().Secrets)
	id.Headers = http.Header{}
	for _, header := range c.Headers {
		value := strings.TrimSpace(header.Value)
		if !httpguts.ValidHeaderFieldName(header.Name) || !httpguts.ValidHeaderFieldValue(value) {
			return header.Errorf("the header %q has a character that HTTP does not allow", header.Name)
		}
		id.Headers.Set(header.Name, value)
		if secret.IsHeader(header.Name) {
			secrets = append(secrets, value)
		}
	}
	if c.Cookies != "" {
		text, err := os.ReadFile(c.File().Resolve(c.Cookies))
		if err == nil {
			p.cookies, err = fetch.ParseCookies(string(text))
		}
		if err != nil {
			return c.Key("cookies").Errorf("cannot use the cookies file: %v", err)
		}
	}
	for _, cookie := range p.cookies {
		const shortestSessionID = 16 // shorter ones are settings, such as a currency, which pages rightly show
		if len(cookie.Value) >= shortestSessionID {
			secrets = append(secrets, cookie.Value)
		}
	}
	var err error
	if c.Proxy != "" {
		id.Proxy, err = url.Parse(c.Proxy)
	} else if first, _ := url.Parse(p.seeds[0].url); first != nil {
		id.Proxy, err = http.ProxyFromEnvironment(&http.Request{URL: first})
	}
	schemes := []string{"http", "https", "socks5", "socks5h"}
	if err != nil || id.Proxy != nil && (id.Proxy.Host == "" || !slices.Contains(schemes, id.Proxy.Scheme)) {
		return c.Key("proxy").Errorf("write the proxy as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT")
	}
	if id.Proxy != nil {
		password, _ := id.Proxy.User.Password()
		secrets = append(secrets, password)
	}
	p.secrets = secret.NewMasker(secrets...)
	return nil
}

// guardedIdentity keeps a job on a public site away from private addresses, other than those that it names.
func (p *Plan) guardedIdentity(ctx context.Context) fetch.Identity {
	id := p.identity
	hostname := func(host string) string { return (&url.URL{Host: host}).Hostname() }
	id.Guard.Off = id.Proxy == nil
	for _, host := range id.Scope.Own {
		if id.Proxy == nil && fetch.ResolvesPrivate(ctx, hostname(host)) {
			id.Guard.Trusted = append(id.Guard.Trusted, hostname(host))
		} else {
			id.Guard.Off = false
		}
	}
	for _, host := range id.Scope.More {
		if fetch.NamesPrivate(hostname(host)) {
			id.Guard.Trusted = append(id.Guard.Trusted, hostname(host))
		}
	}
	return id
}
