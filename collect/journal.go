package collect

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"thresh/pipeline/jsonl"
)

// A crawl's folder holds a journal, with a line for each visit, and the pages
// that the visits point into. A page is written before its line, so a kill can
// lose only what was in flight. A later line for a URL replaces an earlier one.
const (
	journalFile = "journal-1.jsonl"
	pagesFile   = "pages-1.bin"
)

// journal is one crawl on disk. A nil journal is an empty one. Workers may
// use recall and pages; the rest is for the crawl loop.
type journal struct {
	// index is the journal as it was opened, and never changes.
	index map[string]jsonl.Span
	file  *os.File
	lines *jsonl.Appender

	pages *pageStore
	// stored is how many bytes of pages the index points to.
	stored int64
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
		j.pages, err = openPageStore(filepath.Join(folder, pagesFile), flags)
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
			j.stored += jsonl.View(line.Bytes).Get("stored.length").Int()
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
	if _ = j.file.Close(); j.pages != nil {
		_ = j.pages.file.Close()
	}
}

// lendPages lets a new crawl go on in this one's file of pages, so that it need
// not copy those that are unchanged. Once a third of the file is dead, or where
// there are no hard links, the new crawl starts its own, which bounds the growth.
func (j *journal) lendPages(folder string) {
	if j != nil && j.stored > j.pages.size*2/3 && os.MkdirAll(folder, 0o777) == nil {
		_ = os.Link(j.pages.file.Name(), filepath.Join(folder, pagesFile))
	}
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

func decodeVisit(line []byte) (*visit, error) {
	v := &visit{}
	if err := json.Unmarshal(line, v, jsonl.Lenient); err != nil {
		return nil, fmt.Errorf("read the crawl's journal: %w", err)
	}
	return v, nil
}

func (j *journal) append(v *visit) (jsonl.Span, error) {
	line, err := json.Marshal(v, jsonl.Lenient)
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
