package content

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"thresh/collect/dom"
)

// A tally counts how many of the things that a page should give were found.
type tally struct{ found, wanted int }

func (t *tally) add(want, got []string) {
	left := map[string]int{}
	for _, text := range got {
		left[text]++
	}
	for _, text := range want {
		t.wanted++
		if left[text] > 0 {
			left[text]--
			t.found++
		}
	}
}

func (t *tally) share() float64 { return float64(t.found) / float64(max(1, t.wanted)) }

func textsOf(n *html.Node, selector string) []string {
	if selector == "" {
		return strings.Fields(dom.Text(n))
	}
	var texts []string
	for _, match := range cascadia.MustCompile(selector).MatchAll(n) {
		texts = append(texts, dom.Text(match))
	}
	return texts
}

func pagesOf(t *testing.T, folder string) []string {
	var paths []string
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".html" {
			paths = append(paths, filepath.Join(folder, path))
		}
		return err
	})
	if err != nil && os.Getenv("THRESH_TEST_ALL") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// The truth of each manual is its known container, without the navigation that it is known to have.
func TestInstalledManuals(t *testing.T) {
	// A table of contents may stay or go: it is all that some pages have.
	contents := cascadia.MustCompile(".toc, #toc")
	for _, manual := range []struct{ name, folder, container, navigation string }{
		{"PostgreSQL", "/usr/share/doc/postgresql-doc-15/html", "body", ".navheader, .navfooter"},
		{"Python", "/usr/share/doc/python3-doc/html", "[role=main]", ".headerlink, nav"},
		{"Git", "/usr/share/doc/git-doc", "body", "#footer"},
	} {
		t.Run(manual.name, func(t *testing.T) {
			container := cascadia.MustCompile(manual.container)
			navigation := cascadia.MustCompile(manual.navigation)
			kinds := map[string]string{
				"headings": "h1, h2, h3, h4, h5, h6",
				"tables":   "table",
				"code":     "pre",
				"words":    "",
			}
			kept := map[string]*tally{"headings": {}, "tables": {}, "code": {}, "words": {}}
			var belongs tally
			for _, path := range pagesOf(t, manual.folder) {
				source, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				page := parse(t, string(source))
				truth := container.MatchFirst(page)
				if truth == nil {
					continue
				}
				truth = dom.Clone(truth, func(n *html.Node) bool { return !dom.Hidden(n) && !navigation.Match(n) })
				needed := dom.Clone(truth, func(n *html.Node) bool { return !contents.Match(n) })
				got := Main(page)
				for kind, selector := range kinds {
					kept[kind].add(textsOf(needed, selector), textsOf(got, selector))
				}
				belongs.add(textsOf(got, ""), textsOf(truth, ""))
			}
			for kind, count := range kept {
				t.Logf("%s: kept %d of %d", kind, count.found, count.wanted)
				if count.share() < 0.999 {
					t.Errorf("too few %s are kept", kind)
				}
			}
			t.Logf("navigation: %d of %d words", belongs.wanted-belongs.found, belongs.wanted)
			if belongs.share() < 0.999 {
				t.Error("too much navigation is left")
			}
		})
	}
}
