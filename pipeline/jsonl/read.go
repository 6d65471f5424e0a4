package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"unicode"

	"github.com/go-json-experiment/json"
)

// NoLimit lets Lines return lines of any length.
const NoLimit = 1 << 40

// BOM is the byte order mark that some editors put before UTF-8.
const BOM = "\xef\xbb\xbf"

// Span locates a line within its file.
type Span struct {
	Offset int64 `json:"offset"`
	Length int   `json:"length"`
}

// Line is a line that is not blank, without the white space around it.
type Line struct {
	// Bytes is good until the next line is read. It is nil if TooLong.
	Bytes   []byte
	Number  int
	Span    Span
	TooLong bool
}

// Lines yields the lines of r, and lastly any error in reading. A line longer
// than limit is passed over without being held in memory.
func Lines(r io.Reader, limit int64) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		reader := bufio.NewReaderSize(r, 256<<10)
		var long []byte
		var offset int64
		for number := 1; ; number++ {
			text, err := reader.ReadSlice('\n')
			size := int64(len(text))
			if errors.Is(err, bufio.ErrBufferFull) {
				long = append(long[:0], text...)
				for errors.Is(err, bufio.ErrBufferFull) {
					text, err = reader.ReadSlice('\n')
					if size += int64(len(text)); size <= limit {
						long = append(long, text...)
					}
				}
				text = long
			}
			if err != nil && !errors.Is(err, io.EOF) {
				yield(Line{}, err)
				return
			}
			line := Line{Number: number, TooLong: size > limit}
			if !line.TooLong {
				// Joined files have a BOM on more lines than the first.
				rest := bytes.TrimLeftFunc(bytes.TrimPrefix(text, []byte(BOM)), unicode.IsSpace)
				line.Bytes = bytes.TrimSpace(rest)
				line.Span = Span{offset + int64(len(text)-len(rest)), len(line.Bytes)}
			}
			if (line.TooLong || len(line.Bytes) > 0) && !yield(line, nil) || err != nil {
				return
			}
			offset += size
		}
	}
}

// EachLine calls visit with each line of a file until it returns false. A
// missing file has no lines.
func EachLine(path string, visit func(Line) bool) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	for line, err := range Lines(file, NoLimit) {
		if err != nil || !visit(line) {
			return err
		}
	}
	return nil
}

// EachRecord decodes each line of one of thresh's own logs. It passes over a
// line that does not decode, such as one still being written.
func EachRecord[T any](path string, visit func(T)) error {
	return EachLine(path, func(line Line) bool {
		var record T
		if json.Unmarshal(line.Bytes, &record) == nil {
			visit(record)
		}
		return true
	})
}

// SpanReader reads lines by position. It reads ahead while the positions
// ascend closely, so that a pass in order costs few system calls.
type SpanReader struct {
	File   io.ReaderAt
	buffer []byte
	start  int64
}

const readAhead = 64 << 10

// Read returns the bytes of span, which are good until the next call.
func (r *SpanReader) Read(span Span) ([]byte, error) {
	from := span.Offset - r.start
	if from >= 0 && from+int64(span.Length) <= int64(len(r.buffer)) {
		return r.buffer[from:][:span.Length], nil
	}
	size := span.Length
	if from >= 0 && from < int64(len(r.buffer))+4096 {
		size = max(size, min(2*len(r.buffer), readAhead))
	}
	r.buffer = slices.Grow(r.buffer[:0], size)[:size]
	n, err := r.File.ReadAt(r.buffer, span.Offset)
	r.buffer, r.start = r.buffer[:n], span.Offset
	if n < span.Length {
		return nil, fmt.Errorf("read a line again: %w", err)
	}
	return r.buffer[:span.Length], nil
}
