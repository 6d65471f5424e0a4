package transform

import (
	"bytes"
	"encoding/hex"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"thresh/cache"
	"thresh/pipeline/jsonl"
)

// An output line is its own record of being done. It ends in
//
//	"_meta": {..., "transform": {"rev": R, "steps": {NAME: F}, "answered": {NAME: TIME}, "id": ID}}
//
// R is the version of the item that the line is for, and F the fingerprint of a
// step's question and reading. Only steps with a ttl are in answered, and only
// an item without an id of its own has one here.
const (
	metaMember = "_meta"
	notesPath  = metaMember + ".transform"
)

// notesOf returns the notes of a line of valid JSON. Looking from its end saves reading through the item.
func notesOf(line []byte) gjson.Result {
	const name = `"transform":`
	if at := bytes.LastIndex(line, []byte(name+`{"rev":"`)); at >= 0 && !bytes.Contains(line[at:], []byte(`"`+metaMember+`"`)) {
		return jsonl.View(line[at+len(name):])
	}
	return jsonl.View(line).Get(notesPath)
}

// stamp is the origin of one step's result.
type stamp struct {
	fingerprint cache.Key
	answered    time.Time
}

// stampIn returns what a line's notes say of a step; a zero fingerprint if nothing.
func stampIn(notes gjson.Result, s *step) stamp {
	name := gjson.Escape(s.Name)
	fingerprint, _ := cache.ParseKey(notes.Get("steps." + name).Str)
	return stamp{fingerprint, notes.Get("answered." + name).Time()}
}

// draft is an item with the results that it has gathered so far.
type draft struct {
	object []byte
	stamps []stamp
	line   []byte
}

func (d *draft) reset(input []byte) {
	d.object = append(append(d.object[:0], bytes.TrimSpace(input[:len(input)-1])...), '}')
	d.stamps = d.stamps[:0]
}

func (d *draft) add(s *step, result []byte, origin stamp) {
	d.object = append(append(jsonl.AppendName(d.object[:len(d.object)-1], s.Name), result...), '}')
	d.stamps = append(d.stamps, origin)
}

// finish returns the output line, which is good until the next call.
func (d *draft) finish(plan *Plan, input []byte, rev cache.Key) []byte {
	line := append(d.line[:0], d.object[:len(d.object)-1]...)
	var meta gjson.Result
	if bytes.Contains(input, []byte(`"`+metaMember+`"`)) {
		meta = jsonl.View(input).Get(metaMember)
		line = jsonl.AppendMembers(append(line[:0], '{'), jsonl.View(d.object), func(name string) bool { return name == metaMember })
	}
	line = append(jsonl.AppendName(line, metaMember), '{')
	if meta.IsObject() {
		line = jsonl.AppendMembers(line, meta, func(name string) bool { return name == "transform" })
	} else if meta.Type != gjson.Null {
		line = append(jsonl.AppendName(line, "input"), meta.Raw...)
	}
	line = hex.AppendEncode(append(jsonl.AppendName(line, "transform"), `{"rev":"`...), rev[:])
	line = append(append(line, `",`...), `"steps":{`...)
	var answered []byte
	for i, origin := range d.stamps {
		if s := plan.steps[i]; origin.fingerprint != (cache.Key{}) {
			line = append(hex.AppendEncode(append(jsonl.AppendName(line, s.Name), '"'), origin.fingerprint[:]), '"')
			if s.TTL > 0 {
				if answered == nil {
					answered = []byte(`,"answered":{`)
				}
				answered = jsonl.AppendString(jsonl.AppendName(answered, s.Name), origin.answered.Format(time.RFC3339Nano))
			}
		}
	}
	line = append(line, '}')
	if answered != nil {
		line = append(append(line, answered...), '}')
	}
	if id, own := plan.idOf(input); !own {
		line = append(jsonl.AppendName(line, "id"), id.Raw...)
	}
	d.line = append(line, "}}}"...)
	return d.line
}

// expiredSteps returns the steps whose results in a line are past their ttl.
func (p *Plan) expiredSteps(notes gjson.Result, now time.Time) (names []string) {
	for _, s := range p.steps {
		if s.TTL == 0 {
			continue
		}
		if origin := stampIn(notes, s); origin.fingerprint != (cache.Key{}) && s.expired(origin.answered, now) {
			names = append(names, s.Name)
		}
	}
	return names
}

// markStale returns a line that says it is out of date, with null for its expired results.
// It loses its rev, so that it is rebuilt even if the item changes back.
func (p *Plan) markStale(line []byte, now time.Time) []byte {
	object := jsonl.View(line)
	meta, notes := object.Get(metaMember), object.Get(notesPath)
	expired := p.expiredSteps(notes, now)
	isExpired := func(name string) bool { return slices.Contains(expired, name) }
	marked := jsonl.AppendMembers([]byte{'{'}, object, func(name string) bool { return name == metaMember || isExpired(name) })
	for _, name := range expired {
		marked = append(jsonl.AppendName(marked, name), "null"...)
	}
	marked = append(jsonl.AppendName(marked, metaMember), '{')
	if meta.IsObject() {
		marked = jsonl.AppendMembers(marked, meta, func(name string) bool { return name == "stale" || name == "transform" })
	}
	marked = append(jsonl.AppendName(marked, "stale"), `true,"transform":{"steps":{`...)
	marked = append(jsonl.AppendMembers(marked, notes.Get("steps"), isExpired), '}')
	marked = jsonl.AppendMembers(marked, notes, func(name string) bool { return name == "rev" || name == "steps" })
	return append(marked, "}}}"...)
}
