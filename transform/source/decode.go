package source

import (
	"bytes"
	"unicode/utf8"

	"thresh/pipeline/jsonl"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const replacement = string(utf8.RuneError)

// byteOrderMarks win over the encoding that the job names.
var byteOrderMarks = map[string]encoding.Encoding{
	"\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	jsonl.BOM:  unicode.UTF8,
}

// decoderOf returns a decoder that leaves invalid UTF-8 where it cannot decode, so that the item there is refused.
func decoderOf(start []byte, named encoding.Encoding) transform.Transformer {
	from := named
	for mark, marked := range byteOrderMarks {
		if bytes.HasPrefix(start, []byte(mark)) {
			from = marked
		}
	}
	if from == nil || from == unicode.UTF8 {
		return transform.Nop
	}
	written, _ := from.NewEncoder().Bytes([]byte(replacement))
	return &spoiler{from.NewDecoder(), written}
}

// spoiler is a decoder whose replacement characters become bytes that are not valid, unless the text itself has them.
type spoiler struct {
	transform.Transformer
	// written is that character in the encoding; empty if it lacks it.
	written []byte
}

// Transform implements transform.Transformer. A decoder hands on whole characters.
func (s *spoiler) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = s.Transformer.Transform(dst, src, atEOF)
	decoded := dst[:written]
	if len(s.written) == 0 || bytes.Count(decoded, []byte(replacement)) > bytes.Count(src[:read], s.written) {
		copy(decoded, bytes.ReplaceAll(decoded, []byte(replacement), []byte("\xff\xff\xff")))
	}
	return written, read, err
}
