package extract

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestMainInEachFormatAndScope(t *testing.T) {
	const story = `<nav><a href=/>Home</a></nav><h1>Mill</h1><p>It <b>turns</b>.</p><div class=share>Share</div>`
	const page = `<body><div id=one>` + story + `</div><footer>Legal</footer>`
	for _, test := range []struct{ field, page, want string }{
		{"main: true", page, "Mill It turns."},
		{"main: true, format: text", page, "Mill It turns."},
		{"main: true, format: markdown", page, "# Mill\n\nIt **turns**."},
		{"main: true, format: html", page, `<div id="one"><h1>Mill</h1><p>It <b>turns</b>.</p></div>`},
		{"main: true, without: b", page, "Mill It ."},
		{"css: '#one', main: true", "<h1>Other</h1>" + page, "Mill It turns."},
		{"css: h1, main: true", page, "Mill"},
		{"css: footer, main: true", page, "Legal"},
		{"json: body, main: true, format: text", `{"body":` + strconv.Quote(story) + `}`, "Mill It turns."},
	} {
		result := run(t, "fields: {f: {"+test.field+"}}", test.page)
		if got := gjson.GetBytes(result.Items[0], "f").Str; strings.TrimSpace(got) != test.want {
			t.Errorf("%s: got %q, want %q", test.field, got, test.want)
		}
	}
}
