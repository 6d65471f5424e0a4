// Package source reads transform's input, in whatever form users have it, as
// JSON objects that can be read again by position.
package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"thresh/pipeline"
	"thresh/pipeline/jsonl"
)

// MaxLine is the size of the largest item.
const MaxLine = 64 << 20

var errTooLong = errors.New("the item is over the limit of 64 MiB")

// Record is one item of the input, or a place where one could not be read.
type Record struct {
	// JSON is good only during the visit.
	JSON    []byte
	Span    jsonl.Span
	Line    int
	Problem error
}

// Options describes an input.
type Options struct {
	// Path is a file, or "-" for Stdin.
	Path  string
	Stdin io.Reader
	// Format is jsonl, json, csv or tsv; if empty, the name and the first line decide.
	Format string
	// Encoding is nil for UTF-8. A byte order mark overrides it.
	Encoding encoding.Encoding
	// Columns are names that a table's header row is known by.
	Columns []string
}

// Source is an open input.
type Source struct {
	options Options
	file    *os.File
	reader  jsonl.SpanReader
	spools  []*os.File
}

// Open opens an input. A plain file is read in place; anything else is first copied, as UTF-8, to a temporary one.
func Open(options Options) (*Source, error) {
	s := &Source{options: options}
	stream, plain := options.Stdin, false
	if options.Path != "-" {
		var err error
		if s.file, err = os.Open(options.Path); err != nil {
			return nil, pipeline.Errorf(pipeline.Usage, "cannot read the input: %w", err)
		}
		info, err := s.file.Stat()
		if err != nil || info.IsDir() {
			s.Close()
			return nil, pipeline.Errorf(pipeline.Usage, "the input %s is not a file", options.Path)
		}
		stream, plain = s.file, info.Mode().IsRegular()
	}
	buffered := bufio.NewReader(stream)
	start, _ := buffered.Peek(len(jsonl.BOM))
	if decoder := decoderOf(start, options.Encoding); decoder != transform.Nop || !plain {
		if err := s.copy(transform.NewReader(buffered, decoder)); err != nil {
			s.Close()
			return nil, fmt.Errorf("copy the input to a temporary file: %w", err)
		}
	}
	s.reader.File = s.file
	return s, nil
}

func (s *Source) copy(text io.Reader) error {
	spool, err := s.newSpool()
	if err != nil {
		return err
	}
	_, err = io.Copy(spool, text)
	_ = s.file.Close()
	s.file = spool
	return err
}

func (s *Source) newSpool() (*os.File, error) {
	spool, err := os.CreateTemp("", "thresh-input-")
	if err == nil {
		s.spools = append(s.spools, spool)
		_ = os.Remove(spool.Name()) // where the system allows, not even kill -9 leaves it behind
	}
	return spool, err
}

// Close releases the input.
func (s *Source) Close() {
	_ = s.file.Close()
	for _, spool := range s.spools {
		_ = spool.Close()
		_ = os.Remove(spool.Name())
	}
}

// Read returns a record's JSON again. It is good until the next call.
func (s *Source) Read(span jsonl.Span) ([]byte, error) { return s.reader.Read(span) }

// bytes returns the input from its start, with lines that end in LF even if the file's end in CR.
func (s *Source) bytes() io.Reader {
	reader := bufio.NewReaderSize(io.NewSectionReader(s.file, 0, 1<<62), 64<<10)
	start, _ := reader.Peek(reader.Size())
	if bytes.Contains(start, []byte{'\r'}) && !bytes.Contains(start, []byte{'\n'}) {
		return macLines{reader}
	}
	return reader
}

// text is bytes, after any byte order mark.
func (s *Source) text() *bufio.Reader {
	reader := bufio.NewReaderSize(s.bytes(), 64<<10)
	if start, _ := reader.Peek(len(jsonl.BOM)); string(start) == jsonl.BOM {
		_, _ = reader.Discard(len(start))
	}
	return reader
}

// Scan visits each record in order.
func (s *Source) Scan(visit func(Record) error) error {
	format := s.options.Format
	if format == "" {
		format = strings.TrimPrefix(strings.ToLower(filepath.Ext(s.options.Path)), ".")
	}
	switch {
	case format == "csv" || format == "tsv":
		read := func(emit emitter) error { return readTable(s.text(), format, s.options.Columns, emit) }
		return s.convert(visit, read)
	case s.options.Format != "jsonl" && s.isDocument():
		return s.convert(visit, func(emit emitter) error { return readDocument(s.text(), emit) })
	}
	for line, err := range jsonl.Lines(s.bytes(), MaxLine) {
		if err != nil {
			return err
		}
		record := Record{JSON: line.Bytes, Span: line.Span, Line: line.Number, Problem: errTooLong}
		if !line.TooLong {
			record.Problem = jsonl.CheckObject(line.Bytes)
		}
		if err := visit(record); err != nil {
			return err
		}
	}
	return nil
}

// isDocument tells an array, or objects printed over many lines, from JSON lines whose first is bad.
func (s *Source) isDocument() bool {
	start, _ := s.text().Peek(64 << 10)
	first, rest, _ := bytes.Cut(bytes.TrimSpace(start), []byte{'\n'})
	first, rest = bytes.TrimSpace(first), bytes.TrimSpace(rest)
	if bytes.HasPrefix(first, []byte{'['}) {
		opensObjects := bytes.HasPrefix(bytes.TrimSpace(first[1:]), []byte{'{'}) || len(first) == 1
		return len(rest) == 0 || opensObjects && !jsonl.Valid(first)
	}
	return string(first) == "{" && bytes.HasPrefix(rest, []byte{'"'})
}

type emitter func(line int, object []byte, problem error) error

// convert writes the objects of another format to a spool, and visits them there.
func (s *Source) convert(visit func(Record) error, read func(emitter) error) error {
	spool, err := s.newSpool()
	if err != nil {
		return err
	}
	s.reader.File = spool
	w := bufio.NewWriterSize(spool, 256<<10)
	var offset int64
	err = read(func(line int, object []byte, problem error) error {
		if problem == nil && len(object) > MaxLine {
			problem = errTooLong
		}
		record := Record{JSON: object, Line: line, Problem: problem}
		if problem == nil {
			record.Span = jsonl.Span{Offset: offset, Length: len(object)}
			offset += int64(len(object))
			_, _ = w.Write(object)
		}
		return visit(record)
	})
	if err != nil {
		return err
	}
	return w.Flush()
}

// macLines reads a file whose lines end in CR alone.
type macLines struct{ io.Reader }

func (m macLines) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte{'\r'}, []byte{'\n'}))
	return n, err
}
