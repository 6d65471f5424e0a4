package robots

import (
	"testing"
	"time"
)

func TestAllows(t *testing.T) {
	const everyone = "User-agent: *\n"
	for _, c := range []struct {
		name, file, target string
		want               bool
	}{
		{"a prefix", everyone + "Disallow: /a", "/ab", false},
		{"an empty rule", everyone + "Disallow:", "/a", true},
		{"allow wins a tie, listed second", everyone + "Disallow: /a\nAllow: /a", "/a", true},
		{"the longest wins", everyone + "Allow: /a\nDisallow: /a/b", "/a/b/c", false},
		{"a wildcard is anchored at the start", everyone + "Disallow: /a*c", "/x/abc", true},
		{"a wildcard ranks by its own length", everyone + "Disallow: /*.p\nAllow: /page", "/page.p", true},
		{"an end anchor", everyone + "Disallow: /*.pdf$", "/a.pdf?x", true},
		{"an end anchor after a repeat", everyone + "Disallow: /*.pdf$", "/a.pdf.pdf", false},
		{"a query", everyone + "Disallow: /*?sort=", "/list?sort=asc", false},
		{"escapes are normalised", everyone + "Disallow: /%7ea/日本", "/~a/%e6%97%a5%E6%9C%AC", false},
		{"an escaped slash is no slash", everyone + "Disallow: /a%2Fb", "/a/b", true},
		{"an escaped star is a star", everyone + "Disallow: /a%2A", "/a*", false},
		{
			"our own group replaces the general one",
			everyone + "Disallow: /\nUser-agent: Thresh/1.0\nDisallow: /b", "/a", true,
		},
		{"our groups are merged", "User-agent: thresh\nDisallow: /a\nUser-agent: thresh\nDisallow: /b", "/b", false},
		{"agents share a group", "User-agent: thresh\n\nUser-agent: other\nDisallow: /", "/a", false},
		{"agents do not match by prefix", "User-agent: thr\nUser-agent: thresher\nDisallow: /", "/a", true},
		{"a rule before any agent is passed over", "Disallow: /a\n" + everyone + "Disallow: /b", "/b", false},
		{"BOM, CR and comments", "\ufeffuser-agent: * # all\rDISALLOW: /a # no\r", "/a", false},
	} {
		if got := Parse(c.file, "thresh").Allows(c.target); got != c.want {
			t.Errorf("%s: Allows(%s) = %v", c.name, c.target, got)
		}
	}
}

func TestDelayAndSitemaps(t *testing.T) {
	const text = "Sitemap: https://a.example/s.xml\nUser-agent: *\nCrawl-delay: 2.5s\nUser-agent: other\nCrawl-delay: 9"
	rules := Parse(text, "thresh")
	hasSitemap := len(rules.Sitemaps) == 1 && rules.Sitemaps[0] == "https://a.example/s.xml"
	if rules.Delay != 2500*time.Millisecond || !hasSitemap {
		t.Errorf("got %+v", rules)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("User-agent: *\nDisallow: /a*b$\nCrawl-delay: 1", "/a%2fb")
	f.Fuzz(func(t *testing.T, file, target string) {
		rules := Parse(file, "thresh")
		rules.Allows(target)
		if rules.Delay < 0 || !rules.Allows("/robots.txt") {
			t.Errorf("%q gives %+v", file, rules)
		}
	})
}
