package source

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const replacement = string(utf8.RuneError)

// decoderOf returns a decoder that leaves invalid UTF-8 where it cannot decode, so that the item there is refused.
func decoderOf(from encoding.Encoding) transform.Transformer {
	if from == nil || from == unicode.UTF8 {
		return transform.Nop
	}
	if _, err := from.NewEncoder().String(replacement); err == nil {
		return from.NewDecoder() // the text may hold that character by its own right
	}
	return transform.Chain(from.NewDecoder(), spoiler{})
}

// spoiler turns each replacement character in valid UTF-8 into bytes that are not valid.
type spoiler struct{ transform.NopResetter }

// Transform implements transform.Transformer. A decoder hands on whole characters, and so does this.
func (spoiler) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	n := min(len(dst), len(src))
	for n > 0 && n < len(src) && !utf8.RuneStart(src[n]) {
		n--
	}
	copy(dst, bytes.ReplaceAll(src[:n], []byte(replacement), []byte("\xff\xff\xff")))
	if n < len(src) {
		err = transform.ErrShortDst
	}
	return n, n, err
}
