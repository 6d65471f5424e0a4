// Package chunk splits long text into pieces that an API will take.
package chunk

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var heading = regexp.MustCompile(`^ {0,3}#{1,6}[ \t]`)

// boundaries match where text may be cut, the best kind first.
var boundaries = []*regexp.Regexp{
	regexp.MustCompile(`\n[ \t\r]*\n\s*`),
	regexp.MustCompile(`[.!?]["'”’)\]]*\s+|[。！？][」』）”]*\s*|\n\s*`),
	regexp.MustCompile(`[、，]|\s+`),
}

// Split cuts text into trimmed chunks of at most size characters, each starting
// with up to overlap characters of the one before. A chunk never spans a
// Markdown heading, so an edit changes only its own section's chunks.
func Split(text string, size, overlap int) []string {
	var chunks []string
	for _, section := range sections(text) {
		if section = strings.TrimSpace(section); utf8.RuneCountInString(section) > size {
			chunks = pack(chunks, pieces(nil, section, size-overlap, 0), size, overlap)
		} else if section != "" {
			chunks = append(chunks, section)
		}
	}
	return chunks
}

// sections cuts before each heading outside code, but keeps a heading that has no text of its own with the next.
func sections(text string) []string {
	var found []string
	start, end, hasBody, inCode := 0, 0, false, false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
			inCode = !inCode
		}
		if isHeading := !inCode && heading.MatchString(line); isHeading && hasBody {
			found, start, hasBody = append(found, text[start:end]), end, false
		} else if !isHeading && trimmed != "" {
			hasBody = true
		}
		end += len(line)
	}
	return append(found, text[start:])
}

// pieces appends parts of text that add up to it, each within limit and cut at the best boundary that allows.
func pieces(parts []string, text string, limit, level int) []string {
	if utf8.RuneCountInString(strings.TrimRightFunc(text, unicode.IsSpace)) <= limit {
		return append(parts, text)
	}
	start := 0
	if level == len(boundaries) {
		count := 0
		for at := range text {
			if count++; count > limit {
				parts, start, count = append(parts, text[start:at]), at, 1
			}
		}
		return append(parts, text[start:])
	}
	for _, cut := range boundaries[level].FindAllStringIndex(text, -1) {
		parts, start = pieces(parts, text[start:cut[1]], limit, level+1), cut[1]
	}
	return pieces(parts, text[start:], limit, level+1)
}

func pack(chunks, parts []string, size, overlap int) []string {
	var current strings.Builder
	length, hasNew := 0, false
	flush := func() {
		if hasNew {
			chunks = append(chunks, strings.TrimSpace(current.String()))
		}
	}
	for _, part := range parts {
		visible := utf8.RuneCountInString(strings.TrimRightFunc(part, unicode.IsSpace))
		if visible > 0 && length+visible > size {
			flush()
			carried := tail(current.String(), overlap)
			current.Reset()
			current.WriteString(carried)
			length, hasNew = utf8.RuneCountInString(carried), false
		}
		current.WriteString(part)
		length += utf8.RuneCountInString(part)
		hasNew = hasNew || visible > 0
	}
	flush()
	return chunks
}

// tail returns the end of text within limit characters, from the start of a sentence or a word if there is one.
func tail(text string, limit int) string {
	if limit == 0 {
		return ""
	}
	start := len(text)
	for ; limit > 0 && start > 0; limit-- {
		_, width := utf8.DecodeLastRuneInString(text[:start])
		start -= width
	}
	for _, boundary := range boundaries[1:] {
		for _, cut := range boundary.FindAllStringIndex(text, -1) {
			if cut[1] >= start && cut[1] < len(text) {
				return text[cut[1]:]
			}
		}
	}
	return text[start:]
}
