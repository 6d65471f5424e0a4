package mask

import (
	"cmp"
	"slices"

	"thresh/pipeline/secret"
	"thresh/pipeline/secret/spelling"
)

// medium is the kind of text that is masked.
type medium int

const (
	inPage medium = iota
	inAddress
	inMessage
)

// hit is a match that is to be masked.
type hit struct {
	spelling.Match
	entry *entry
}

// URL masks a start URL, which may still hold patterns, or a page's address.
func (s *Secrets) URL(address string) string { return s.maskString(address, inAddress) }

// Message masks an error or a line of a log. Unlike a page, it may lose a word that equals a secret.
func (s *Secrets) Message(text string) string { return s.maskString(text, inMessage) }

func (s *Secrets) maskString(text string, where medium) string {
	masked, _ := s.mask([]byte(text), where)
	return string(masked)
}

// mask returns text itself if it holds no secret. places leaves out the secrets of start URLs.
func (s *Secrets) mask(text []byte, where medium) (masked []byte, places int) {
	hits := s.hits(text, where)
	if hits == nil {
		return text, 0
	}
	masked = make([]byte, 0, len(text))
	done := 0
	for _, h := range hits {
		if h.Start < done {
			continue
		}
		masked = append(masked, text[done:h.Start]...)
		masked = append(masked, h.replacement(text, where)...)
		done = h.End
		if !h.entry.inStart {
			places++
		}
	}
	return append(masked, text[done:]...), places
}

// hits are found before any is replaced, so that no secret is sought in another's stand-in.
func (s *Secrets) hits(text []byte, where medium) (hits []hit) {
	for _, e := range s.current() {
		if where != inMessage && e.isShort() && e.ordinary && !e.inStart {
			continue
		}
		for m := range e.Matches(text) {
			if e.isMeant(text, m, where) {
				hits = append(hits, hit{m, e})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	return hits
}

// isMeant reports whether a match is the secret, rather than text that happens to equal it.
func (e *entry) isMeant(text []byte, m spelling.Match, where medium) bool {
	switch {
	case !e.isShort() && (e.inStart || !e.ordinary || where == inMessage):
		return true
	case !e.isShort():
		return slotAt(text, m).isQueryValue() || secret.EndsInLabel(text[:m.Start])
	case where == inMessage && !e.ordinary:
		return true
	case where == inMessage && !e.inStart:
		return len(e.Plain) >= shortestToken && standsAlone(text, m)
	}
	// The lead rules out most look-alikes, and costs less than the tail.
	return leadOf(text[:m.Start]) != "" && e.fills(slotAt(text, m))
}

func (h hit) replacement(text []byte, where medium) string {
	everywhere := where == inAddress || where == inPage && h.entry.inStart
	if h.entry.label != "" && (everywhere || inLink(text[:h.Start])) {
		return h.entry.standIn(h.Forms)
	}
	return secret.Redacted
}
