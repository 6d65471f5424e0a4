package output

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"thresh/pipeline/field"
	"thresh/pipeline/jsonl"
)

// chunkChange is a line of chunks.jsonl, from which a vector store can be kept in step.
type chunkChange struct {
	Time   time.Time       `json:"time"`
	ID     json.RawMessage `json:"id"`
	Step   string          `json:"step"`
	Chunk  int             `json:"chunk"`
	Change string          `json:"change"`
}

// ChunkLog records which chunks to upsert and delete.
type ChunkLog struct {
	path string
	id   field.Field
	// steps are the names of those that have chunks now.
	steps []string
	time  time.Time
	file  *jsonl.Appender
	// aligned means that it follows this output alone, and so keeps a journal.
	aligned bool
	journal *jsonl.Appender
}

// OpenChunkLog opens the log. A job without chunked steps gets one only when it has old chunks to delete.
func OpenChunkLog(path string, id field.Field, steps []string, now time.Time) (*ChunkLog, error) {
	c := &ChunkLog{path: path, id: id, steps: steps, time: now}
	if len(steps) == 0 {
		return c, nil
	}
	return c, c.open()
}

func (c *ChunkLog) open() (err error) {
	if c.file == nil {
		c.file, err = jsonl.OpenAppender(c.path)
	}
	return err
}

func (c *ChunkLog) close() {
	for _, file := range []*jsonl.Appender{c.file, c.journal} {
		if file != nil {
			_ = file.Close()
		}
	}
}

// chunksStart is how a chunked result begins.
const chunksStart = `[{"text":`

// chunks returns what a line has of a step's chunks. An item that is gone has none.
func (l Line) chunks(name string) []gjson.Result {
	result := l.Result(name)
	if !strings.HasPrefix(result, chunksStart) || l.Gone() {
		return nil
	}
	chunks := gjson.Parse(result).Array()
	if chunks[0].Get("@keys").Raw != `["text","result"]` {
		return nil
	}
	return chunks
}

// concerns reports whether a change to a line may add or remove chunks.
func (c *ChunkLog) concerns(before Line) bool {
	return len(c.steps) > 0 || strings.Contains(before.Object.Raw, ":"+chunksStart)
}

// record logs the difference between an item's line and its next, which is the zero Line if it is dropped.
func (c *ChunkLog) record(before, after Line) error {
	names := c.steps
	// A step that has been renamed, or no longer has chunks, is known only from the old line.
	for name := range before.notes.Get("steps").ForEach {
		if !slices.Contains(names, name.Str) {
			names = append(slices.Clip(names), name.Str)
		}
	}
	for _, name := range names {
		if err := c.recordStep(name, before, after); err != nil {
			return err
		}
	}
	return nil
}

func (c *ChunkLog) recordStep(name string, before, after Line) error {
	old, current := before.chunks(name), after.chunks(name)
	if !slices.Contains(c.steps, name) && len(current) > 0 {
		return nil // an API's own list, which only looks like chunks
	}
	if len(old) > 0 && len(current) > 0 && before.loggedID(c.id) != after.loggedID(c.id) {
		return errors.Join(c.logChanges(before, name, old, nil), c.logChanges(after, name, nil, current))
	}
	if len(current) > 0 {
		return c.logChanges(after, name, old, current)
	}
	return c.logChanges(before, name, old, nil)
}

func (c *ChunkLog) logChanges(owner Line, name string, old, current []gjson.Result) error {
	if len(old)+len(current) == 0 {
		return nil
	}
	same := func(i int) bool { return i < len(old) && old[i].Raw == current[i].Raw }
	return c.log(c.describe(owner, name, old), c.describe(owner, name, current), same)
}

// log upserts the chunks that are not known to be the same, and deletes those past the new count.
func (c *ChunkLog) log(old, current loggedChunks, same func(int) bool) error {
	if old.Sum == current.Sum {
		return nil
	}
	current.Before = old.Count
	if err := errors.Join(c.open(), c.announce(current)); err != nil {
		return err
	}
	for i := range max(old.Count, current.Count) {
		change := chunkChange{c.time, current.ID, current.Step, i, "upsert"}
		if i >= current.Count {
			change.Change = "delete"
		} else if same != nil && same(i) {
			continue
		}
		if _, err := c.file.Append(jsonl.Marshal(change)); err != nil {
			return err
		}
	}
	return c.file.Flush()
}
