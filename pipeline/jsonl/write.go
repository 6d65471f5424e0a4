package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"

	"thresh/pipeline/safefile"
)

const flushSize = 256 << 10

// Appender adds whole lines to a file. A failed write leaves no part of a line.
type Appender struct {
	file    *os.File
	written int64
	pending []byte
	reader  SpanReader
}

// OpenAppender opens or creates a file and mends a last line that was cut off.
func OpenAppender(path string) (*Appender, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	a := &Appender{file: file, reader: SpanReader{File: file}}
	if err := a.mendTail(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return a, nil
}

// mendTail ends a complete last line that lacks its newline, and cuts off a torn one.
func (a *Appender) mendTail() error {
	size, err := a.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	a.written = size
	var tail []byte
	for window := int64(4096); ; window *= 4 {
		tail = make([]byte, min(window, size))
		if _, err := a.file.ReadAt(tail, size-int64(len(tail))); err != nil {
			return err
		}
		if end := bytes.LastIndexByte(tail, '\n'); end >= 0 || window >= size {
			tail = tail[end+1:]
			break
		}
	}
	switch {
	case len(tail) == 0:
		return nil
	case Valid(bytes.TrimPrefix(tail, []byte(BOM))):
		a.pending = append(a.pending, '\n')
		return a.Flush()
	}
	a.written -= int64(len(tail))
	return a.file.Truncate(a.written)
}

// Size returns the length of the file with all appended lines.
func (a *Appender) Size() int64 { return a.written + int64(len(a.pending)) }

// Append adds a line, with or without its newline, and returns where it lies.
// The line reaches the file by the next Flush at the latest.
func (a *Appender) Append(line []byte) (Span, error) {
	line = bytes.TrimSuffix(line, []byte{'\n'})
	span := Span{a.Size(), len(line)}
	a.pending = append(append(a.pending, line...), '\n')
	if len(a.pending) >= flushSize {
		return span, a.Flush()
	}
	return span, nil
}

// Flush hands the appended lines to the system, where they outlive the process.
func (a *Appender) Flush() error {
	if len(a.pending) == 0 {
		return nil
	}
	if _, err := a.file.WriteAt(a.pending, a.written); err != nil {
		return errors.Join(err, a.file.Truncate(a.written))
	}
	a.written += int64(len(a.pending))
	a.pending = a.pending[:0]
	return nil
}

// Read returns a line of the file, which is good until the next call.
func (a *Appender) Read(span Span) ([]byte, error) {
	if span.Offset >= a.written {
		return a.pending[span.Offset-a.written:][:span.Length], nil
	}
	return a.reader.Read(span)
}

// Sync makes the appended lines outlive a power cut.
func (a *Appender) Sync() error {
	if err := a.Flush(); err != nil {
		return err
	}
	return a.file.Sync()
}

// Close flushes and closes the file. It may be called again.
func (a *Appender) Close() error {
	err := a.Flush()
	if closeErr := a.file.Close(); err == nil && !errors.Is(closeErr, os.ErrClosed) {
		return closeErr
	}
	return err
}

// AppendValue adds one record to a log that other processes may append to too.
func AppendValue(path string, record any) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	line := Marshal(record)
	if size, _ := file.Seek(0, io.SeekEnd); size > 0 {
		var last [1]byte
		if _, err := file.ReadAt(last[:], size-1); err == nil && last[0] != '\n' {
			line = append([]byte{'\n'}, line...)
		}
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

// WriteLine writes a line and its newline within safefile.Replace.
func WriteLine(w *bufio.Writer, line []byte) {
	_, _ = w.Write(line)
	_ = w.WriteByte('\n')
}

// ReplaceRecords replaces a file with a line for each record.
func ReplaceRecords[T any](path string, records []T) error {
	return safefile.Replace(path, func(w *bufio.Writer) error {
		for _, record := range records {
			_, _ = w.Write(Marshal(record))
		}
		return nil
	})
}
