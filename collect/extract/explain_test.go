package extract

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"thresh/collect/dom"
	"thresh/pipeline/jobfile"
)

// explainAll writes a line for each explanation, and one for each suggestion.
func explainAll(t *testing.T, rules, text string) string {
	t.Helper()
	var job struct {
		jobfile.Pos
		Rules `yaml:",inline"`
	}
	file, err := jobfile.Parse("job.yaml", []byte(rules))
	if err == nil {
		err = file.Decode(&job, "fields", "each", "follow")
	}
	if err == nil {
		err = job.Compile(job.Pos, []string{"page", "item"})
	}
	if err != nil {
		t.Fatal(err)
	}
	page, err := Parse(new(dom.Parser), Source{URL: "http://a.test/shop/desk", Text: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	for _, e := range page.Explain(&Type{Name: "page", Rules: &job.Rules}, nil) {
		fmt.Fprintf(&out, "%s %s", e.Field, e.Cause)
		if e.Rows != nil {
			fmt.Fprintf(&out, " %d/%d from %d", e.Rows.Empty, e.Rows.Total, e.Rows.First)
		}
		fmt.Fprintf(&out, ": %s\n", e.Message)
		for _, s := range e.Suggestions {
			fmt.Fprintf(&out, "%s: %s%s = %s\n", s.Where, s.Each, s.Locator, s.Value)
		}
	}
	return out.String()
}

func expectExplained(t *testing.T, rules, text string, fragments ...string) {
	t.Helper()
	got := explainAll(t, rules, text)
	for _, fragment := range fragments {
		if !strings.Contains(got, fragment) {
			t.Errorf("%s: no %q in\n%s", rules, fragment, got)
		}
	}
}

const deskPage = `<h1>Oak desk</h1><p class=cost-now>12 or 15</p><img class=cover data-src=a.png alt=Desk>
<p class=note></p><p class=note>Second</p><div class=only><b>bold</b></div><i class=stock>-</i>
<table><tr><th>Shipping weight:</th><td>30 kg</td></tr><tr><th>Colour</th><td>Brown</td></tr></table>
<script type="application/ld+json">{"@type":"Organization","name":"Shop"}</script>
<script type="application/ld+json">{"@graph":[{"@type":"Product","brand":{"name":"Acme"},
"offers":{"priceCurrency":"USD","price":"24.95"}}]}</script>
<script id=__NEXT_DATA__ type=application/json>{"props":{"product":{"sku":"D-1","rooms":null}}}</script>
<script>window.shop = {"itemCount":3};</script><div data-props='{"seller":"Ann"}'></div>`

func TestEachCauseOfAnEmptyFieldIsNamed(t *testing.T) {
	for field, want := range map[string]string{
		`.none`:                             "no_match: nothing matched .none",
		`.note`:                             `blank: the element <p class="note"> matched, but is blank; only`,
		`{css: .only, without: b}`:          `blank: it matched "bold", but is blank after without`,
		`{css: img, attr: src}`:             `src is missing from <img class="cover">, which has class, data-src, alt`,
		`{css: h1, regex: '\d+'}`:           `regex: the regex '\d+' took nothing from "Oak desk"`,
		`{css: .cost-now, type: number}`:    `misfit: "12 or 15" is ambiguous`,
		`{css: h1, type: date, all: true}`:  `misfit: "Oak desk"`,
		`{css: .stock, map: {"-": null}}`:   `mapped: map gives no value for "-"`,
		`{url: query.id}`:                   "nothing matched url: query.id",
		`{css: h1, from: section}`:          "nothing matched from: section",
		`{css: h1, json: a}`:                "holds no JSON",
		`{css: .only, fields: {x: u}}`:      "it.x no_match: nothing matched u",
		`{css: u, type: boolean}`:           "no_match: nothing matched u",
		`{css: script, json: offers.cost}`:  "as far as offers, which has the members priceCurrency, price",
		`{css: script, json: props.x.rate}`: "as far as props, which has the members product",

		`{css: script, json: props.product.rooms}`: "is there, but is null",
	} {
		expectExplained(t, "fields: {it: "+field+"}", deskPage, want)
	}
}

func TestFieldsWithValuesAreNotExplained(t *testing.T) {
	rules := "fields: {title: h1, sold: {css: .sold, type: boolean}}\nfollow: {page: a.next}"
	if got := explainAll(t, rules, deskPage); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestSuggestionsGiveTheValueWhenPasted(t *testing.T) {
	for _, c := range []struct{ field, locator, value string }{
		{`weight: {label: Shipping wt}`, `{label: Shipping weight}`, "30 kg"},
		{`it: .cost_now`, `{css: .cost-now}`, "12 or 15"},
		{`it: {css: img, attr: src}`, `{css: img, attr: data-src}`, "http://a.test/shop/a.png"},
		{`price: .amount`, `{css: 'script[type="application/ld+json"]', json: offers.price}`, "24.95"},
		{`maker: {label: Brand}`, `{css: 'script[type="application/ld+json"]', json: brand.name}`, "Acme"},
		{`code: span.sku`, `{css: 'script#__NEXT_DATA__', json: props.product.sku}`, "D-1"},
		{`item_count: u`, `{css: 'script:contains("window.shop")', json: itemCount}`, "3"},
		{`seller: u`, `{xpath: '//div/@data-props', json: seller}`, "Ann"},
	} {
		expectExplained(t, "fields: {"+c.field+"}", deskPage, c.locator+" = "+c.value)
		items := run(t, "fields: {it: "+c.locator+"}", deskPage).Items
		if len(items) != 1 || !strings.Contains(string(items[0]), c.value) {
			t.Errorf("%s gives %s", c.locator, items)
		}
	}
}

const shelfPage = `<h2 class=shelf>Desks</h2>
<div class=product-card><a href=/1>One</a><i class=price>5</i></div>
<div class=product-card><a href=/2>Two</a></div>
<div class=product-card><a href=/3>Three</a><i class=price>ask</i></div>
<script id=state>{"shop":{"items":[{"name":"One","rating":4},{"name":"Two","rating":5}]}}</script>`

func TestRowsAndCardsAreCountedByCause(t *testing.T) {
	const fields = "fields: {name: a, price: {css: .price, type: number, required: true}, shelf: .shelf, rating: u}"
	expectExplained(t, "each: .product-card\n"+fields, shelfPage,
		"price no_match 1/3 from 2",
		"price misfit 1/3 from 3",
		"{css: .shelf, from: page} = Desks",
		"{css: 'script#state', json: shop.items}{json: rating} = 4")
	expectExplained(t, "follow: {item: {each: .product-card, css: a, "+fields+"}}", shelfPage,
		"follow.item.price no_match 1/3 from 2")
	expectExplained(t, "each: .product-cards\n"+fields, shelfPage,
		"each no_match: nothing matched .product-cards",
		"{css: .product-card}",
		"{css: 'script#state', json: shop.items}")
	expectExplained(t, "each: a\nfields: {link: {css: a, attr: href}}", shelfPage, "the row itself")
}

func TestPathsOnAJSONPage(t *testing.T) {
	const page = `{"data":{"items":[{"title":"One","cost":{"amount":5}}]}}`
	expectExplained(t, "each: {json: data.rows}\nfields: {title: title}", page,
		"as far as data, which has the members items",
		"{json: data.items}")
	expectExplained(t, "each: {json: data.items}\nfields: {cost: cost.value}", page,
		"as far as cost, which has the members amount",
		"{json: cost.amount} = 5")
}

func TestASitesTextCannotDriveTheTerminal(t *testing.T) {
	const page = "<p class='price\x1b[2J' a\x1b=1>x\u009b1m</p><dl><dt>Size\u009b</dt><dd>L</dd></dl>" +
		`<script id=s>{"a\u001b":{"price":"1\u001b[0m"}}</script>`
	const rules = `fields: {price: .price, a: {css: p, attr: b}, b: {css: p, regex: z}, c: {label: size},
  d: {css: script, json: d}}`
	got := explainAll(t, rules, page)
	if strings.Count(got, "\n") < 5 || strings.ContainsFunc(strings.ReplaceAll(got, "\n", ""), unicode.IsControl) {
		t.Errorf("got %q", got)
	}
}
