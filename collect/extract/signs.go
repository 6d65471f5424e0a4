package extract

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"thresh/collect/dom"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
)

// Sign is what a page's words say that it is, if not the page that was asked for. Words are a hint and no proof.
type Sign int

// The signs.
const (
	Ordinary Sign = iota
	// Captcha is a widget with no such words, as a contact form has too.
	Captcha
	Challenge
	// ChallengeScript is a challenge's words together with its code.
	ChallengeScript
	Maintenance
	ServerError
)

var (
	challenge = regexp.MustCompile(`attention required! \| cloudflare|checking your browser|` +
		`checking if the site connection is secure|` +
		`(verify|verifying|confirm|prove)( that)? you('re| are) (a )?(human|not a robot)|` +
		`enable javascript and cookies to continue|unusual traffic from your|pardon our interruption|` +
		`\bcaptcha|just a moment|are you (a )?(robot|human)|access denied|` +
		`you have been blocked|request blocked|too many requests|security check|` +
		`アクセス(が|を)(制限|拒否)|ロボットではありません`)
	maintenance = regexp.MustCompile(`^((site )?maintenance ?)+$|` +
		`(under|for|scheduled|undergoing|performing) maintenance|maintenance (mode|in progress)|` +
		`temporarily unavailable|service unavailable|be (right )?back (soon|shortly)|try again later|` +
		`メンテナンス(中|のお知らせ)|アクセスが集中`)
	serverError = regexp.MustCompile(`an? (\w+ )?error (has )?occurred|something went wrong|bad gateway|` +
		`(internal|server|database|fatal|application) error|error establishing|エラーが発生`)
	challengeCode = regexp.MustCompile(`cf[-_]chl|challenge-form`)
	captchaCode   = regexp.MustCompile(`captcha|cf-turnstile|challenge-platform`)
)

// Sign looks for the marks of a page that stands in for the real one. Such pages are short.
func (p *Page) Sign() Sign {
	const longest = 1000
	if p.root.node == nil {
		return Ordinary
	}
	text := dom.TextUpTo(p.root.node, longest)
	if len(text) > longest {
		return Ordinary
	}
	text = strings.ToLower(strings.TrimSpace(p.textOfFirst(atom.Title) + " " + text))
	challenges := challenge.MatchString(text)
	switch {
	case challenges && challengeCode.Match(p.source.Text):
		return ChallengeScript
	case challenges:
		return Challenge
	case maintenance.MatchString(text):
		return Maintenance
	case serverError.MatchString(text):
		return ServerError
	case captchaCode.Match(p.source.Text) || challengeCode.Match(p.source.Text):
		return Captcha
	}
	return Ordinary
}

func (p *Page) textOfFirst(tag atom.Atom) (text string) {
	descend(p.root.node, func(n *html.Node) bool {
		if n.DataAtom == tag {
			text = dom.Text(n)
		}
		return n.DataAtom != tag && (tag != atom.Title || n.DataAtom != atom.Body)
	})
	return text
}

// Heading returns the page's title and its first h1.
func (p *Page) Heading() string {
	if p.root.node == nil {
		return ""
	}
	return p.textOfFirst(atom.Title) + "\n" + p.textOfFirst(atom.H1)
}

var notFoundWords = []string{
	"not found", "not be found", "n't be found", "n't find", "cannot find", "not find", "no longer exists",
	"no longer available", "does not exist", "doesn't exist", "has been removed", "no such ", "error 404", "404 error",
	"nicht gefunden", "existiert nicht", "introuvable", "non trouvé", "n'existe p", "no encontrad", "no existe",
	"non trovat", "não encontrad", "niet gevonden", "nie znaleziono", "не найден",
	"見つかりません", "存在しません", "不存在", "未找到", "찾을 수 없",
}

// SaysNotFound reports whether a heading has the words of a page that does not exist.
func SaysNotFound(heading string) bool {
	heading = strings.ReplaceAll(strings.ToLower(heading), "’", "'")
	for line := range strings.Lines(heading) {
		if strings.TrimSpace(line) == "404" {
			return true
		}
	}
	return slices.ContainsFunc(notFoundWords, func(words string) bool { return strings.Contains(heading, words) })
}

var pageWord = regexp.MustCompile(`(?i)\b(page|product|item|article|seite|produkt|artikel|página|pagina)\b|ページ`)

// NamesPage reports whether a title speaks of a page or a product as such, as "Page not found" does.
func NamesPage(title string) bool { return pageWord.MatchString(title) }

// ErrorIn returns the error that a page holds in the place of its type's content, or "".
// It is for a page that gave nothing.
func (p *Page) ErrorIn(kind *Type) string {
	lists := jsonLists(kind)
	if p.root.node != nil {
		if len(lists) > 0 && !slices.ContainsFunc(lists, p.hasList) {
			return "the page is not the JSON that its type reads"
		}
		return ""
	}
	// An API may leave out a list that is empty, but then has nothing to say about it.
	explains := !slices.ContainsFunc(lists, p.hasList)
	failed := false
	p.root.value.ForEach(func(name, value gjson.Result) bool {
		isSentence := strings.Contains(value.Str, " ")
		failed = reportsError(strings.ToLower(name.Str), value) || explains && isSentence
		return !failed
	})
	if !failed {
		return ""
	}
	return "the page holds an error: " + words.Excerpt(p.root.value.Raw, 200)
}

func (p *Page) hasList(list *Locator) bool { return jsonAt(p.root, string(list.JSON)).Exists() }

// jsonLists returns the locators by which a type finds rows or cards in a page that is JSON.
func jsonLists(kind *Type) []*Locator {
	lists := []*Locator{kind.Each}
	for _, entry := range kind.Follow {
		for i := range entry.Value {
			lists = append(lists, entry.Value[i].Each)
		}
	}
	return slices.DeleteFunc(lists, func(l *Locator) bool {
		return l == nil || l.JSON == "" || l.findsNodes() || l.XHR != ""
	})
}

func reportsError(name string, value gjson.Result) bool {
	isSet := !jsonl.Blank(value) && !slices.Contains([]string{"false", "0", `"0"`, "[]", "{}"}, value.Raw)
	switch {
	case strings.HasPrefix(name, "err") || name == "exception" || name == "fault":
		return isSet && !slices.Contains([]string{"ok", "none", "success"}, strings.ToLower(value.Str))
	case name == "ok" || name == "success":
		return value.Type == gjson.False
	case name == "status" || name == "code" || name == "statuscode" || name == "status_code":
		isFailure := slices.Contains([]string{"error", "fail", "failed", "failure"}, strings.ToLower(value.Str))
		return isFailure || value.Int() >= 400 && value.Int() < 600 && value.Int() != 404
	}
	return false
}
