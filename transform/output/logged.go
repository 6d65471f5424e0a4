package output

import (
	"bufio"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"thresh/pipeline/jsonl"
	"thresh/pipeline/safefile"
)

// The chunk log is made of the differences between an item's lines. If a run is killed, or the output is
// lost or put back from a copy, those say nothing of what the log has told. So two hidden files keep that:
// a summary of the output as the last run left it, and a journal of what has been logged since.

// loggedChunks is a line of either: one step's chunks of one item. The summary begins with the output's Version.
type loggedChunks struct {
	ID    json.RawMessage `json:"id"`
	Step  string          `json:"step"`
	Count int             `json:"count"`
	Sum   uint64          `json:"sum"`
	// Before is the count that the journal's change began from.
	Before int `json:"before,omitzero"`
}

func (l loggedChunks) name() [2]string { return [2]string{string(l.ID), l.Step} }

func (c *ChunkLog) hiddenPath(suffix string) string {
	return filepath.Join(filepath.Dir(c.path), "."+filepath.Base(c.path)+"."+suffix)
}

func (c *ChunkLog) summaryPath() string { return c.hiddenPath("summary") }

func (c *ChunkLog) journalPath() string { return c.hiddenPath("journal") }

// state reports whether there is a summary, and whether the log is known to be in step with an output.
func (c *ChunkLog) state(output string) (summarised, inStep bool, err error) {
	var version *safefile.Version
	err = jsonl.EachLine(c.summaryPath(), func(line jsonl.Line) bool {
		_ = json.Unmarshal(line.Bytes, &version)
		return false
	})
	hasJournal := safefile.VersionOf(c.journalPath()) != safefile.Version{}
	return version != nil, !hasJournal && (version == nil || *version == safefile.VersionOf(output)), err
}

// announce notes a change in the journal, before the log has it.
func (c *ChunkLog) announce(change loggedChunks) (err error) {
	if !c.aligned {
		return nil
	}
	if c.journal == nil {
		if c.journal, err = jsonl.OpenAppender(c.journalPath()); err != nil {
			return err
		}
	}
	if _, err := c.journal.Append(jsonl.Marshal(change)); err != nil {
		return err
	}
	return c.journal.Flush()
}

// readLogged returns what the log has told of each item, and the same in order.
func (c *ChunkLog) readLogged() (logged map[[2]string]loggedChunks, inOrder []loggedChunks, err error) {
	logged = map[[2]string]loggedChunks{}
	add := func(chunks loggedChunks) {
		inOrder = append(inOrder, chunks)
		logged[chunks.name()] = chunks
	}
	err = jsonl.EachRecord(c.summaryPath(), add)
	summarised := len(inOrder)
	err = errors.Join(err, jsonl.EachRecord(c.journalPath(), add))
	if len(inOrder) > summarised {
		// A kill may have come before, during or after the last change.
		last := inOrder[len(inOrder)-1]
		logged[last.name()] = loggedChunks{Count: max(last.Count, last.Before), Sum: last.Sum + 1}
	}
	return logged, inOrder, err
}

// chunksIn lists the chunks that a line has.
func (c *ChunkLog) chunksIn(line Line) (list []loggedChunks) {
	for _, name := range c.steps {
		if chunks := line.chunks(name); len(chunks) > 0 {
			list = append(list, c.describe(line, name, chunks))
		}
	}
	return list
}

func (c *ChunkLog) describe(owner Line, name string, chunks []gjson.Result) loggedChunks {
	described := loggedChunks{ID: json.RawMessage(owner.loggedID(c.id)), Step: name, Count: len(chunks)}
	for _, chunk := range chunks {
		described.Sum = xxh3.HashStringSeed(chunk.Raw, described.Sum)
	}
	return described
}

// AlignChunks brings the chunk log into step with the output's current lines, and keeps track of it from then on.
func (f *File) AlignChunks(lines iter.Seq[jsonl.Span]) error {
	c := f.chunks
	c.aligned = true
	summarised, inStep, err := c.state(f.path)
	if err != nil || inStep {
		return err
	}
	logged, inOrder, err := c.readLogged()
	if err != nil {
		return err
	}
	for span := range lines {
		line, err := f.reader.Read(span)
		if err != nil {
			return err
		}
		for _, current := range c.chunksIn(View(line)) {
			if old, known := logged[current.name()]; known || summarised {
				err = errors.Join(err, c.log(old, current, nil))
			}
			delete(logged, current.name())
		}
		if err != nil {
			return err
		}
	}
	for _, lost := range inOrder {
		if err := c.log(logged[lost.name()], loggedChunks{ID: lost.ID, Step: lost.Step}, nil); err != nil {
			return err
		}
		delete(logged, lost.name())
	}
	return nil
}

// SummariseChunks notes that the chunk log is in step with the output, which must be tidy.
func (f *File) SummariseChunks() error {
	c := f.chunks
	if !c.aligned {
		return nil
	}
	summarised, inStep, err := c.state(f.path)
	if err != nil || inStep && (summarised || len(c.steps) == 0) {
		return err
	}
	err = safefile.Replace(c.summaryPath(), func(w *bufio.Writer) error {
		_, _ = w.Write(jsonl.Marshal(safefile.VersionOf(f.path)))
		return jsonl.EachLine(f.path, func(line jsonl.Line) bool {
			for _, chunks := range c.chunksIn(View(line.Bytes)) {
				_, _ = w.Write(jsonl.Marshal(chunks))
			}
			return true
		})
	})
	if err != nil {
		return err
	}
	c.close()
	return os.RemoveAll(c.journalPath())
}
