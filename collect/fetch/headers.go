package fetch

import (
	"slices"
	"strings"
)

var ownHeaders = strings.Fields(`accept-encoding te transfer-encoding trailer content-length expect
	connection proxy-connection keep-alive upgrade http2-settings host
	range if-range if-match if-none-match if-modified-since if-unmodified-since`)

// IsOwnHeader reports whether a header is the transport's to set. Pasted from a browser, it would
// bring a page that is compressed, partial or empty. HTTP/2's, such as :authority, count too.
func IsOwnHeader(name string) bool {
	return strings.HasPrefix(name, ":") || slices.Contains(ownHeaders, strings.ToLower(name))
}
