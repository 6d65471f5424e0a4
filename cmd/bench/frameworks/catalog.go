package frameworks

import "fmt"

const (
	// Products is how many products a crawl must find, numbered from 1.
	Products = 60
	// Gone answers 404. A quiet shop does not list it.
	Gone = Products + 1
	// Down answers 503. A quiet shop does not list it.
	Down = Products + 2

	perList = 20
)

// Product holds the texts that a product's page shows in the end.
type Product struct {
	Title    string `json:"title,omitempty"`
	Price    string `json:"price,omitempty"`
	SKU      string `json:"sku,omitempty"`
	Stock    string `json:"stock,omitempty"`
	Delivery string `json:"delivery,omitempty"`
}

// ProductOf returns the product with a number.
func ProductOf(n int) Product {
	return Product{
		Title:    fmt.Sprint("Product ", n),
		Price:    fmt.Sprintf("$%d.%02d", 5+n%500, n%100),
		SKU:      fmt.Sprintf("SKU-%06d", n),
		Stock:    fmt.Sprint(n*7%90, " in stock"),
		Delivery: fmt.Sprintf("Ships in %d days", 2+n%9),
	}
}

type list struct {
	Items []int `json:"items"`
	Next  int   `json:"next,omitempty"`
}

func listOf(page int, quiet bool) list {
	var l list
	for n := (page-1)*perList + 1; n <= min(page*perList, Products); n++ {
		l.Items = append(l.Items, n)
	}
	if page*perList < Products {
		l.Next = page + 1
	} else if !quiet {
		// They come last, when a service worker has had time to take over.
		l.Items = append(l.Items, Gone, Down)
	}
	return l
}
