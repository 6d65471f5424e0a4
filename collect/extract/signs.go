package extract

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
)

// Sign is what a page is, if it is not the page that was asked for.
type Sign int

// The signs.
const (
	Ordinary Sign = iota
	Challenge
	Maintenance
)

var (
	sureChallenge = regexp.MustCompile(`^just a moment(\.\.\.|…)|attention required! \| cloudflare|` +
		`checking your browser|checking if the site connection is secure|` +
		`(verify|verifying|confirm|prove)( that)? you('re| are) (a )?(human|not a robot)|` +
		`enable javascript and cookies to continue|unusual traffic from your|pardon our interruption`)
	likelyChallenge = regexp.MustCompile(`captcha|just a moment|are you (a )?(robot|human)|access denied|` +
		`you have been blocked|request blocked|too many requests|security check|` +
		`アクセス(が|を)(制限|拒否)|ロボットではありません`)
	maintenance = regexp.MustCompile(`^((site )?maintenance ?)+$|` +
		`(under|for|scheduled|undergoing|performing) maintenance|maintenance (mode|in progress)|` +
		`temporarily unavailable|service unavailable|be (right )?back (soon|shortly)|try again later|` +
		`メンテナンス(中|のお知らせ)|アクセスが集中`)
	captchaMarkup = regexp.MustCompile(`captcha|cf-chl|cf-turnstile|challenge-(form|platform)`)
)

// Sign looks for the marks of a page that stands in for the real one. Such
// pages are short. Words that a real page might use count only if little was extracted.
func (p *Page) Sign(littleExtracted bool) Sign {
	const longest = 1000
	if p.root.node == nil {
		return Ordinary
	}
	text := dom.TextUpTo(p.root.node, longest)
	if len(text) > longest {
		return Ordinary
	}
	descend(p.root.node, func(n *html.Node) bool {
		if n.DataAtom == atom.Title {
			text = dom.Text(n) + " " + text
		}
		return n.DataAtom != atom.Title && n.DataAtom != atom.Body
	})
	switch text = strings.ToLower(text); {
	case sureChallenge.MatchString(text):
		return Challenge
	case !littleExtracted:
		return Ordinary
	case likelyChallenge.MatchString(text) || captchaMarkup.Match(p.source.Text):
		return Challenge
	case maintenance.MatchString(text):
		return Maintenance
	}
	return Ordinary
}
