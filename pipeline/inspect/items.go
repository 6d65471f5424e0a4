package inspect

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"thresh/pipeline"
	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
)

// Filter picks items. The zero value picks all of the output, or of raw.jsonl if there is no output.
type Filter struct {
	Raw bool
	// Where is a gjson query, such as price>100.
	Where string
	// Changed keeps what the last night found new, changed or gone.
	Changed bool
}

// Items is a view of a file of items as it stood when it was opened. It can be walked more than once.
type Items struct {
	Path    string
	file    *os.File
	size    int64
	idPath  string
	query   string
	changed map[xxh3.Uint128]bool
	// latest gives each id's last line, where the file may have it twice.
	latest map[xxh3.Uint128]int
}

// OpenItems opens the items of a job.
func OpenItems(job Job, filter Filter) (*Items, error) {
	items := &Items{Path: job.Output, idPath: job.ID}
	if _, err := os.Stat(job.Output); filter.Raw || err != nil {
		items.Path, items.idPath = job.Folder.Path(pipeline.RawFile), "id"
	}
	if filter.Where != "" {
		if items.query = filter.Where; !strings.HasPrefix(filter.Where, "#(") {
			items.query = "#(" + filter.Where + ")"
		}
		if err := jobfile.CheckPath(items.query); err != nil {
			return nil, pipeline.Errorf(pipeline.Usage, `--where: %w; write it like 'price>100' or 'title%%"*oak*"'`, err)
		}
	}
	var err error
	if items.file, err = os.Open(items.Path); errors.Is(err, fs.ErrNotExist) {
		return nil, pipeline.Errorf(pipeline.BadData, "there are no items yet (%w); try %s", fs.ErrNotExist, job.Command("run"))
	}
	if err == nil {
		items.size, err = items.file.Seek(0, io.SeekEnd)
	}
	if err == nil && items.Path == job.Output && job.unsettled() {
		items.latest = map[xxh3.Uint128]int{}
		err = items.eachLine(func(number int, item gjson.Result) bool {
			items.latest[jsonl.HashID(items.ID(item))] = number
			return true
		})
	}
	if err == nil && filter.Changed {
		items.changed, err = lastChanges(job)
	}
	if err != nil {
		items.Close()
		return nil, err
	}
	return items, nil
}

func lastChanges(job Job) (map[xxh3.Uint128]bool, error) {
	changed := map[xxh3.Uint128]bool{}
	status, err := readHistory(job)
	if err != nil {
		return changed, err
	}
	return changed, jsonl.EachRecord(job.Folder.Path(pipeline.ChangesFile), func(change pipeline.Change) {
		if !change.Time.Before(status.lastNight) {
			changed[jsonl.HashID(jsonl.View(change.ID))] = true
		}
	})
}

// Close releases the file.
func (items *Items) Close() { _ = items.file.Close() }

// ID returns an item's id.
func (items *Items) ID(item gjson.Result) gjson.Result { return idOf(item, items.idPath) }

func idOf(item gjson.Result, path string) gjson.Result {
	if id := item.Get(path); !jsonl.Blank(id) {
		return id
	}
	return item.Get("_meta.transform.id")
}

func (items *Items) eachLine(visit func(number int, item gjson.Result) bool) error {
	for line, err := range jsonl.Lines(io.NewSectionReader(items.file, 0, items.size), jsonl.NoLimit) {
		if err != nil {
			return fmt.Errorf("read %s: %w", items.Path, err)
		}
		// The last line may be half written.
		if line.Bytes[0] == '{' && jsonl.Valid(line.Bytes) && !visit(line.Number, jsonl.View(line.Bytes)) {
			break
		}
	}
	return nil
}

// Each visits the picked items until visit returns false. An item is good only during its visit.
func (items *Items) Each(visit func(item gjson.Result) bool) error {
	var list []byte
	return items.eachLine(func(number int, item gjson.Result) bool {
		if items.latest != nil || items.changed != nil {
			id := jsonl.HashID(items.ID(item))
			if items.latest != nil && items.latest[id] != number || items.changed != nil && !items.changed[id] {
				return true
			}
		}
		if items.query != "" {
			list = append(append(append(list[:0], '['), item.Raw...), ']')
			if found := jsonl.View(list).Get(items.query); !found.Exists() || found.Raw == "[]" {
				return true
			}
		}
		return visit(item)
	})
}

// Flatten visits an item's values by dotted name. Lists stay whole, and transform's bookkeeping is left out.
func Flatten(item gjson.Result, visit func(name string, value gjson.Result)) {
	flatten("", item, 0, visit)
}

func flatten(prefix string, object gjson.Result, depth int, visit func(string, gjson.Result)) {
	const deepest = 8
	object.ForEach(func(key, value gjson.Result) bool {
		switch name := key.Str; {
		case name == "transform" && prefix == "_meta.":
		case value.IsObject() && value.Raw != "{}" && depth < deepest:
			flatten(prefix+name+".", value, depth+1, visit)
		default:
			visit(prefix+name, value)
		}
		return true
	})
}

// Abbreviate returns a value on one line of about width characters, with a vector reduced to its start and size.
func Abbreviate(value gjson.Result, width int) string {
	if !value.IsArray() || len(value.Raw) <= width {
		text := jsonl.Text(value)
		short := words.Excerpt(text, width)
		if value.Type == gjson.Null {
			return "null"
		}
		if len(text) > width && strings.HasSuffix(short, "…") {
			short += " (" + words.Count(len([]rune(text)), "character") + ")"
		}
		return short
	}
	count := int(value.Get("#").Int())
	switch first := value.Get("0"); {
	case first.Type == gjson.Number && count > 3:
		return fmt.Sprintf("[%.4g, %.4g, %.4g, …] (%s)", first.Num, value.Get("1").Num, value.Get("2").Num, words.Count(count, "number"))
	case first.Get("text").Exists() && first.Get("result").Exists():
		return fmt.Sprintf("%s; the first: %s → %s", words.Count(count, "chunk"), words.Excerpt(first.Get("text").Str, width/3), Abbreviate(first.Get("result"), width/3))
	}
	return fmt.Sprintf("%s (%s)", words.Excerpt(value.Raw, width), words.Count(count, "value"))
}
