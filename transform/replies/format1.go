package replies

import (
	"bytes"
	"encoding/json"
	"net/http"

	"thresh/cache"
	"thresh/pipeline/jsonl"
	"thresh/transform/api"
	"thresh/transform/step"
)

// The kinds of entry that only cache format 1 wrote. None has its reply's status.
const (
	// kindAnswer is the body of an accepted reply, and kindNoResult a true "no match".
	kindAnswer   cache.Kind = 1
	kindNoResult cache.Kind = 2
	// kindUnfit is a body, or an element of a batch, that lacked the result.
	kindUnfit cache.Kind = 3
	// kindUnsplit is a share of a reply whose list of results could not be found. Kind 5 is that reply.
	kindUnsplit cache.Kind = 4
	// kindListed is an accepted element of a batch: the path of its list, a newline and the element.
	kindListed cache.Kind = 7
)

// share is the value of a kindUnsplit entry.
type share struct {
	Batch    string `json:"batch"`
	Position int    `json:"position"`
	Count    int    `json:"count"`
}

func (r *Reader) judgeFormat1(s *step.Step, part step.Part, entry cache.Entry) (stored Stored, err error) {
	batch := s.Config.Batch
	asElement := func(value []byte) Stored {
		return storedOf(s.Endpoint.Parser.ParseElement(http.StatusOK, jsonl.View(value)))
	}
	switch entry.Kind {
	case kindNoResult:
		stored.Result = "null"
	case kindAnswer:
		stored = judgeWithoutStatus(s, part, entry.Value)
		stored.Final = true
	case kindUnfit:
		stored = judgeWithoutStatus(s, part, entry.Value)
		if batch != nil {
			stored = asElement(entry.Value)
		}
	case kindListed:
		list, element, _ := bytes.Cut(entry.Value, []byte{'\n'})
		if batch != nil && string(list) == string(batch.Results) {
			stored = asElement(element)
			stored.Final = true
		}
	case kindUnsplit:
		return r.judgeShare(s, entry.Value)
	}
	return stored, nil
}

// judgeWithoutStatus takes a body for that of a 200 or else of a status that a rule excuses, as it may have been.
func judgeWithoutStatus(s *step.Step, part step.Part, body []byte) Stored {
	stored := judgeAlone(s, part, api.Reply{Status: http.StatusOK, Body: body})
	if stored.Failure == nil || stored.Failure.ByRule {
		return stored
	}
	for _, status := range s.Endpoint.Parser.Excuses() {
		if excused := judgeAlone(s, part, api.Reply{Status: status, Body: body}); excused.Result != "" {
			return excused
		}
	}
	return stored
}

func (r *Reader) judgeShare(s *step.Step, value []byte) (Stored, error) {
	var own share
	if json.Unmarshal(value, &own) != nil {
		return Stored{}, nil
	}
	places, err := r.placesIn(s, cache.ParseKey(own.Batch), func(key cache.Key) (wholeBatch, error) {
		entry, err := r.get(key)
		if !entry.Exists() {
			return wholeBatch{}, err
		}
		reply := api.Reply{Status: http.StatusOK, Body: entry.Value}
		return wholeBatch{reply: reply, asked: api.Asked{Count: own.Count}}, nil
	})
	if err != nil || own.Position >= len(places) {
		return Stored{}, err
	}
	return places[own.Position].stored, nil
}
