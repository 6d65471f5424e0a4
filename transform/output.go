package transform

import (
	"bufio"
	"io"
	"os"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"thresh/cache"
	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/safefile"
	"thresh/pipeline/words"
)

// outputLine is what a run needs to know of a line in the output.
type outputLine struct {
	id      xxh3.Uint128
	rev     cache.Key
	span    jsonl.Span
	expired bool
}

// lineReader reads lines of the output by position.
type lineReader interface {
	Read(jsonl.Span) ([]byte, error)
}

// idInOutput returns the id of the item that an output line is for.
func (p *Plan) idInOutput(line []byte) gjson.Result {
	object := jsonl.View(line)
	if id := object.Get(string(p.config.ID)); !jsonl.Blank(id) {
		return id
	}
	if id := object.Get(notesPath + ".id"); id.Exists() {
		return id
	}
	id, _ := p.idOf(line)
	return id
}

// readOutput indexes the output, and refuses a file that transform plainly did not write.
func (l *ledger) readOutput(path string) (lines []outputLine, err error) {
	ours, torn := false, false
	err = jsonl.EachLine(path, func(line jsonl.Line) bool {
		if torn = line.Bytes[0] == '{' && !jsonl.Valid(line.Bytes); torn || line.Bytes[0] != '{' {
			l.unreadable = append(l.unreadable, line.Span)
			return true
		}
		notes := notesOf(line.Bytes)
		ours = ours || notes.Exists()
		id := l.plan.idInOutput(line.Bytes)
		rev, _ := cache.ParseKey(notes.Get("rev").Str)
		lines = append(roomy(lines), outputLine{jsonl.HashID(id), rev, line.Span, l.plan.expiredSteps(notes, l.now) != nil})
		return true
	})
	if onlyTorn := torn && len(lines) == 0 && len(l.unreadable) == 1; !ours && !onlyTorn && len(lines)+len(l.unreadable) > 0 {
		return nil, pipeline.Errorf(pipeline.Usage, "%s holds data that transform did not write; move it, or choose another output", path)
	}
	return lines, err
}

// openOutput opens the output for appending, which cuts off a last line that a kill left torn.
func (l *ledger) openOutput(path string) (*jsonl.Appender, error) {
	output, err := jsonl.OpenAppender(path)
	if err != nil {
		return nil, err
	}
	if last := len(l.unreadable) - 1; last >= 0 && l.unreadable[last].Offset >= output.Size() {
		l.unreadable = l.unreadable[:last]
	}
	return output, nil
}

// isTidy reports whether the output already holds each id once, in input order, rightly marked.
func (l *ledger) isTidy() bool {
	end := int64(-1)
	follows := func(span jsonl.Span) bool {
		inOrder := span.Offset > end
		end = span.Offset
		return inOrder
	}
	for i := range l.items {
		if it := &l.items[i]; it.output.Length > 0 && (!follows(it.output) || !it.done && (!it.marked || it.expired)) {
			return false
		}
	}
	for _, orphan := range l.orphans {
		if !follows(orphan.span) || orphan.expired {
			return false
		}
	}
	return !l.untidy && len(l.unreadable) == 0
}

// writeLines writes the items' lines in input order, and then the orphans'.
func (l *ledger) writeLines(w *bufio.Writer, output lineReader, onlyDone bool) error {
	write := func(span jsonl.Span, stale bool) error {
		line, err := output.Read(span)
		if err == nil && stale {
			line = l.plan.markStale(line, l.now)
		}
		jsonl.WriteLine(w, line)
		return err
	}
	for i := range l.items {
		if it := &l.items[i]; it.done || it.output.Length > 0 && !onlyDone {
			if err := write(it.output, !it.done); err != nil {
				return err
			}
		}
	}
	for i := 0; i < len(l.orphans) && !onlyDone; i++ {
		if err := write(l.orphans[i].span, l.orphans[i].expired); err != nil {
			return err
		}
	}
	return nil
}

// printLines writes the finished items' lines to a stream.
func (l *ledger) printLines(to io.Writer, output lineReader) error {
	w := bufio.NewWriter(to)
	if err := l.writeLines(w, output, true); err != nil {
		return err
	}
	return w.Flush()
}

// tidyOutput syncs the output, rewriting it if it must.
func (l *ledger) tidyOutput(path string, output *jsonl.Appender, say func(string, ...any)) error {
	if l.isTidy() {
		return output.Sync()
	}
	if len(l.unreadable) > 0 {
		if err := l.setAsideUnreadable(path+".damaged", output); err != nil {
			return err
		}
		say("moved %s of the output that could not be read to %s.damaged", words.Count(len(l.unreadable), "line"), path)
	}
	return safefile.Replace(path, func(w *bufio.Writer) error {
		if err := l.writeLines(w, output, false); err != nil {
			return err
		}
		return output.Close() // Windows cannot replace an open file
	})
}

func (l *ledger) setAsideUnreadable(path string, output lineReader) error {
	aside, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer aside.Close()
	w := bufio.NewWriter(aside)
	for _, span := range l.unreadable {
		line, err := output.Read(span)
		if err != nil {
			return err
		}
		jsonl.WriteLine(w, line)
	}
	return w.Flush()
}
