package demo

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
)

const (
	head    = `<!doctype html><meta charset="utf-8"><title>Demo shop</title><link rel="icon" href="data:,"><body>`
	perPage = 8
)

var woods = []string{"Oak", "Walnut", "Hinoki (檜)"}

// Each piece comes in every wood, so a third of the sizes are all that need paying for.
var pieces = []struct {
	name, size string
	dollars    int
}{
	{"desk", "48 in wide, 30 in high, 62 lb", 1150}, {"stool", "14 in wide, 18 in high, 7 lb", 95},
	{"bench", "60 in wide, 18 in high, 35 lb", 420}, {"shelf", "36 in wide, 72 in high, 54 lb", 610},
	{"tray", "16 in wide, 1.5 lb", 38}, {"mirror", "24 in wide, 36 in high, 12 lb", 180},
	{"chest", "40 in wide, 20 in high, 48 lb", 540}, {"lamp", "22 in high, 4 lb", 120},
}

// serveShell serves a page that is empty until its script has run.
func serveShell(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	_, _ = io.WriteString(w, head+`<main></main><script>
fetch('/part' + location.pathname).then(r => r.text()).then(html => document.querySelector('main').innerHTML = html)
</script>`)
}

func servePage(start, prefix string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.PathValue("number"))
		products := len(woods) * len(pieces)
		w.Header().Set("Content-Type", "text/html")
		switch kind := r.PathValue("kind"); {
		case kind == "list" && number >= 1 && number <= products/perPage:
			_, _ = io.WriteString(w, start)
			for product := (number-1)*perPage + 1; product <= number*perPage; product++ {
				fmt.Fprintf(w, `<p class="card"><a href="%s/product/%d">Product %[2]d</a></p>`, prefix, product)
			}
			if number*perPage < products {
				fmt.Fprintf(w, `<a class="next" href="%s/list/%d">Next</a>`, prefix, number+1)
			}
		case kind == "product" && number >= 1 && number <= products:
			wood, piece := (number-1)/len(pieces), pieces[(number-1)%len(pieces)]
			fmt.Fprintf(w, `%s<h1>%s %s</h1><p class="price">$%d.00</p>`+
				`<p><i class="tag">%[2]s</i> <i class="tag">%[3]s</i></p>
<table><tr><th>SKU</th><td>SKU-%04[5]d</td></tr><tr><th>Size</th><td>%[6]s</td></tr></table>`,
				start, woods[wood], piece.name, piece.dollars*(4+wood)/4, number, piece.size)
		default:
			http.NotFound(w, r)
		}
	}
}
