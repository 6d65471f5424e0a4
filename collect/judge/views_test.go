package judge

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"thresh/collect/fetch"
	"thresh/pipeline/jsonl"
)

// rowsOf reads views in which rows are parted by spaces, and their two fields by a colon.
func rowsOf(t *testing.T, rules string, views ...string) string {
	page := &fetch.Page{URL: "http://a.test/"}
	for _, view := range views {
		var text strings.Builder
		for row := range strings.FieldsSeq(view) {
			name, price, _ := strings.Cut(row, ":")
			fmt.Fprintf(&text, "<li><b>%s</b><i>%s</i>", name, price)
		}
		page.Views = append(page.Views, []byte(text.String()))
	}
	reader := Reader{Job: &Job{}}
	result, _, err := reader.Read(typeOf(t, "rows", "each: li\nfields: {name: b, price: i}\n"+rules), page)
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, item := range result.Items {
		rows = append(rows, jsonl.View(item).Get("name").Str+":"+jsonl.View(item).Get("price").Str)
	}
	return strings.Join(rows, " ")
}

func TestViewsGiveEachRowOnceAtItsBest(t *testing.T) {
	for name, c := range map[string]struct{ views, want string }{
		"filled in":            {"a:1 b:… c:… | a:1 b:2 c:… | a:1 b:2 c:3", "a:1 b:2 c:3"},
		"from one same value":  {"a:1 b:9 c:9 | a:1 b:2 c:3", "a:1 b:2 c:3"},
		"emptied again":        {"a:1 b:… | a:… b:2", "a:1 b:2"},
		"skeletons":            {"a:1 …:… …:… | a:1 b:2 …:… | b:2 c:3", "a:1 b:2 c:3"},
		"a window that slides": {"a:1 b:2 c:0 | b:2 c:3 d:0 | c:3 d:4", "a:1 b:2 c:3 d:4"},
		"pages":                {"a:1 b:2 | c:1 d:2", "a:1 b:2 c:1 d:2"},
		"pages under one pin":  {"p:1 a:5 b:5 | p:1 c:5 d:5", "p:1 a:5 b:5 c:5 d:5"},
		"pages of common ones": {"x:1 x:2 | y:1 y:2", "x:1 x:2 y:1 y:2"},
		"a real zero":          {"a:0 b:1 | a:5 c:2 | d:0", "a:5 b:1 c:2 d:0"},
		"twins":                {"a:1 a:1 | a:1 a:1 b:2", "a:1 a:1 b:2"},
	} {
		if got := rowsOf(t, "", strings.Split(c.views, "|")...); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if got := rowsOf(t, "id: name", "a:1 b:7", "c:3 b:2 a:…"); got != "a:1 b:2 c:3" {
		t.Errorf("by id: got %s", got)
	}
}

// A window moves down a list, and each row gets its price only once it has been in view.
func TestAnyScrollThroughLazyRowsGivesTheList(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 1))
	for range 200 {
		count, window, margin := 1+random.IntN(30), 3+random.IntN(6), random.IntN(30)
		first := []string{"…", "0", "", "Loading"}[random.IntN(4)]
		var want, views []string
		for n := range count {
			want = append(want, fmt.Sprintf("r%d:%d", n, 1+random.IntN(4)))
		}
		for top := 0; top < count; top += 1 + random.IntN(window-1) {
			var view []string
			for n := max(top-margin, 0); n < min(top+window+margin, count); n++ {
				view = append(view, want[n])
				if n >= top+window {
					view[len(view)-1] = fmt.Sprintf("r%d:%s", n, first)
				}
			}
			views = append(views, strings.Join(view, " "))
		}
		if got := rowsOf(t, "", views...); got != strings.Join(want, " ") {
			t.Fatalf("%q gave %s, want %s", views, got, want)
		}
	}
}
