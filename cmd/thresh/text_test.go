package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestUnreadablePagesFailAlone(t *testing.T) {
	var unclosed strings.Builder
	for n := range 400 {
		fmt.Fprintf(&unclosed, "<b id=%d>", n)
	}
	for says, body := range map[string]string{
		"unclosed": "<p>" + unclosed.String() + strings.Repeat("<p>x", 40_000),
		"nested":   strings.Repeat("<blockquote>", 400) + strings.Repeat("<p>x</p>", 20_000),
		"cells":    "<table><tr>" + strings.Repeat("<td>", 7000) + strings.Repeat("<tr>", 7000),
		"rows":     strings.Repeat("<section>", 100) + "<script>" + strings.Repeat("x", 900_000) + "</script>",
		"streamed": `<main><!--$?--><template id="B:0"></template><h1>Loading</h1><!--/$--></main>`,
		"charset":  "<h1>\x93\x8c\x8b\x9e\x93\x73\x82\xcc\x95\xa8\x8c\x8f</h1>",
	} {
		t.Run(says, func(t *testing.T) {
			all := pages{}.addList("list", through(1, 3)...)
			all.setItems(body, 2)
			n := newNights(t, all, `
    list: {follow: {item: .card a}}
    item: {each: "body, section", fields: {text: {format: markdown}}}`)
			n.start("collect", "job.yaml").wait()
			n.count("raw.jsonl", 2)
			equal(t, "reason", n.column("failed-pages.jsonl", "reason"), "unreadable")
			if failure := n.read("failed-pages.jsonl"); !strings.Contains(failure, says) {
				t.Errorf("got %s", failure)
			}
		})
	}
}

// readInBrowser returns a project that has collected one page.
func readInBrowser(t *testing.T, contentType, body, fields string) *project {
	needBrowser(t)
	p := parallel(t)
	site := serve(t, func(x *exchange) {
		x.Header().Set("Content-Type", contentType)
		x.reply(http.StatusOK, "%s", body)
	})
	p.crawl(site, "\n    page: {fields: {"+fields+"}}", "render: browser")
	p.collect(0)
	return p
}

func TestFieldsSeeLiveFormState(t *testing.T) {
	const form = `<input id=q value=0><select id=s><option selected>S<option>L</select><textarea id=t>old</textarea>
		<input id=on type=checkbox><input id=off type=radio checked><input id=secret type=password>
		<input id=mirrored type=password><input id=named name=password><input id=shown type=password>`
	const script = `const at = id => root.getElementById(id), word = 'hunter' + 'two';
		at('q').value = '17'; at('s').value = 'L'; at('t').value = 'note';
		at('on').checked = true; at('off').checked = false;
		at('secret').value = at('named').value = at('shown').value = word;
		at('mirrored').setAttribute('value', word); at('shown').type = 'text';`
	const fields = `q: {css: "#q", attr: value}, s: "option:checked", t: "#t", ` +
		`ticked: {css: "input:checked", attr: id, all: true}, page: {css: body, format: html}`
	for name, body := range map[string]string{
		"document": form + "<script>const root = document;" + script + "</script>",
		"shadow root": "<div id=host></div><script>const root = host.attachShadow({mode: 'closed'});" +
			"root.innerHTML = `" + form + "`;" + script + "</script>",
	} {
		t.Run(name, func(t *testing.T) {
			p := readInBrowser(t, "text/html", body, fields)
			equal(t, "state", p.lines("raw.jsonl")[0].Get("[q,s,t,ticked]").Raw, `["17","L","note",["on"]]`)
			p.leaks("huntertwo")
		})
	}
}

func TestBrowserReadsMisdeclaredUTF8(t *testing.T) {
	const title = "Déjà vu à 東京, Мельница"
	p := readInBrowser(t, "text/html; charset=iso-8859-1", "<h1>"+title+" &copy;</h1>", "title: h1")
	equal(t, "title", p.lines("raw.jsonl")[0].Get("title").Str, title+" ©")
}

func TestBrowserCompletesAStream(t *testing.T) {
	const body = `<main><!--$?--><template id="B:0"></template>Loading<!--/$--></main><div hidden id="S:0">Mill</div>`
	equal(t, "text", readInBrowser(t, "text/html", body, "text: main").column("raw.jsonl", "text"), "Mill")
}

func TestMatchesWithinEachOtherAreBounded(t *testing.T) {
	all := pages{}.addList("list", through(1, 3)...)
	all.setItems(strings.Repeat("<div>", 500)+strings.Repeat("word ", 40_000), 2)
	n := newNights(t, all, `
    list: {follow: {item: .card a}}
    item: {fields: {title: h1, blocks: {css: div, all: true}}}`)
	n.start("collect", "job.yaml").wait()
	n.count("raw.jsonl", 2)
	equal(t, "reason", n.column("failed-pages.jsonl", "reason"), "unreadable")
}
