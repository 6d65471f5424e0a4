package dom

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func dump(out *strings.Builder, n *html.Node, depth int) {
	fmt.Fprintf(out, "%*s%d %q %v %q %q\n", depth, "", n.Type, n.Data, n.DataAtom, n.Namespace, n.Attr)
	for child := range n.ChildNodes() {
		dump(out, child, depth+1)
	}
}

// checkShortcut fails if the shortcut takes a page and builds another tree than the library.
func checkShortcut(t testing.TB, parser *Parser, source string) (taken bool) {
	t.Helper()
	ours := parser.parsePlain(source)
	if ours == nil {
		return false
	}
	theirs, err := html.Parse(strings.NewReader(source))
	if err != nil {
		t.Fatalf("the library refuses %q: %v", source, err)
	}
	var got, want strings.Builder
	dump(&got, ours, 0)
	dump(&want, theirs, 0)
	if got.String() != want.String() {
		t.Fatalf("trees differ for %.2000q\nshortcut:\n%.3000s\nlibrary:\n%.3000s", source, &got, &want)
	}
	return true
}

var (
	tagNames = strings.Fields(`div div span span p p a b i li li ul ol dl dd dt h1 h2
		table table tbody thead tr tr td td th caption colgroup col
		form button pre br hr img input script style textarea title noscript iframe
		svg path select option body html x-y DIV label main search`)
	attributes = []string{
		"", "", "", "", ` class="a b"`, ` z="1" a="2"`, ` href="?a&amp;b"`, ` href="?a&copy=1&lt"`,
		` a='1' a=2`, ` hidden`, "/", ` a = "b"`, ` A="1"`,
	}
	fragments = []string{
		"text", " ", "\n", "\r\n", "&amp;", "&#10;", "&#13;", "&notit;", "a < b",
		"<!-- c -->", "<?x>", "</>", "<!doctype x>", "日本",
		"<table><tr><td>", "<svg viewBox='0'><path/></svg>", "<select><option>a<option>b</select>",
		"<script>a<b</script>", "<ul><li>",
	}
	heads = []string{
		"<!doctype html><title>t</title><body>",
		"<html><head></head>\n<body class=x>",
		"<script>'<body>'</script><body>",
		"<body>",
	}
)

func randomPage(random *rand.Rand) string {
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	page, open := pick(heads), []string{"body"}
	for range random.IntN(14) {
		switch name := pick(tagNames); random.IntN(8) {
		case 0, 1, 2:
			page, open = page+"<"+name+pick(attributes)+">", append(open, name)
		case 3:
			page += "</" + name + ">"
		case 4:
			page += "</" + pick(open) + ">"
		case 5:
			page, open = page+"</"+open[len(open)-1]+">", open[:max(len(open)-1, 1)]
		default:
			page += pick(fragments)
		}
	}
	return page
}

func TestShortcutBuildsTheLibrarysTree(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	var parser Parser
	const pages = 60_000
	for range pages {
		if checkShortcut(t, &parser, randomPage(random)) {
			taken++
		}
	}
	if taken < pages/10 {
		t.Errorf("the shortcut took only %d of %d pages, so this test shows little", taken, pages)
	}
}

func TestShortcutOnInstalledManuals(t *testing.T) {
	pages, taken := 0, 0
	var parser Parser
	for _, manual := range []string{"/usr/share/doc/postgresql-doc-15", "/usr/share/doc/git-doc"} {
		_ = filepath.WalkDir(manual, func(path string, _ fs.DirEntry, _ error) error {
			if source, err := os.ReadFile(path); err == nil && strings.HasSuffix(path, ".html") {
				if pages++; checkShortcut(t, &parser, string(source)) {
					taken++
				}
			}
			return nil
		})
	}
	if pages == 0 {
		t.Skip("neither postgresql-doc-15 nor git-doc is installed")
	}
	t.Logf("the shortcut took %d of %d pages", taken, pages)
}

func FuzzShortcut(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		f.Add(randomPage(random))
	}
	f.Fuzz(func(t *testing.T, source string) { checkShortcut(t, new(Parser), source) })
}

func TestDeepNestingIsRefused(t *testing.T) {
	_, err := new(Parser).Parse("<body>" + strings.Repeat("<div>", 100_000))
	if err == nil || !strings.Contains(err.Error(), "512") {
		t.Errorf("got %v, want an error that states the limit", err)
	}
}

func TestTextIsWhatAReaderSees(t *testing.T) {
	for source, want := range map[string]string{
		"<p>one</p><p>two<br>three</p>":                                   "one two three",
		"un<b>broken</b> <script>x()</script><style>a{}</style>word":      "unbroken word",
		"<table><tr><td>1<td>20</table>":                                  "1 20",
		"a<span hidden>b</span><i style='color:red; display: none'>c</i>": "a",
		" a\u00a0\u3000b\n soft\u00adly ":                                 "a b softly",
		"<ruby>漢字<rt>かんじ</rt></ruby>":                                     "漢字",
	} {
		root, err := new(Parser).Parse("<title>t</title><body>" + source)
		if got := Text(root); err != nil || got != want {
			t.Errorf("Text(%s) = %q, %v; want %q", source, got, err, want)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	const row = `<div class="row"><a href="/x">a link</a><p class="text">some words to read</p></div>`
	source := "<!doctype html><body>" + strings.Repeat(row, 400)
	b.SetBytes(int64(len(source)))
	var parser Parser
	for b.Loop() {
		_, _ = parser.Parse(source)
	}
}
