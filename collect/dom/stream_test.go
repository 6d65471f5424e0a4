package dom

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func pending(id, fallback string) string {
	return `<!--$?--><template id="` + id + `"></template>` + fallback + `<!--/$-->`
}

func segment(id, content string) string { return `<div hidden id="` + id + `">` + content + `</div>` }

func completed(source string) (*html.Node, error) {
	root, err := Parse(source)
	if err != nil {
		return nil, err
	}
	return root, CompleteStream(root, source)
}

func hasSegment(root *html.Node) bool {
	for n := range root.Descendants() {
		if strings.HasPrefix(idOf(n), "S:") {
			return true
		}
	}
	return false
}

func TestStreamGivesItsContent(t *testing.T) {
	first := pending("B:0", "<p>Loading</p>")
	for name, c := range map[string]struct{ source, want string }{
		"plain":    {"a " + first + " c" + segment("S:0", "b"), "a b c"},
		"prefixed": {pending("app-B:1f", "Loading") + segment("app-S:1f", "b"), "b"},
		"queued":   {strings.Replace(first, "$?", "$~", 1) + segment("S:0", "b"), "b"},
		"numbered apart": {first + pending("B:1", "Loading") + segment("S:1", "a ") + segment("S:0", "b") +
			`<script>$RC("B:0","S:1");$RR("B:1","S:0",[])</script>`, "a b"},
		"without scripts": {first + segment("S:4", "b") +
			`<template data-rci data-bid="B:0" data-sid="S:4"></template>`, "b"},
		"hole":            {first + segment("S:0", `a<template id="P:1"></template>c`) + segment("S:1", "b"), "abc"},
		"nested fallback": {pending("B:0", "<!--$-->x<!--/$-->"+pending("B:1", "y")+"z") + segment("S:0", "b"), "b"},
		"fallback's own": {pending("B:0", pending("B:1", "y")) + segment("S:1", "x") + segment("S:0", "b") +
			`<script>$RC("B:1","S:1");$RC("B:0","S:0")</script>`, "b"},
		"rows": {"<table><tbody>" + pending("B:0", "<tr><td>Loading</td></tr>") + "</table>z" +
			`<table hidden><tbody id="S:0"><tr><td>a</td></tr></tbody></table>`, "a z"},
		"cells": {"<table><tr>" + pending("B:0", "<td>Loading</td>") + "<td>b</table>" +
			`<table hidden><tr id="S:0"><td>a</td></tr></table>`, "a b"},
		"given up":       {"a" + first + `<script>$RX("B:0","digest")</script>`, "a"},
		"left to client": {"a<!--$!--><template></template>Loading<!--/$-->", "a"},
		"beside":         {"a<aside>" + first + "</aside>", "a"},
		"done":           {"<!--$-->a<!--/$-->", "a"},
	} {
		root, err := completed("<body>" + c.source)
		if err != nil || Text(root) != c.want || hasSegment(root) {
			t.Errorf("%s: got %q, %v; want %q", name, Text(root), err, c.want)
		}
	}
}

func TestStreamThatCannotBeCompleted(t *testing.T) {
	first, chain := pending("B:0", "Loading"), ""
	for i := range 600 {
		chain += segment(fmt.Sprintf("S:%x", i), "<div>"+pending(fmt.Sprintf("B:%x", i+1), "")+"</div>")
	}
	for name, c := range map[string]struct {
		source string
		want   error
	}{
		"no segment":       {first, ErrUnfinished},
		"cut in a segment": {first + `<div hidden id="S:0"><p>The beg`, ErrUnfinished},
		"open hole":        {first + segment("S:0", `<template id="P:1"></template>`), ErrUnfinished},
		"within itself":    {first + segment("S:0", first), ErrUnfinished},
		"a long chain":     {first + chain, ErrTooDeep},
	} {
		if _, err := completed("<body>" + c.source); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

// randomStream returns a streamed page, and the text that it stands for.
func randomStream(random *rand.Rand) (source, text string) {
	var segments []string
	words, ids := []string{}, 0
	var content func(depth int) string
	content = func(depth int) (markup string) {
		for range 1 + random.IntN(3) {
			ids++
			id := fmt.Sprintf(":%x", ids)
			switch kind := random.IntN(4); {
			case depth == 0 || kind == 0:
				words = append(words, id)
				markup += "<p>" + id + "</p>"
			case kind == 1:
				markup += "<div>" + content(depth-1) + "</div>"
			default:
				inner := content(depth - 1)
				segments = append(segments, segment("S"+id, inner))
				markup += []string{pending("B"+id, "<p>Loading</p>"), `<template id="P` + id + `"></template>`}[kind-2]
			}
		}
		return markup
	}
	shell := "<body><!--$-->" + content(4) + "<!--/$-->"
	random.Shuffle(len(segments), func(i, j int) { segments[i], segments[j] = segments[j], segments[i] })
	return shell + strings.Join(segments, ""), strings.Join(words, " ")
}

func TestSegmentsMayComeInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 500 {
		source, want := randomStream(random)
		if root, err := completed(source); err != nil || Text(root) != want {
			t.Fatalf("%s\ngot %q, %v; want %q", source, Text(root), err, want)
		}
	}
}

func FuzzCompleteStream(f *testing.F) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 10 {
		source, _ := randomStream(random)
		f.Add(source + `<script>$RS("S:2","P:3");$RX("B:1")</script>`)
	}
	f.Fuzz(func(t *testing.T, source string) {
		root, err := completed(source)
		if err != nil {
			return
		}
		for n := range root.Descendants() {
			if next := n.NextSibling; next == nil && n.Parent.LastChild != n || next != nil && next.PrevSibling != n {
				t.Fatalf("the tree of %q is broken", source)
			}
		}
	})
}
