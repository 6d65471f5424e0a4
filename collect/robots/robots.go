// Package robots reads robots.txt as RFC 9309 has it, with Crawl-delay and Sitemap.
package robots

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxSize is how much of a file is read; the RFC asks for at least 500 KiB.
const MaxSize = 512 << 10

// Rules is what a robots.txt says to one crawler. The zero value allows everything.
type Rules struct {
	rules    []rule
	Delay    time.Duration
	Sitemaps []string
}

type rule struct {
	allow    bool
	parts    []string // the pattern, split at each *
	anchored bool
	length   int
}

var leadingDelay = regexp.MustCompile(`^\d*\.?\d+`)

// Parse returns the rules for the crawler with that User-Agent.
func Parse(text, userAgent string) Rules {
	// A job that takes another name still obeys what is said to thresh.
	names := append(crawlerNames(userAgent), "thresh")
	var own, general Rules
	var sitemaps []string
	current := map[*Rules]bool{}
	named, inAgents := false, false
	endsLine := func(r rune) bool { return r == '\n' || r == '\r' }
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), endsLine) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, ":")
		switch key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value); key {
		case "user-agent":
			if !inAgents {
				clear(current)
				inAgents = true
			}
			if slices.Contains(names, productName(value)) {
				current[&own], named = true, true
			} else if strings.HasPrefix(value, "*") {
				current[&general] = true
			}
		case "allow", "disallow", "crawl-delay":
			inAgents = false
			for group := range current {
				group.add(key, value)
			}
		case "sitemap":
			sitemaps = append(sitemaps, value)
		}
	}
	if !named {
		own = general
	}
	own.Sitemaps = sitemaps
	return own
}

func (r *Rules) add(key, value string) {
	if key == "crawl-delay" {
		const day = 24 * 3600
		seconds, _ := strconv.ParseFloat(leadingDelay.FindString(value), 64)
		r.Delay = max(r.Delay, time.Duration(min(seconds, day)*float64(time.Second)))
	} else if value != "" {
		pattern, anchored := strings.CutSuffix(value, "$")
		parts, length := strings.Split(pattern, "*"), len(value)
		for i, part := range parts {
			parts[i] = normalise(part)
			length += len(parts[i]) - len(part)
		}
		r.rules = append(r.rules, rule{key == "allow", parts, anchored, length})
	}
}

var escapable = regexp.MustCompile(`%[0-9a-fA-F]{2}|[^!-~]+|[*$]`)

// normalise gives each character one spelling: unreserved ones bare, and those outside ASCII escaped.
func normalise(path string) string {
	return escapable.ReplaceAllStringFunc(path, func(written string) string {
		if written[0] != '%' {
			var escaped strings.Builder
			for _, b := range []byte(written) {
				fmt.Fprintf(&escaped, "%%%02X", b)
			}
			return escaped.String()
		}
		if bare, _ := url.PathUnescape(written); url.QueryEscape(bare) == bare {
			return bare
		}
		return strings.ToUpper(written)
	})
}

// Allows reports whether a path and query may be fetched. The longest matching rule decides, and Allow wins a tie.
func (r Rules) Allows(target string) bool {
	if len(r.rules) == 0 || target == "/robots.txt" {
		return true
	}
	target = normalise(target)
	best := rule{allow: true}
	for _, candidate := range r.rules {
		outranks := candidate.length > best.length || candidate.length == best.length && candidate.allow
		if outranks && candidate.matches(target) {
			best = candidate
		}
	}
	return best.allow
}

func (r rule) matches(target string) bool {
	rest, ok := strings.CutPrefix(target, r.parts[0])
	for i := 1; ok && i < len(r.parts); i++ {
		if r.anchored && i == len(r.parts)-1 {
			return strings.HasSuffix(rest, r.parts[i])
		}
		_, rest, ok = strings.Cut(rest, r.parts[i])
	}
	return ok && (!r.anchored || rest == "")
}
