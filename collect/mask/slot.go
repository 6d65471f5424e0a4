package mask

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"thresh/pipeline/secret/spelling"
)

// slot is a place in a URL.
type slot struct {
	// lead is "?name=" or "segment/", with whatever else of the value comes first. Outside URLs it is empty.
	lead string
	// tail is the rest of the value.
	tail string
}

const (
	longestLead = 256
	longestTail = 32
	outsideURLs = " \t\r\n\"'`<>"
)

var (
	unescaped = strings.NewReplacer(`\u0026`, "&", `\u003d`, "=", `\u002F`, "/", `\u002f`, "/", `\`, "",
		"&#x2F;", "/", "&#x3D;", "=", "&#47;", "/")
	origin    = regexp.MustCompile(`^[^/]*//[^/?#]*`)
	valueEnd  = regexp.MustCompile(`(?i)[\s"'<>&#;/?\\)\]` + "`" + `]|%(25)*(2[36f]|3f)|[.,!:](\s|<|$)`)
	linkStart = regexp.MustCompile(`(?i)\b(href|src|action)=\\?["']?$`)
)

// leadOf returns the lead of the slot that follows a text.
func leadOf(before []byte) string {
	before = before[max(len(before)-longestLead, 0):]
	link := string(before[bytes.LastIndexAny(before, outsideURLs)+1:])
	if !strings.ContainsAny(link, `/?&;#%\`) {
		return ""
	}
	link = origin.ReplaceAllString(spelling.Unescape(unescaped.Replace(link)), "")
	at := strings.LastIndexAny(link, "/?&;#")
	switch {
	case at < 0:
		return ""
	case link[at] == '/':
		return link[strings.LastIndexAny(link[:at], "/=(")+1:]
	case link[at] == '?' || strings.Contains(link[at:], "="):
		return "?" + link[at+1:]
	}
	return ""
}

// tailOf returns the tail of the slot that precedes a text.
func tailOf(after []byte) string {
	after = after[:min(len(after), longestTail)]
	end := valueEnd.FindIndex(after)
	if end == nil {
		return string(after)
	}
	return string(after[:end[0]])
}

func slotAt(text []byte, m spelling.Match) slot {
	return slot{leadOf(text[:m.Start]), tailOf(text[m.End:])}
}

func (s slot) isQueryValue() bool {
	return s.tail == "" && strings.HasPrefix(s.lead, "?") && strings.HasSuffix(s.lead, "=")
}

func (s slot) isWhole() bool {
	return s.isQueryValue() || s.tail == "" && (s.lead == "?" || strings.HasSuffix(s.lead, "/"))
}

// inLink reports whether what follows a text is within a URL, which may be relative.
func inLink(before []byte) bool {
	before = before[max(len(before)-longestLead, 0):]
	link := before[bytes.LastIndexAny(before, outsideURLs)+1:]
	// With no end in sight, a stand-in is the safe guess: it hides as much, and breaks no link.
	return len(link) == longestLead || bytes.Contains(link, []byte("//")) || leadOf(before) != "" ||
		linkStart.Match(before)
}

// standsAlone reports whether a match is no part of a longer word or number.
func standsAlone(text []byte, m spelling.Match) bool {
	startsWord := m.Start == 0 || !spelling.IsAlphanumeric(text[m.Start-1])
	return startsWord && (m.End == len(text) || !spelling.IsAlphanumeric(text[m.End]))
}

// findIn notes where the secret stands in the start URLs.
func (e *entry) findIn(starts []string) {
	for _, start := range starts {
		text := []byte(start)
		for m := range e.Matches(text) {
			at := slotAt(text, m)
			inPattern := strings.Count(start[:m.Start], "{") > strings.Count(start[:m.Start], "}")
			// A word or number may be there by chance, as the 1 in /v1/ and in {1..9}.
			byChance := e.ordinary && !at.isWhole() &&
				(len(e.Plain) < shortestToken || inPattern || !standsAlone(text, m))
			if byChance || e.isShort() && at.lead == "" || slices.Contains(e.slots, at) {
				continue
			}
			e.inStart = true
			e.slots = append(e.slots, at)
		}
	}
}

// fills reports whether a short secret is itself in a slot, rather than a look-alike.
func (e *entry) fills(at slot) bool {
	if e.inStart {
		return slices.Contains(e.slots, at) || !e.ordinary && at.isWhole()
	}
	return !e.ordinary && at.isQueryValue()
}
