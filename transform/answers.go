package transform

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"thresh/cache"
	"thresh/pipeline/jsonl"
	"thresh/transform/api"
)

// The kinds of cache entry. Their numbers are stored.
const (
	// kindAnswer is an input's whole answer, and kindNoResult a true "no match".
	kindAnswer   cache.Kind = 1
	kindNoResult cache.Kind = 2
	// kindUnfit is a paid answer that lacked the result. It counts only once a result path fits it.
	kindUnfit cache.Kind = 3
	// kindUnsplit is a share of a kindBatch, a paid reply whose list of results could not be found.
	kindUnsplit cache.Kind = 4
	kindBatch   cache.Kind = 5
	// kindResult is a result copied back from the output, under its fingerprint, after the cache was lost.
	kindResult cache.Kind = 6
	// kindElement is an input's answer within a batch: the path of the list of results, a newline, and its element.
	kindElement cache.Kind = 7
)

// share is the value of a kindUnsplit entry.
type share struct {
	Batch    string `json:"batch"`
	Position int    `json:"position"`
	Count    int    `json:"count"`
}

// entries returns what is worth keeping of a reply. A failure is never kept as an answer.
func (s *step) entries(questions []*question, reply api.Reply, now time.Time) (entries []cache.Entry) {
	add := func(key cache.Key, kind cache.Kind, value []byte) {
		entry := cache.Entry{Key: key, Kind: kind, Stored: now, Value: value}
		if s.TTL > 0 {
			entry.Expires = now.Add(s.TTL.Std())
		}
		entries = append(entries, entry)
	}
	if reply.Failure != nil && reply.Failure.Unfit {
		batch := api.Digest(reply.Body)
		add(batch, kindBatch, reply.Body)
		for position, q := range questions {
			add(q.key, kindUnsplit, jsonl.Marshal(share{batch.String(), position, len(questions)}))
		}
	}
	for position, answer := range reply.Answers {
		switch key := questions[position].key; {
		case answer.NoResult:
			add(key, kindNoResult, nil)
		case answer.Failure == nil && s.Batch != nil:
			add(key, kindElement, slices.Concat([]byte(s.Batch.Results+"\n"), answer.Value))
		case answer.Failure == nil:
			add(key, kindAnswer, answer.Value)
		case answer.Failure.Unfit:
			add(key, kindUnfit, answer.Value)
		}
	}
	return entries
}

// known is what the cache has for a question.
type known struct {
	result   string // as JSON; empty if the question must be asked
	answered time.Time
	// failure is set if the question has a good answer that the step's paths do not fit.
	failure *api.Failure
	// batch is the key of the kindBatch entry that it was read from, if any.
	batch cache.Key
}

// answers looks questions up in the cache.
type answers struct {
	store *cache.Store
	now   time.Time

	// The items of a batch come together, so its reply is split once.
	splitKey  cache.Key
	splitStep *step
	split     []api.Answer
}

func (a *answers) lookup(s *step, key cache.Key) (known, error) {
	entry, found, err := a.store.Get(key)
	if err != nil || !found || s.expired(entry.Stored, a.now) {
		return known{}, err
	}
	k := known{answered: entry.Stored}
	switch entry.Kind {
	case kindNoResult:
		k.result = "null"
	case kindResult:
		k.result = string(entry.Value)
	case kindAnswer:
		if s.Batch == nil {
			k.result, k.failure = s.endpoint.Extract(entry.Value)
		} else if reply := s.endpoint.Read(http.StatusOK, entry.Value, 1); reply.Failure == nil {
			k.result = resultOf(s, reply.Answers[0]) // it was asked alone, before the step had a batch
		}
	case kindElement:
		if list, element, _ := bytes.Cut(entry.Value, []byte{'\n'}); s.Batch != nil && string(list) == string(s.Batch.Results) {
			k.result, k.failure = s.endpoint.Extract(element)
		}
	case kindUnfit:
		k.result = resultOf(s, s.endpoint.Reread(entry.Value))
	case kindUnsplit:
		var own share
		if json.Unmarshal(entry.Value, &own) != nil {
			break
		}
		k.batch, _ = cache.ParseKey(own.Batch)
		if err := a.splitBatch(s, k.batch, own.Count); err != nil || own.Position >= len(a.split) {
			return k, err
		}
		k.result = resultOf(s, a.split[own.Position])
	}
	return k, nil
}

func resultOf(s *step, answer api.Answer) (result string) {
	if answer.NoResult {
		return "null"
	}
	if answer.Failure == nil {
		result, _ = s.endpoint.Extract(answer.Value)
	}
	return result
}

func (a *answers) splitBatch(s *step, key cache.Key, count int) error {
	if a.splitKey == key && a.splitStep == s {
		return nil
	}
	batch, _, err := a.store.Get(key)
	a.splitKey, a.splitStep, a.split = key, s, s.endpoint.Read(http.StatusOK, batch.Value, count).Answers
	return err
}

// restore copies the output's results into a cache that has been lost or
// damaged, so that duplicates of them, and the loss of the output too, cost nothing.
func (a *answers) restore(plan *Plan, outputPath string) error {
	loader := a.store.NewLoader()
	var failed error
	err := jsonl.EachLine(outputPath, func(line jsonl.Line) bool {
		if !jsonl.Valid(line.Bytes) {
			return true
		}
		object := jsonl.View(line.Bytes)
		notes := object.Get(notesPath)
		for _, s := range plan.steps {
			origin, result := stampIn(notes, s), object.Get(gjson.Escape(s.Name))
			if origin.fingerprint == (cache.Key{}) || !result.Exists() || s.expired(origin.answered, a.now) {
				continue
			}
			entry := cache.Entry{Key: origin.fingerprint, Kind: kindResult, Stored: a.now, Value: []byte(result.Raw)}
			if s.TTL > 0 {
				entry.Stored, entry.Expires = origin.answered, origin.answered.Add(s.TTL.Std())
			}
			if failed = loader.Add(entry); failed != nil {
				return false
			}
		}
		return true
	})
	if err != nil || failed != nil {
		return cmp.Or(err, failed)
	}
	return loader.Flush()
}
