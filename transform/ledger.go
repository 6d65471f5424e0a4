package transform

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"thresh/cache"
	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
	"thresh/transform/api"
	"thresh/transform/source"
)

// item is an input item. It holds positions, not text, so that a million fit in little memory.
type item struct {
	input jsonl.Span
	// output is the item's latest line, which may be of an earlier version; empty if it has none.
	output jsonl.Span
	// rev identifies this version of the item under this plan.
	rev     cache.Key
	failure *verdict
	line    int32
	// waiting counts the questions that the item is waiting on.
	waiting int32
	// counted is how many steps have had their cache hits counted.
	counted  int16
	done     bool
	admitted bool // within --limit
	// marked and expired describe an output line that is not current.
	marked, expired bool
}

// ledger is the input matched against the output.
type ledger struct {
	plan   *Plan
	source *source.Source
	now    time.Time

	items    []item
	byID     map[xxh3.Uint128]int32
	badLines []pipeline.Failure
	// orphans are output lines whose item has left the input.
	orphans    []outputLine
	duplicates int
	// untidy means that the output has lines that a rewrite must drop.
	untidy     bool
	unreadable []jsonl.Span

	// unseen holds the input paths that no item has had, and fields the members seen meanwhile.
	unseen []string
	fields []string
}

func readLedger(plan *Plan, input *source.Source, outputPath string, now time.Time) (*ledger, error) {
	l := &ledger{plan: plan, source: input, now: now}
	for _, s := range plan.steps {
		for _, path := range s.input.paths {
			if plan.step(rootOf(path)) == nil {
				l.unseen = append(l.unseen, path)
			}
		}
	}
	var lines []outputLine
	var both errgroup.Group
	both.Go(l.readInput)
	both.Go(func() (err error) {
		lines, err = l.readOutput(outputPath)
		return err
	})
	if err := both.Wait(); err != nil {
		return nil, err
	}
	l.match(lines)
	return l, nil
}

// roomy quadruples a full list. For a million entries, append's small steps
// would copy each several times, and leave the old copies on the heap.
func roomy[T any](list []T) []T {
	if len(list) < cap(list) {
		return list
	}
	return slices.Grow(list, 3*len(list))
}

func (p *Plan) revOf(line []byte) (rev cache.Key) {
	sum := xxh3.Hash128Seed(line, p.seed)
	binary.BigEndian.PutUint64(rev[:], sum.Hi)
	binary.BigEndian.PutUint64(rev[8:], sum.Lo)
	return rev
}

// contentHash ignores white space and escapes, which differ between the tools that write JSON.
func contentHash(line []byte) string {
	compact, _ := jsonl.AppendCompact(nil, line)
	return api.Digest(compact).String()
}

// idOf returns an input line's id. An item without one is known by a hash of its content.
func (p *Plan) idOf(line []byte) (id gjson.Result, own bool) {
	if id := jsonl.View(line).Get(string(p.config.ID)); !jsonl.Blank(id) {
		return id, true
	}
	return gjson.Parse(`"` + contentHash(line) + `"`), false
}

func (l *ledger) readInput() error {
	type repeat struct {
		first  int32
		record source.Record
	}
	var repeats []repeat
	l.byID = map[xxh3.Uint128]int32{}
	err := l.source.Scan(func(record source.Record) error {
		if record.Problem != nil {
			l.reject(record.Line, nil, record.Problem.Error())
			return nil
		}
		if err := l.survey(record); err != nil {
			return err
		}
		id, _ := l.plan.idOf(record.JSON)
		hash := jsonl.HashID(id)
		if first, repeated := l.byID[hash]; repeated {
			repeats = append(repeats, repeat{first, record})
			return nil
		}
		l.byID[hash] = int32(len(l.items))
		l.items = append(roomy(l.items), item{input: record.Span, rev: l.plan.revOf(record.JSON), line: int32(record.Line)})
		return nil
	})
	if err != nil {
		return err
	}
	for _, r := range repeats {
		first, err := l.source.Read(l.items[r.first].input)
		if err != nil {
			return err
		}
		content := contentHash(first)
		again, err := l.source.Read(r.record.Span)
		if err != nil {
			return err
		}
		if contentHash(again) == content {
			l.duplicates++
			continue
		}
		id, _ := l.plan.idOf(again)
		l.reject(r.record.Line, []byte(id.Raw), fmt.Sprintf("repeats the id of line %d with other content", l.items[r.first].line))
	}
	slices.SortFunc(l.badLines, func(a, b pipeline.Failure) int { return a.Line - b.Line })
	return nil
}

