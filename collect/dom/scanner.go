package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// scanner reads tags that are written plainly without copying them, and hands any other to html.Tokenizer.
type scanner struct {
	source string
	at     int
	token  html.Token
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\f' }

var nameBytes = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyz0123456789-_:" {
		table[c] = true
	}
	return table
}()

func (s *scanner) nameEnd(at int) int {
	for at < len(s.source) && nameBytes[s.source[at]] {
		at++
	}
	return at
}

// text reads up to the next tag, comment or the like.
func (s *scanner) text() string {
	start := s.at
	for {
		next := strings.IndexByte(s.source[s.at:], '<')
		if s.at += next; next < 0 || s.at+1 == len(s.source) {
			s.at = len(s.source)
			break
		}
		if c := s.source[s.at+1]; c == '/' || c == '!' || c == '?' || c|0x20 >= 'a' && c|0x20 <= 'z' {
			break
		}
		s.at++
	}
	return unescape(s.source[start:s.at])
}

func unescape(text string) string {
	if strings.IndexByte(text, '&') < 0 {
		return text
	}
	return html.UnescapeString(text)
}

// markup reads what begins at a '<' into s.token.
func (s *scanner) markup() {
	if s.plainTag() {
		return
	}
	tokenizer := html.NewTokenizer(&sips{rest: s.source[s.at:]})
	tokenizer.Next()
	s.at += len(tokenizer.Raw())
	s.token = tokenizer.Token()
}

// sips gives a tokenizer that will read one token a little at a time.
type sips struct {
	rest string
	size int
}

func (r *sips) Read(p []byte) (int, error) {
	r.size = max(256, 2*r.size)
	n, err := strings.NewReader(r.rest).Read(p[:min(len(p), r.size)])
	r.rest, r.size = r.rest[n:], n
	return n, err
}

// plainTag reads a lower-case tag whose values are in double quotes.
func (s *scanner) plainTag() bool {
	const mostAttributes = 32 // bounds the search for repeats
	source, t := s.source, &s.token
	at := s.at + 1
	t.Type, t.Attr = html.StartTagToken, t.Attr[:0]
	if source[at] == '/' {
		t.Type = html.EndTagToken
		at++
	}
	end := s.nameEnd(at)
	if end == at || source[at] < 'a' {
		return false
	}
	t.Data = source[at:end]
	t.DataAtom = atom.Lookup([]byte(t.Data))
	for at = end; at < len(source); {
		if source[at] == '>' {
			s.at = at + 1
			return true
		}
		if t.Type == html.StartTagToken && strings.HasPrefix(source[at:], "/>") {
			s.at = at + 2 // the slash means nothing outside SVG and MathML
			return true
		}
		if t.Type == html.EndTagToken || !isSpace(source[at]) {
			return false
		}
		at++
		if end = s.nameEnd(at); end == at {
			continue
		}
		attribute := html.Attribute{Key: source[at:end]}
		if at = end; strings.HasPrefix(source[at:], `="`) {
			length := strings.IndexByte(source[at+2:], '"')
			if length < 0 {
				return false
			}
			attribute.Val, at = source[at+2:][:length], at+length+3
			if strings.IndexByte(attribute.Val, '&') >= 0 {
				if strings.Count(attribute.Val, "&") != strings.Count(attribute.Val, "&amp;") {
					return false
				}
				attribute.Val = strings.ReplaceAll(attribute.Val, "&amp;", "&")
			}
		}
		sameKey := func(a html.Attribute) bool { return a.Key == attribute.Key }
		if len(t.Attr) == mostAttributes || slices.ContainsFunc(t.Attr, sameKey) {
			return false
		}
		t.Attr = append(t.Attr, attribute)
	}
	return false
}

// through returns the source up to the next end tag of that name, and moves past the tag.
func (s *scanner) through(name string) (inside string, ok bool) {
	for at := s.at; ; at += 2 {
		next := strings.Index(s.source[at:], "</")
		if at += next; next < 0 || at+2+len(name) >= len(s.source) {
			return "", false
		}
		if end := at + 2 + len(name); strings.EqualFold(s.source[at+2:end], name) {
			inside, s.at = s.source[s.at:at], end+1
			return inside, s.source[end] == '>'
		}
	}
}
