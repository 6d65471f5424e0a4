package dom

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func numbered(format string, count int) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

func TestCopiesAreBounded(t *testing.T) {
	unclosed, paragraphs := numbered("<b id=%d>", 400), strings.Repeat("<p>x", 40_000)
	unended := numbered("<b id=%d><table></b></table>", 200)
	for name, c := range map[string]struct {
		source string
		want   error
	}{
		"paragraphs":      {"<body><p>" + unclosed + paragraphs, ErrUnclosed},
		"before the body": {"<p>" + unclosed + paragraphs + "<body>", ErrUnclosed},
		"list items":      {"<li>" + unclosed + strings.Repeat("<li>x", 30_000), ErrUnclosed},
		"attributes":      {"<p><b" + numbered(" a%d", 5000) + ">" + paragraphs, ErrUnclosed},
		"ignored ends":    {"<div>" + unended + "</div>" + paragraphs, ErrUnclosed},
		"further bodies":  {"<body" + numbered(" a%d", 5000) + ">" + strings.Repeat("<body x>", 5000), ErrUnclosed},
		"a few unclosed":  {"<p><font size=2><b>" + paragraphs, nil},
		"one in each row": {"<table>" + numbered("<tr><td><font id=%d>x", 40_000), nil},
		"many links":      {numbered("<a href=%d>x</a>", 200_000), nil},
	} {
		if _, err := new(Parser).Parse(c.source); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestMeterLeavesTheTreeAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		source := randomPage(random)
		ours, err := Parse(source)
		if err != nil {
			t.Fatalf("%q: %v", source, err)
		}
		theirs, _ := html.Parse(strings.NewReader(source))
		var got, want strings.Builder
		dump(&got, ours, 0)
		dump(&want, theirs, 0)
		if got.String() != want.String() {
			t.Fatalf("trees differ for %q", source)
		}
	}
}
