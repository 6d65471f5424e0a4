package collect

import (
	"slices"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"

	"thresh/collect/extract"
	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
)

type outcome string

const (
	fetched    outcome = "ok"
	failed     outcome = "failed"
	dead       outcome = "dead"
	skipped    outcome = "skipped"
	disallowed outcome = "disallowed"
)

// The reasons for a failed page that are not a fetch.Kind.
const (
	reasonStatus      = "http_error"
	reasonRefused     = "refused"
	reasonRateLimit   = "rate_limit"
	reasonChallenge   = "challenge"
	reasonMaintenance = "maintenance"
	reasonEmpty       = "empty"
	reasonGuest       = "guest"
	reasonUnreadable  = "unreadable"
	reasonRobots      = "robots"
)

// visit is what came of one URL: a line of the journal.
type visit struct {
	URL     string  `json:"url"`
	Type    string  `json:"type"`
	Sitemap bool    `json:"sitemap,omitzero"`
	Outcome outcome `json:"outcome"`
	// Final is the address after redirects, if that is another.
	Final string `json:"final,omitempty"`
	// A failed visit has the items of the last good one, which it protects.
	extract.Result `json:",inline"`
	Truncated      bool `json:"truncated,omitzero"`
	// Emptied marks a list that had something last time, and is now empty or dead.
	Emptied bool                 `json:"emptied,omitzero"`
	Failure *pipeline.FailedPage `json:"failure,omitempty"`

	// The rest decides whether a later crawl can reuse this visit.
	Rules    string     `json:"rules,omitempty"`
	Recipe   string     `json:"recipe,omitempty"`
	Hint     string     `json:"hint,omitempty"`
	Fetched  time.Time  `json:"fetched,omitzero"`
	ETag     string     `json:"etag,omitempty"`
	Modified string     `json:"modified,omitempty"`
	Stored   jsonl.Span `json:"stored,omitzero"`
	// Unchecked means that render: auto took it over HTTP without a browser's second opinion.
	Unchecked bool `json:"unchecked,omitzero"`
	// Carried means that it is kept from an earlier crawl, as this one did not get that far.
	Carried bool `json:"carried,omitzero"`
}

func (v *visit) address() string {
	if v.Final != "" {
		return v.Final
	}
	return v.URL
}

func (v *visit) fail(reason string, status int, message string) {
	v.Outcome = failed
	v.Failure = &pipeline.FailedPage{
		URL:     v.URL,
		Type:    v.Type,
		Reason:  reason,
		Status:  status,
		Message: words.Excerpt(message, 300),
	}
}

func (v *visit) failedFor(reasons ...string) bool {
	return v != nil && v.Failure != nil && slices.Contains(reasons, v.Failure.Reason)
}

// refusals are the reasons that mean that the site turned us away.
var refusals = []string{reasonRefused, reasonChallenge, reasonRateLimit}

// keysOf names each item and link of a result by its content.
func keysOf(result extract.Result) map[uint64]bool {
	keys := make(map[uint64]bool, len(result.Items)+len(result.Links))
	for _, item := range result.Items {
		keys[xxh3.Hash(item)] = true
	}
	for _, link := range result.Links {
		keys[xxh3.HashStringSeed(link.URL, xxh3.Hash(link.Card))] = true
	}
	return keys
}

// hintOf names what a link says of its page, or is "" if it says nothing.
func hintOf(link extract.Link) string {
	if link.Card == nil && link.Modified == "" {
		return ""
	}
	return strconv.FormatUint(xxh3.HashStringSeed(link.Modified, xxh3.Hash(link.Card)), 36)
}
