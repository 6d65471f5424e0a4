package collect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"

	"thresh/collect/fetch"
	"thresh/pipeline/jsonl"
)

// A crawl's folder holds a journal, with a line for each visit, and the pages
// that the visits point into. A page is written before its line, so a kill can
// lose only what was in flight. A later line for a URL replaces an earlier one.
const (
	journalFile = "journal-1.jsonl"
	pagesFile   = "pages-1.bin"
)

// journal is one crawl on disk. A nil journal is an empty one. Reading and
// storing pages are safe for concurrent use; the rest is for the crawl loop.
type journal struct {
	// index is the journal as it was opened, and never changes.
	index map[string]jsonl.Span
	file  *os.File
	lines *jsonl.Appender

	pages *os.File
	mu    sync.Mutex
	size  int64
}

// openJournal opens a crawl's folder, for appending if it is the crawl in progress.
func openJournal(folder string, appending bool) (j *journal, err error) {
	j = &journal{index: map[string]jsonl.Span{}}
	path, flags := filepath.Join(folder, journalFile), os.O_RDONLY
	if appending {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return nil, err
		}
		if j.lines, err = jsonl.OpenAppender(path); err != nil {
			return nil, err
		}
		flags = os.O_RDWR | os.O_CREATE
	}
	if j.file, err = os.Open(path); err == nil {
		j.pages, err = os.OpenFile(filepath.Join(folder, pagesFile), flags, 0o666)
	}
	if err == nil {
		j.size, err = j.pages.Seek(0, io.SeekEnd)
	}
	if err != nil {
		j.close()
		if errors.Is(err, os.ErrNotExist) {
			return nil, nil
		}
		return nil, err
	}
	for line, err := range jsonl.Lines(j.file, jsonl.NoLimit) {
		if err != nil {
			j.close()
			return nil, err
		}
		if address := jsonl.View(line.Bytes).Get("url").Str; address != "" {
			j.index[strings.Clone(address)] = line.Span
		}
	}
	return j, nil
}

func (j *journal) close() {
	if j == nil {
		return
	}
	if j.lines != nil {
		_ = j.lines.Close()
	}
	_, _ = j.file.Close(), j.pages.Close()
}

func (j *journal) has(address string) bool { return j != nil && j.index[address].Length > 0 }

func readAt(file *os.File, span jsonl.Span) []byte {
	data := make([]byte, span.Length)
	if _, err := file.ReadAt(data, span.Offset); err != nil {
		return nil
	}
	return data
}

// recall returns the visit to an address that the journal had when it was
// opened. One that is damaged is as good as none: the page is fetched again.
func (j *journal) recall(address string) *visit {
	if !j.has(address) {
		return nil
	}
	v, _ := decodeVisit(readAt(j.file, j.index[address]))
	return v
}

var verbatim = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func decodeVisit(line []byte) (*visit, error) {
	v := &visit{}
	if err := json.Unmarshal(line, v, verbatim); err != nil {
		return nil, fmt.Errorf("read the crawl's journal: %w", err)
	}
	return v, nil
}

func (j *journal) append(v *visit) (jsonl.Span, error) {
	line, err := json.Marshal(v, verbatim)
	if err != nil {
		return jsonl.Span{}, err
	}
	return j.lines.Append(line)
}

func (j *journal) read(span jsonl.Span) (*visit, error) {
	line, err := j.lines.Read(span)
	if err != nil {
		return nil, err
	}
	return decodeVisit(line)
}

// storedPage heads a page in the pages file. Its views follow a newline, and
// the whole is compressed, with a checksum after it.
type storedPage struct {
	*fetch.Page `json:",inline"`
	Lengths     []int `json:"lengths"`
}

var buffers = sync.Pool{New: func() any { return new([2][]byte) }}

func (j *journal) store(page *fetch.Page) (jsonl.Span, error) {
	head := storedPage{Page: page}
	for _, view := range page.Views {
		head.Lengths = append(head.Lengths, len(view))
	}
	encoded, err := json.Marshal(head, verbatim)
	if err != nil {
		return jsonl.Span{}, err
	}
	pair := buffers.Get().(*[2][]byte)
	defer buffers.Put(pair)
	plain := append(append(pair[0][:0], encoded...), '\n')
	for _, view := range page.Views {
		plain = append(plain, view...)
	}
	packed := s2.Encode(pair[1][:cap(pair[1])], plain)
	sum := xxh3.Hash128(packed).Bytes()
	pair[0], pair[1] = plain, append(packed, sum[:]...)
	return j.storePacked(pair[1])
}

func (j *journal) storePacked(packed []byte) (jsonl.Span, error) {
	j.mu.Lock()
	span := jsonl.Span{Offset: j.size, Length: len(packed)}
	j.size += int64(len(packed))
	j.mu.Unlock()
	_, err := j.pages.WriteAt(packed, span.Offset)
	return span, err
}

// adopt copies a stored page of another crawl, if there is one.
func (j *journal) adopt(from *journal, span jsonl.Span) (jsonl.Span, error) {
	if from == j || span.Length == 0 {
		return span, nil
	}
	return j.storePacked(readAt(from.pages, span))
}

// load returns a stored page, or nil if it is missing or damaged.
func (j *journal) load(span jsonl.Span) *fetch.Page {
	const sumSize = 16
	packed := readAt(j.pages, span)
	if len(packed) <= sumSize {
		return nil
	}
	end := len(packed) - sumSize
	if xxh3.Hash128(packed[:end]).Bytes() != [sumSize]byte(packed[end:]) {
		return nil
	}
	plain, err := s2.Decode(nil, packed[:end])
	encoded, views, _ := bytes.Cut(plain, []byte{'\n'})
	head := storedPage{Page: &fetch.Page{}}
	if err != nil || json.Unmarshal(encoded, &head, verbatim) != nil {
		return nil
	}
	for _, length := range head.Lengths {
		head.Views, views = append(head.Views, views[:length]), views[length:]
	}
	return head.Page
}
