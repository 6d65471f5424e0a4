package api

import (
	"bytes"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"thresh/pipeline/jsonl"
)

// Reply is what a server said, as it is stored: a fact, before any judgement.
type Reply struct {
	Status int
	// Body is compact JSON unless IsText. It is UTF-8, and its secrets are masked.
	Body   []byte
	IsText bool
}

// longestText is how much is kept of a body that is not JSON. Only rules and messages read one.
const longestText = 64 << 10

// NewReply makes a reply of a response, and counts the places that it masked.
func (e *Endpoint) NewReply(status int, body []byte) (reply Reply, masked int) {
	body = bytes.TrimPrefix(body, []byte(jsonl.BOM))
	// Compacting first undoes any escapes that a secret could hide behind.
	if compact, err := jsonl.AppendCompact(make([]byte, 0, len(body)), body); err == nil && utf8.Valid(body) {
		body, masked = e.masker.Answer(compact)
		if masked == 0 || jsonl.Valid(body) {
			return Reply{Status: status, Body: body}, masked
		}
	}
	body, masked = e.masker.Data(bytes.TrimSpace(body))
	body = bytes.ToValidUTF8(body[:min(len(body), longestText)], []byte("\ufffd"))
	return Reply{Status: status, Body: body, IsText: true}, masked
}

// Paid reports whether the status says that the API did what was asked.
func (r Reply) Paid() bool { return r.Status/100 == 2 }

// subject is a reply, or one result in the reply to a batch, as rules see it.
type subject struct {
	status int
	text   string
	// value does not exist if the text is not JSON.
	value gjson.Result
}

func (r Reply) subject() subject {
	if r.IsText {
		return subject{status: r.Status, text: string(r.Body)}
	}
	return subjectOf(r.Status, jsonl.View(r.Body))
}

func subjectOf(status int, value gjson.Result) subject { return subject{status, value.Raw, value} }

func (s subject) paid() bool { return s.status/100 == 2 }
