package field

import (
	"strings"

	"github.com/tidwall/gjson"

	"thresh/pipeline"
	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
)

// Query picks items by a gjson query, such as price>100. A nil query picks all.
type Query struct {
	path string
	list []byte
}

// ParseQuery reads the value of --where. No text gives nil.
func ParseQuery(text string) (*Query, error) {
	if text == "" {
		return nil, nil
	}
	if !strings.HasPrefix(text, "#(") {
		text = "#(" + text + ")"
	}
	if err := jobfile.CheckPath(text); err != nil {
		return nil, pipeline.Errorf(pipeline.Usage, `--where: %w; write it like 'price>100' or 'title%%"*oak*"'`, err)
	}
	return &Query{path: text}, nil
}

// Picks reports whether an item meets the query. It is not safe for concurrent use.
func (q *Query) Picks(item gjson.Result) bool {
	if q == nil {
		return true
	}
	q.list = append(q.list[:0], '[')
	q.list = append(q.list, item.Raw...)
	q.list = append(q.list, ']')
	found := jsonl.View(q.list).Get(q.path)
	return found.Exists() && found.Raw != "[]"
}
