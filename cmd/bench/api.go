//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/time/rate"
)

const dimensions = 1536

// api puts {"text": ...} in upper case, and answers {"input": [...]} with vectors.
type api struct {
	*httptest.Server
	answered, refused atomic.Int64
}

// newAPI returns an API that takes latency to answer. A limit above 0 is a bucket that holds one second's requests.
func newAPI(latency time.Duration, limit int) *api {
	a, bucket := &api{}, rate.NewLimiter(rate.Limit(limit), limit)
	vector := strings.Repeat(",-0.012345678", dimensions-1)
	a.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		if limit > 0 && !bucket.Allow() {
			a.refused.Add(1)
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		a.answered.Add(1)
		time.Sleep(latency)
		if text := gjson.GetBytes(body, "text"); text.Exists() {
			fmt.Fprintf(w, `{"result":%q}`, strings.ToUpper(text.Str))
			return
		}
		separator := `{"data":[`
		for i, text := range gjson.GetBytes(body, "input").Array() {
			fmt.Fprintf(w, `%s{"index":%d,"embedding":[%s%s]}`, separator, i, strings.Fields(text.Str)[0], vector)
			separator = ","
		}
		fmt.Fprint(w, "]}")
	}))
	return a
}
