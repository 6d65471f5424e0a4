package browser

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	"thresh/collect/fetch"
)

// relay is a proxy on loopback through which all of a local browser's traffic
// passes, so that a page's scripts and redirects meet the same guard as our own requests.
type relay struct {
	address string
	server  *http.Server
}

func startRelay(guard fetch.Guard) (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	plain := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: &http.Transport{
			DialContext:         guard.Dial,
			DisableCompression:  true,
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     time.Minute,
		},
		// Dropping the connection makes it a network error, not a page from the site.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:     quiet, FlushInterval: -1,
	}
	forward := func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodConnect {
			tunnel(w, request, guard)
		} else {
			plain.ServeHTTP(w, request)
		}
	}
	r := &relay{
		address: "http://" + listener.Addr().String(),
		server:  &http.Server{ErrorLog: quiet, ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(forward)},
	}
	go func() { _ = r.server.Serve(listener) }()
	return r, nil
}

func tunnel(w http.ResponseWriter, request *http.Request, guard fetch.Guard) {
	far, err := guard.Dial(request.Context(), "tcp", request.Host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}
