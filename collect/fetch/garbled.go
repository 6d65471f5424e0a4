package fetch

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

var replacement = []byte("\ufffd")

// damage is how much of a text was decoded with the wrong encoding.
type damage struct {
	// characters counts those of all words, and garbled those of the words that no language has.
	characters, garbled int
	// marks counts the characters that gave those words away.
	marks int
}

func (d damage) isSlight() bool { return d.marks < 4 }

func (d damage) isSevere() bool { return !d.isSlight() && 3*d.garbled > d.characters }

// damageTo judges a decoded page by the text between its tags.
func damageTo(page []byte, from label) damage {
	western := from == labelLatin1 || from == "iso-8859-15"
	if !western && !bytes.Contains(page, replacement) || isASCII(page) {
		return damage{}
	}
	var d damage
	inCode := false
	tokenizer := html.NewTokenizer(bytes.NewReader(page))
	for kind := tokenizer.Next(); kind != html.ErrorToken; kind = tokenizer.Next() {
		if kind == html.TextToken && !inCode {
			d.add(tokenizer.Text(), western)
		}
		inCode = false
		if kind == html.StartTagToken {
			switch name, _ := tokenizer.TagName(); string(name) {
			case "script", "style", "noscript", "iframe":
				inCode = true
			}
		}
	}
	return d
}

func isASCII(text []byte) bool {
	for _, c := range text {
		if c >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func (d *damage) add(text []byte, western bool) {
	// The second byte of a character may read as any ASCII from @ on.
	endsWord := func(r rune) bool { return r < '@' || r == '\u00a0' }
	for word := range bytes.FieldsFuncSeq(text, endsWord) {
		length, marks := utf8.RuneCount(word), bytes.Count(word, replacement)
		if western {
			marks += countUnwestern(word)
		}
		d.characters += length
		if marks >= 2 && 12*marks >= length {
			d.garbled += length
			d.marks += marks
		}
	}
}

// countUnwestern counts what Western words do not have: three or more
// accented letters and signs in a row, and the ƒ that begins each katakana.
func countUnwestern(word []byte) (marks int) {
	const shortestRun = 3
	run, previous := 0, rune(0)
	for _, r := range string(word) {
		_, inTable := charmap.Windows1252.EncodeRune(r)
		switch {
		case r == 'ƒ' || r == '‚' && previous != 0 || r >= 0x80 && r < 0xa0:
			marks++
		case r < utf8.RuneSelf || !inTable:
			run = 0
		case r != previous && !strings.ContainsRune("«»‹›„“”‘’–—…•·¿¡\u00ad", r):
			if run++; run == shortestRun {
				marks += shortestRun
			} else if run > shortestRun {
				marks++
			}
		}
		previous = r
	}
	return marks
}

// decodeRendered checks what a browser has decoded. A browser obeys a wrong declaration, and never assumes UTF-8.
func decodeRendered(view []byte, from label) ([]byte, encoding.Encoding, error) {
	if table := from.table(); table != nil && !isASCII(view) {
		if restored, ok := restoreUTF8(view, table); ok {
			return restored, nil, nil
		}
	}
	if damageTo(view, from).isSevere() || wasUTF8(view, from) {
		const advice = "set charset to its encoding, with render: http"
		return view, nil, fmt.Errorf("the page's text is garbled when read as %s; %s", from, advice)
	}
	return view, from.forQueries(), nil
}

// wasUTF8 reports whether UTF-8 was read as an East Asian encoding, which loses bytes and cannot be undone.
func wasUTF8(view []byte, from label) bool {
	found := from.forQueries()
	if found == nil || from.table() != nil {
		return false
	}
	const beyondChance = 8
	original, _ := found.NewEncoder().Bytes(view)
	sequences, strays := countUTF8(original)
	return sequences >= beyondChance && 2*sequences >= 3*strays
}

// restoreUTF8 undoes the reading of UTF-8 a byte at a time, if that explains most of what the table
// could have given. The rest came from character references and scripts, and is right as it is.
func restoreUTF8(view []byte, table *charmap.Charmap) (restored []byte, ok bool) {
	// Another encoding has the form by chance here and there, but then others crowd around it.
	explained, others, crowded := 0, 0, 0
	previous := rune(0)
	restored = make([]byte, 0, len(view))
	for len(view) > 0 {
		r, size := utf8.DecodeRune(view)
		if r >= utf8.RuneSelf {
			if original, length := misreadRune(view, table); length > 0 {
				r, size = original, length
				explained += utf8.RuneLen(original)
			} else if _, inTable := table.EncodeRune(r); inTable {
				others++
				if previous >= utf8.RuneSelf {
					crowded++
				}
			}
		}
		restored = utf8.AppendRune(restored, r)
		view, previous = view[size:], r
	}
	return restored, explained > 0 && explained >= max(others, 8*crowded)
}

// misreadRune returns the character whose bytes, each read by table, begin text. The length is 0 if there is none.
func misreadRune(text []byte, table *charmap.Charmap) (original rune, length int) {
	const space = "&nbsp;" // as a browser writes U+00A0
	sequence := make([]byte, 0, utf8.UTFMax)
	for !utf8.FullRune(sequence) {
		r, size := utf8.DecodeRune(text[length:])
		if bytes.HasPrefix(text[length:], []byte(space)) {
			r, size = '\u00a0', len(space)
		}
		c, inTable := table.EncodeRune(r)
		if r >= 0x80 && r < 0xa0 {
			c, inTable = byte(r), true // a browser fills the table's gaps with control characters
		}
		if !inTable {
			return 0, 0
		}
		sequence = append(sequence, c)
		length += size
	}
	if !utf8.Valid(sequence) {
		return 0, 0
	}
	original, _ = utf8.DecodeRune(sequence)
	return original, length
}
