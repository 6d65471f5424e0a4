package frameworks

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const (
	latency = 20 * time.Millisecond
	// The stream's first message comes after every other answer, so nothing else covers the wait for it.
	stockDelay = 150 * time.Millisecond
)

func newAPI(quiet bool) http.Handler {
	api := http.NewServeMux()
	api.Handle("/api/list/{number}", answer(func(page int) list { return listOf(page, quiet) }))
	api.Handle("/api/item/{number}", answer(func(n int) Product {
		return Product{Title: ProductOf(n).Title, SKU: ProductOf(n).SKU}
	}))
	api.Handle("/api/price/{number}", answer(func(n int) Product {
		offer := Product{Price: ProductOf(n).Price}
		if quiet {
			offer.Stock = ProductOf(n).Stock
		}
		return offer
	}))
	api.Handle("/api/delivery/{number}", answer(func(n int) Product {
		return Product{Delivery: ProductOf(n).Delivery}
	}))
	api.Handle("/api/cart", answer(func(int) map[string]int { return map[string]int{"count": 2} }))
	api.HandleFunc("/api/stock/{number}", streamStock)
	api.HandleFunc("/api/notifications", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	return api
}

func numberOf(r *http.Request) int {
	number, _ := strconv.Atoi(r.PathValue("number"))
	return number
}

func answer[T any](value func(number int) T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		_ = json.NewEncoder(w).Encode(value(numberOf(r)))
	}
}

func streamStock(w http.ResponseWriter, r *http.Request) {
	stream := http.NewResponseController(w)
	w.Header().Set("Content-Type", "text/event-stream")
	_ = stream.Flush()
	time.Sleep(stockDelay)
	fmt.Fprintf(w, "data: %s\n\n", ProductOf(numberOf(r)).Stock)
	_ = stream.Flush()
	<-r.Context().Done()
}
