package output

import (
	"bufio"
	"encoding/json"
	"iter"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"thresh/pipeline/jsonl"
	"thresh/pipeline/safefile"
)

// The chunk log is made of the differences between an item's lines. If the output is lost or put back
// from a copy, those say nothing of what the log has told. So a hidden file beside the log keeps that.

// loggedHead is that file's first line: the output as it was then.
type loggedHead struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

// loggedChunks is each of its other lines: one step's chunks of one item.
type loggedChunks struct {
	ID    json.RawMessage `json:"id"`
	Step  string          `json:"step"`
	Count int             `json:"count"`
	Sum   uint64          `json:"sum"`
}

func (l loggedChunks) name() [2]string { return [2]string{string(l.ID), l.Step} }

func (c *ChunkLog) loggedPath() string {
	return filepath.Join(filepath.Dir(c.path), "."+filepath.Base(c.path)+".logged")
}

func headOf(output string) loggedHead {
	info, err := os.Stat(output)
	if err != nil {
		return loggedHead{}
	}
	return loggedHead{info.Size(), info.ModTime().UnixNano()}
}

// readHead returns nil if nothing has been kept.
func (c *ChunkLog) readHead() (head *loggedHead, err error) {
	err = jsonl.EachLine(c.loggedPath(), func(line jsonl.Line) bool {
		_ = json.Unmarshal(line.Bytes, &head)
		return false
	})
	return head, err
}

// chunksIn lists the chunks that a line has.
func (c *ChunkLog) chunksIn(line Line) (list []loggedChunks) {
	for _, name := range c.steps {
		if count := len(line.chunks(name)); count > 0 {
			id := json.RawMessage(line.loggedID(c.id))
			list = append(list, loggedChunks{id, name, count, xxh3.HashString(line.Result(name))})
		}
	}
	return list
}

// AlignChunks brings the chunk log into step with the output's current lines, unless a run has left them so.
func (f *File) AlignChunks(lines iter.Seq[jsonl.Span]) error {
	c := f.chunks
	head, err := c.readHead()
	if err != nil || head == nil || *head == headOf(f.path) {
		return err
	}
	var inOrder []loggedChunks
	logged := map[[2]string]loggedChunks{}
	err = jsonl.EachRecord(c.loggedPath(), func(chunks loggedChunks) {
		inOrder = append(inOrder, chunks)
		logged[chunks.name()] = chunks
	})
	if err != nil {
		return err
	}
	for span := range lines {
		line, err := f.reader.Read(span)
		if err != nil {
			return err
		}
		for _, current := range c.chunksIn(View(line)) {
			if err := c.logAnew(logged[current.name()], current); err != nil {
				return err
			}
			delete(logged, current.name())
		}
	}
	for _, old := range inOrder {
		if err := c.logAnew(logged[old.name()], loggedChunks{ID: old.ID, Step: old.Step}); err != nil {
			return err
		}
	}
	return c.flush()
}

// logAnew logs all of a step's chunks, unless the log has them already.
func (c *ChunkLog) logAnew(old, current loggedChunks) error {
	if old.Sum == current.Sum {
		return nil
	}
	return c.log(current.ID, current.Step, old.Count, current.Count, func(int) bool { return true })
}

// RememberChunks notes that the chunk log is in step with the output, which must be tidy.
func (f *File) RememberChunks() error {
	c := f.chunks
	head, err := c.readHead()
	if err != nil || head == nil && len(c.steps) == 0 || head != nil && *head == headOf(f.path) {
		return err
	}
	return safefile.Replace(c.loggedPath(), func(w *bufio.Writer) error {
		_, _ = w.Write(jsonl.Marshal(headOf(f.path)))
		return jsonl.EachLine(f.path, func(line jsonl.Line) bool {
			for _, chunks := range c.chunksIn(View(line.Bytes)) {
				_, _ = w.Write(jsonl.Marshal(chunks))
			}
			return true
		})
	})
}
