package extract

import (
	"fmt"
	"strings"
	"testing"

	"thresh/collect/dom"
	"thresh/pipeline/jobfile"
)

func run(t testing.TB, rulesText, text string) Result {
	t.Helper()
	var job struct {
		jobfile.Pos
		Rules `yaml:",inline"`
	}
	file, err := jobfile.Parse("job.yaml", []byte(rulesText))
	if err == nil {
		err = file.Decode(&job, "fields", "each", "follow")
	}
	if err == nil {
		err = job.Compile(job.Pos, []string{"next"})
	}
	if err != nil {
		t.Fatal(err)
	}
	page, err := Parse(new(dom.Parser), Source{URL: "http://a.test/shop/item-7?colour=red", Text: []byte(text)})
	if err != nil {
		return Result{}
	}
	result, err := page.Extract(&Type{Name: "page", Rules: &job.Rules})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

const product = `<head><base href="/base/"><meta name="about" content=" A  desk "></head><body><h1> Oak <b>desk</b></h1>
<img data-src="i.png" src="data:,"><i class=tag>a</i><i class=tag></i><i class=tag>b 2</i><p class=price>$1,299.00</p>
<table><tr><th>Size:</th><td>Large</td></tr></table><dl><dt>所 在 地</dt><dd>東京</dd></dl>
<ul><li data-n="1.500"><b>x</b></li><li data-n="2"><b>y</b></li></ul>
<script type="application/ld+json">{"@type":"Shop"}</script>` +
	`<script type="application/ld+json">[` +
	`{"@type":"Product","sku":9007199254740993,"about":"<p>a</p><p>b</p>"}]</script>
<script id=state>window.state = {"sizes":[{"s":"M"},{"s":"L"}]}; go()</script>`

func TestFieldForms(t *testing.T) {
	for field, want := range map[string]string{
		`h1`: `"Oak desk"`, `.none`: `null`, `{css: .none, all: true}`: `[]`, `'meta[name=about]'`: `"A desk"`,
		`{css: img, attr: [src, data-src]}`:                          `"http://a.test/base/i.png"`,
		`{css: .tag, all: true}`:                                     `["a","b 2"]`,
		`{css: .tag, regex: '(\d)', type: number}`:                   `2`,
		`{css: .price, type: number}`:                                `1299`,
		`{css: h1, type: number}`:                                    `null`,
		`{css: .none, type: boolean}`:                                `false`,
		`{label: size}`:                                              `"Large"`,
		`{label: [住所, 所在地]}`:                                         `"東京"`,
		`{xpath: '//li[2]/b/text()'}`:                                `"y"`,
		`{xpath: '//img/@data-src'}`:                                 `"http://a.test/base/i.png"`,
		`{xpath: 'count(//li)'}`:                                     `2`,
		`{url: query.colour}`:                                        `"red"`,
		`{url: path.-1, regex: '\d+'}`:                               `"7"`,
		`{css: h1, without: b}`:                                      `"Oak"`,
		`{css: h1, format: html}`:                                    `"Oak <b>desk</b>"`,
		`{css: script, json: sku}`:                                   `9007199254740993`,
		`{css: script, json: about, format: text}`:                   `"a b"`,
		`{css: '#state', json: 'sizes.#.s'}`:                         `["M","L"]`,
		`{css: '#state', json: sizes, all: true, fields: {size: s}}`: `[{"size":"M"},{"size":"L"}]`,

		`{css: li, all: true, fields: {b: b, n: {attr: data-n, type: number}}}`: `[{"b":"x","n":1.500},` +
			`{"b":"y","n":2}]`,
	} {
		result := run(t, "fields: {h: h1, f: "+field+"}", product)
		if got := fmt.Sprintf("%s", result.Items); got != `[{"h":"Oak desk","f":`+want+"}]" {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
	}
}

func TestRowsInheritAndAreJudgedByTheirOwnFields(t *testing.T) {
	const rules = "each: li\n" +
		"fields: {page: {from: page, css: h1}, card: {from: div, css: h2}, name: {css: b, required: true}, note: i}"
	const page = `<h1>P</h1><div><h2>A</h2><li><b>1</b></li><li></li></div>` +
		`<div><h2>B</h2><li><b>2</b></li><li><i>x</i></li></div>`
	result := run(t, rules, page)
	got := fmt.Sprintf("%s %d %s", result.Items, result.Blank, result.Lacking)
	want := `[{"page":"P","card":"A","name":"1","note":null} {"page":"P","card":"B","name":"2","note":null}] 1 [name]`
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestJSONPages(t *testing.T) {
	const rules = "each: {json: rows}\n" +
		"fields: {n: a.0, total: {from: page, json: total}}\n" +
		"follow: {next: {json: cursor, url: '?c={{value}}'}}"
	result := run(t, rules, `{"total":2,"cursor":"a&b","rows":[{"a":[1.50]},{"a":["\u65e5"]}]}`)
	got := fmt.Sprintf("%s %s", result.Items, result.Links[0].URL)
	if got != `[{"n":1.50,"total":2} {"n":"日","total":2}] http://a.test/shop/item-7?colour=red&c=a%26b` {
		t.Errorf("got %s", got)
	}
}

func TestMarkdownNeverRunsCellsTogether(t *testing.T) {
	for _, cell := range []string{
		"1", "<p>1</p><p>1</p>", "<ul><li>1</ul>", "<h3>1</h3>", "<table><tr><td>1</table>", "<pre>1\n1</pre>",
	} {
		page := "<table><tr><td>" + cell + "<td colspan=999999>20</table>"
		result := run(t, "fields: {f: {css: body, format: markdown}}", page)
		if got := string(result.Items[0]); !strings.Contains(got, "| 20 |") {
			t.Errorf("with %s: got %s", cell, got)
		}
	}
}

func TestMainContentWithoutLandmarks(t *testing.T) {
	const paragraph = "<p>This is the story itself, which goes on for long enough, with commas, to count as prose.</p>"
	story := strings.Repeat(paragraph, 12)
	page := `<body><div class="menu"><a href=/>Home</a> <a href=/a>About</a></div><div>` + story + `</div>`
	result := run(t, "fields: {f: {main: true}}", page)
	if got := string(result.Items[0]); strings.Contains(got, "Home") || strings.Count(got, "story") != 12 {
		t.Errorf("got %s", got)
	}
}

func FuzzExtract(f *testing.F) {
	f.Add(product)
	f.Add(`{"a":[1]}`)
	f.Fuzz(func(t *testing.T, text string) {
		rules := "fields: {a: {css: script, json: a}, b: {label: Size, type: number}, " +
			"c: {main: true, format: markdown}, d: {json: a, all: true}}\nfollow: {next: a}"
		for _, item := range run(t, rules, text).Items {
			if !item.IsValid() {
				t.Errorf("%q gives %s", text, item)
			}
		}
	})
}
