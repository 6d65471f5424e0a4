package collect

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/safefile"
)

// publisher merges a night into raw.jsonl. An unchanged item keeps its bytes and its place.
type publisher struct {
	*night
	summary  *pipeline.CollectSummary
	dropGone bool
	now      string // as JSON

	raw     *bufio.Writer
	changes *changeLog
	line    []byte
}

var errNothingChanged = errors.New("nothing changed")

// publish replaces raw.jsonl, having first logged the changes.
func (c *crawl) publish(n *night, crawlFolder string) error {
	folder := c.options.Folder
	now, _ := c.summary.Started.MarshalJSON()
	p := publisher{
		night: n, summary: c.summary, dropGone: c.plan.config.DropGone, now: string(now),
		changes: &changeLog{path: folder.Path(pipeline.ChangesFile), mark: filepath.Join(crawlFolder, "changes-size")},
	}
	path := folder.Path(pipeline.RawFile)
	_, missing := os.Stat(path)
	err := safefile.Replace(path, func(w *bufio.Writer) (err error) {
		p.raw = w
		rewritten := missing != nil
		readErr := jsonl.EachLine(path, func(line jsonl.Line) bool {
			var same bool
			same, err = p.mergeEarlier(line.Bytes)
			rewritten = rewritten || !same
			return err == nil
		})
		for i := 0; i < len(n.items) && err == nil; i++ {
			if !n.items[i].published {
				err, rewritten = p.writeNew(&n.items[i], p.now), true
			}
		}
		if err = errors.Join(err, readErr, p.changes.close()); err == nil && !rewritten {
			return errNothingChanged
		}
		return err
	})
	if c.summary.Published = err == nil || errors.Is(err, errNothingChanged); c.summary.Published {
		_ = os.Remove(p.changes.mark)
		return nil
	}
	return err
}

// mergeEarlier writes what becomes of a line of the old file, and reports whether that is the line itself.
func (p *publisher) mergeEarlier(line []byte) (same bool, err error) {
	earlier := jsonl.View(line)
	if !jsonl.Valid(line) || !earlier.Get("id").Exists() {
		jsonl.WriteLine(p.raw, line) // not ours to judge, or to lose
		return true, nil
	}
	id := jsonl.HashID(earlier.Get("id"))
	at, seen := p.byID[id]
	if !seen {
		return p.mergeAbsent(line, p.doubtAbout(id, earlier.Get("url").Str))
	}
	item := &p.items[at]
	if item.published {
		return false, nil // the old file had it twice
	}
	firstSeen := p.timeIn(earlier, "first_seen")
	if isGone(earlier) {
		return false, p.writeNew(item, firstSeen)
	}
	item.published = true
	body, err := p.spool.Read(item.span)
	if err != nil {
		return false, err
	}
	var changed []string
	if !bytes.HasPrefix(line, body) || !bytes.HasPrefix(line[len(body):], []byte(`,"_meta":`)) {
		p.line = append(append(p.line[:0], body...), '}')
		changed = differences(earlier, jsonl.View(p.line), item.row)
	}
	if changed == nil {
		p.summary.Unchanged++
		jsonl.WriteLine(p.raw, line)
		return true, nil
	}
	p.summary.Changed++
	return false, p.write(body, firstSeen, p.now, "null", "changed", changed)
}

func (p *publisher) mergeAbsent(line []byte, why doubt) (same bool, err error) {
	earlier := jsonl.View(line)
	gone := isGone(earlier)
	if gone && p.dropGone {
		return false, nil
	}
	if gone || why != noDoubt {
		if !gone {
			p.summary.Kept++
		}
		jsonl.WriteLine(p.raw, line)
		return true, nil
	}
	p.summary.Gone++
	if p.dropGone {
		return false, p.changes.add(p.change(earlier, "gone", nil))
	}
	body := jsonl.AppendMembers([]byte{'{'}, earlier, func(name string) bool { return name == "_meta" })
	return false, p.write(body, p.timeIn(earlier, "first_seen"), p.timeIn(earlier, "changed"), p.now, "gone", nil)
}

// timeIn returns one of an earlier line's times as JSON, or the present if it lacks it.
func (p *publisher) timeIn(earlier gjson.Result, name string) string {
	if was := earlier.Get("_meta." + name); was.Exists() {
		return was.Raw
	}
	return p.now
}

func (p *publisher) writeNew(item *nightItem, firstSeen string) error {
	item.published = true
	p.summary.New++
	body, err := p.spool.Read(item.span)
	if err != nil {
		return err
	}
	return p.write(body, firstSeen, p.now, "null", "new", nil)
}

func (p *publisher) write(body []byte, firstSeen, changed, gone, change string, fields []string) error {
	p.line = append(p.line[:0], body...)
	meta := []string{`,"_meta":{"first_seen":`, firstSeen, `,"changed":`, changed, `,"gone":`, gone, "}}"}
	for _, part := range meta {
		p.line = append(p.line, part...)
	}
	jsonl.WriteLine(p.raw, p.line)
	return p.changes.add(p.change(jsonl.View(p.line), change, fields))
}

func (p *publisher) change(item gjson.Result, change string, fields []string) pipeline.Change {
	return pipeline.Change{
		Time:   p.summary.Started,
		ID:     json.RawMessage(item.Get("id").Raw),
		Change: change,
		Fields: fields,
	}
}

// differences names the members in which two versions of an item differ.
func differences(before, after gjson.Result, row bool) (names []string) {
	values := before.Map()
	delete(values, "_meta")
	after.ForEach(func(name, value gjson.Result) bool {
		if values[name.Str].Raw != value.Raw && (name.Str != "url" || !row) {
			names = append(names, strings.Clone(name.Str))
		}
		delete(values, name.Str)
		return true
	})
	for name := range values {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// changeLog appends to changes.jsonl. A publication that is killed before
// raw.jsonl is replaced will find the same changes again, so the log's size is
// marked first, and the second attempt starts from the mark.
type changeLog struct {
	path, mark string
	file       *jsonl.Appender
}

func (l *changeLog) add(change pipeline.Change) (err error) {
	if l.file == nil {
		if marked, err := os.ReadFile(l.mark); err == nil {
			size, err := strconv.ParseInt(string(marked), 10, 64)
			if info, statErr := os.Stat(l.path); err == nil && statErr == nil && size < info.Size() {
				_ = os.Truncate(l.path, size)
			}
		}
		if l.file, err = jsonl.OpenAppender(l.path); err != nil {
			return err
		}
		if err := safefile.Write(l.mark, strconv.AppendInt(nil, l.file.Size(), 10)); err != nil {
			return err
		}
	}
	_, err = l.file.Append(jsonl.Marshal(change))
	return err
}

func (l *changeLog) close() error {
	if l.file == nil {
		return nil
	}
	return errors.Join(l.file.Sync(), l.file.Close())
}
