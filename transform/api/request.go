package api

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"thresh/pipeline/version"
)

// Request is all that is sent, secrets included.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte

	// renamed means that the body has names other than the vendor's.
	renamed bool
}

// Build returns the request that asks about inputs.
func (e *Endpoint) Build(inputs []string) Request {
	f := e.sent
	if e.wantsVendorNames.Load() {
		f = e.sentToVendor
	}
	r := Request{
		Method:  e.method,
		URL:     e.scheme + "://" + cmp.Or(e.credentials.host, e.Host) + string(f.appendTarget(nil, inputs)),
		Header:  http.Header{"User-Agent": {version.UserAgent}, "Accept": {"application/json"}},
		Body:    f.body.append(nil, inputs),
		renamed: f == e.sent && len(e.spec.preset.renames) > 0,
	}
	if parameter := e.credentials.query; parameter != "" && strings.Contains(r.URL, "?") {
		r.URL += "&" + parameter
	} else if parameter != "" {
		r.URL += "?" + parameter
	}
	if member := e.credentials.member; member != nil {
		r.Body = fmt.Appendf(r.Body[:len(r.Body)-1], ",%s}", member)
	}
	if len(r.Body) > 0 {
		r.Header["Content-Type"] = []string{"application/json"}
	}
	for _, h := range f.headers {
		r.Header[h.name] = []string{string(h.value.append(nil, inputs[0]))}
	}
	maps.Copy(r.Header, e.credentials.headers)
	return r
}

// Overhead returns the bytes that a request has however many inputs it carries.
func (e *Endpoint) Overhead() int { return e.sentToVendor.overhead() }

// Unsendable says why an input cannot be put in a request, or returns "".
func (e *Endpoint) Unsendable(input string) string {
	if name := e.sent.headerWithInput(); name != "" && !httpguts.ValidHeaderFieldValue(input) {
		return "the input has a line break or control character, which the header " + name + " cannot carry"
	}
	return ""
}
