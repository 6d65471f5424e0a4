package urls

import (
	"net/url"
	"slices"
	"strings"
)

// SetQuery returns an address with the parameters of query set, and its others as they were.
func SetQuery(address, query string) string {
	page, old, _ := strings.Cut(strings.SplitN(address, "#", 2)[0], "?")
	pending := pairsOf(query)
	names := make([]string, len(pending))
	for i, pair := range pending {
		names[i] = nameOf(pair)
	}
	var pairs []string
	for _, pair := range pairsOf(old) {
		name := nameOf(pair)
		at := slices.IndexFunc(pending, func(other string) bool { return nameOf(other) == name })
		switch {
		case at >= 0:
			pairs = append(pairs, pending[at])
			pending = slices.Delete(pending, at, at+1)
		case !slices.Contains(names, name):
			pairs = append(pairs, pair)
		}
	}
	return page + "?" + strings.Join(append(pairs, pending...), "&")
}

// DropParameters returns an address without the parameters, each written name=value, that drop picks.
func DropParameters(address string, drop func(pair string) bool) string {
	page, query, _ := strings.Cut(address, "?")
	pairs := pairsOf(query)
	if !slices.ContainsFunc(pairs, drop) {
		return address
	}
	return strings.TrimSuffix(page+"?"+strings.Join(slices.DeleteFunc(pairs, drop), "&"), "?")
}

func pairsOf(query string) []string {
	return strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
}

func nameOf(pair string) string {
	written, _, _ := strings.Cut(pair, "=")
	if name, err := url.QueryUnescape(written); err == nil {
		return name
	}
	return written
}

// SplitRoute parts an address such as /#/guide?id=setup from the query of its route.
func SplitRoute(address string) (route, query string) {
	page, fragment, hasRoute := strings.Cut(address, "#")
	if !hasRoute {
		return address, ""
	}
	fragment, query, _ = strings.Cut(fragment, "?")
	return page + "#" + fragment, query
}

// Path returns an address without its query, its fragment and a final slash.
func Path(address string) string {
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	return strings.TrimSuffix(address, "/")
}