func (l *ledger) reject(line int, id []byte, message string) {
	l.badLines = append(l.badLines, pipeline.Failure{
		ID: id, Reason: string(api.BadInput), Permanent: true, Line: line, Message: fmt.Sprintf("line %d: %s", line, message),
	})
}

// survey refuses an item that a step would overwrite, and notes which fields exist.
func (l *ledger) survey(record source.Record) (err error) {
	const mostFieldsListed = 40
	object := jsonl.View(record.JSON)
	l.unseen = slices.DeleteFunc(l.unseen, func(path string) bool { return object.Get(path).Exists() })
	object.ForEach(func(name, _ gjson.Result) bool {
		if s := l.plan.step(name.Str); s != nil {
			err = s.Pos.Key("name").Errorf("the step %q would overwrite the member of that name on line %d of the input; rename the step", s.Name, record.Line)
		}
		if (len(l.unseen) > 0 || len(l.items) == 0) && len(l.fields) < mostFieldsListed && !slices.Contains(l.fields, name.Str) {
			l.fields = append(l.fields, strings.Clone(name.Str))
		}
		return err == nil
	})
	return err
}

// checkFields refuses a step none of whose fields any item has, and mentions any other such field.
func (l *ledger) checkFields(say func(string, ...any)) error {
	if len(l.items) == 0 {
		say("the input has no items")
		return nil
	}
	for _, s := range l.plan.steps {
		missing := slices.DeleteFunc(slices.Clone(s.input.paths), func(path string) bool { return !slices.Contains(l.unseen, path) })
		if len(missing) == 0 {
			continue
		}
		message := fmt.Sprintf("step %s: no item has the field %s; the fields that exist are: %s",
			s.Name, strings.Join(missing, " or "), l.fieldList())
		if len(missing) == len(s.input.paths) && !s.Optional {
			return pipeline.Stopf(pipeline.BadData, string(api.NoText), "%s", message)
		}
		say("%s", message)
	}
	return nil
}

func (l *ledger) fieldList() string { return words.Excerpt(strings.Join(l.fields, ", "), 1000) }

// match gives each item its latest output line. The last line of an id wins.
func (l *ledger) match(lines []outputLine) {
	orphanAt := map[xxh3.Uint128]int{}
	for _, line := range lines {
		if index, listed := l.byID[line.id]; listed {
			it := &l.items[index]
			l.untidy = l.untidy || it.output.Length > 0
			it.output, it.marked, it.expired = line.span, line.rev == cache.Key{}, line.expired
			it.done = line.rev == it.rev && !line.expired
		} else if at, repeated := orphanAt[line.id]; repeated {
			l.orphans[at], l.untidy = line, true
		} else {
			orphanAt[line.id] = len(l.orphans)
			l.orphans = append(l.orphans, line)
		}
	}
	l.byID = nil
}

// read returns an item's input line, which is good until the next call.
func (l *ledger) read(it *item) ([]byte, error) {
	line, err := l.source.Read(it.input)
	if err != nil || l.plan.revOf(line) != it.rev {
		return nil, pipeline.Stopf(pipeline.RetryLater, "input_changed", "the input file was changed during the run; run again")
	}
	return line, nil
}

// count fills in the summary's items, which are all done, failed or pending.
func (l *ledger) count(summary *pipeline.TransformSummary) {
	summary.Items, summary.Duplicates = len(l.items)+len(l.badLines), l.duplicates
	summary.Done, summary.Failed, summary.Permanent = 0, len(l.badLines), len(l.badLines)
	for i := range l.items {
		switch it := &l.items[i]; {
		case it.done:
			summary.Done++
		case it.failure != nil:
			summary.Failed++
			if it.failure.permanent {
				summary.Permanent++
			}
		}
	}
	summary.Pending = summary.Items - summary.Done - summary.Failed
}
