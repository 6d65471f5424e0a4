package robots

import (
	"slices"
	"testing"
)

func TestCrawlerIsFoundInUserAgent(t *testing.T) {
	const webKit = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 "
	for userAgent, want := range map[string]bool{
		"AcmeBot/1.0": true,
		"Mozilla/5.0 (compatible; AcmeBot/1.0; +http://a.test/bot)":             true,
		webKit + "(KHTML, like Gecko) AcmeBot/1.0":                              true,
		webKit + "(KHTML, like Gecko; compatible; acmebot) Chrome/1 Safari/1":   true,
		webKit + "(KHTML, like Gecko); compatible; AcmeBot/1.0; +http://a.test": true,
		webKit + "(KHTML, like Gecko) Chrome/120.0 Safari/537.36":               false,
		"Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1)":                    false,
		"Other/1.0 (like AcmeBot)":                                              false,
		"":                                                                      false,
	} {
		const file = "User-agent: AcmeBot\nDisallow: /a\nUser-agent: thresh\nDisallow: /b\n" +
			"User-agent: Mozilla\nUser-agent: Chrome\nUser-agent: MSIE\nUser-agent: Linux\nUser-agent:\nDisallow: /c"
		rules := Parse(file, userAgent)
		if rules.Allows("/a") == want || rules.Allows("/b") || !rules.Allows("/c") {
			t.Errorf("%q: got %+v", userAgent, rules)
		}
	}
}

func FuzzCrawlerNames(f *testing.F) {
	f.Add("Mozilla/5.0 (compatible; AcmeBot/1.0) Safari/1")
	f.Fuzz(func(t *testing.T, userAgent string) {
		if names := crawlerNames(userAgent); slices.Contains(names, "") {
			t.Errorf("got %q", names)
		}
	})
}
