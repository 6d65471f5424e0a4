package transform

import (
	"encoding/json"
	"time"

	"github.com/tidwall/gjson"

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

// chunkLog records which chunks to upsert and delete. A nil log records nothing.
type chunkLog struct {
	plan *Plan
	file *jsonl.Appender
	time time.Time
}

func openChunkLog(plan *Plan, path string, now time.Time) (*chunkLog, error) {
	for _, s := range plan.steps {
		if s.Chunk != nil {
			file, err := jsonl.OpenAppender(path)
			return &chunkLog{plan, file, now}, err
		}
	}
	return nil, nil
}

func (c *chunkLog) close() {
	if c != nil {
		_ = c.file.Close()
	}
}

// chunksIn returns a line's chunks. An item that is gone from its site has none.
func chunksIn(line gjson.Result, s *step) []gjson.Result {
	if gone := line.Get(metaMember + ".gone"); gone.Type != gjson.Null && gone.Type != gjson.False {
		return nil
	}
	return line.Get(gjson.Escape(s.Name)).Array()
}

// record logs the difference between an item's line and its next, which is nil
// if it is pruned. It comes before the output, so a kill may repeat a change but never lose one.
func (c *chunkLog) record(before gjson.Result, line []byte) error {
	if c == nil {
		return nil
	}
	after := jsonl.View(line)
	id := c.plan.idInOutput(line)
	if line == nil {
		id = c.plan.idInOutput([]byte(before.Raw))
	}
	for _, s := range c.plan.steps {
		if s.Chunk == nil {
			continue
		}
		old, current := chunksIn(before, s), chunksIn(after, s)
		for i := range max(len(old), len(current)) {
			change := chunkChange{c.time, []byte(id.Raw), s.Name, i, "upsert"}
			if i >= len(current) {
				change.Change = "delete"
			} else if i < len(old) && old[i].Raw == current[i].Raw {
				continue
			}
			if _, err := c.file.Append(jsonl.Marshal(change)); err != nil {
				return err
			}
		}
	}
	return c.file.Flush()
}
