package collect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"thresh/collect/fetch"
	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
)

// baseline is the last good night, as raw.jsonl has it.
type baseline struct {
	items int
	// unseen counts its items that tonight had no chance to see.
	unseen int
	fills  fills
}

func isGone(item gjson.Result) bool { return item.Get("_meta.gone").Type != gjson.Null }

func readBaseline(path string, n *night) (b baseline, err error) {
	err = jsonl.EachLine(path, func(line jsonl.Line) bool {
		item := jsonl.View(line.Bytes)
		if !jsonl.Valid(line.Bytes) || isGone(item) {
			return true
		}
		b.items++
		b.fills.count(item)
		id := jsonl.HashID(item.Get("id"))
		if _, seen := n.byID[id]; !seen && n.doubtAbout(id, item.Get("url").Str) == unseen {
			b.unseen++
		}
		return true
	})
	return b, err
}

// unreachable returns the reason for a crawl without items, if that is the site's being down or closed to us.
func (c *crawl) unreachable(n *night, failures []pipeline.FailedPage) error {
	if len(n.items) > 0 || len(failures) == 0 {
		return nil
	}
	for i, failure := range failures {
		if slices.Contains(refusals, failure.Reason) {
			return blockedBy(failure.URL, &failures[i], "it refused us, and there are no items")
		}
	}
	passing := []string{
		reasonRobots, reasonMaintenance,
		string(fetch.Network), string(fetch.Timeout), string(fetch.BrowserLost), string(fetch.Crashed),
	}
	lasting := func(f pipeline.FailedPage) bool {
		return f.Status < 500 && !slices.Contains(passing, f.Reason)
	}
	if slices.ContainsFunc(failures, lasting) {
		return nil
	}
	return pipeline.Stopf(pipeline.RetryLater, "site_down",
		"the site gave no items: %s: %s. raw.jsonl is untouched", failures[0].URL, failures[0].Message)
}

// checkHealth refuses a night that looks like a broken job or a broken site.
func (c *crawl) checkHealth(n *night, before baseline) error {
	const half = 0.5
	health := c.plan.config.Health
	var problems []string
	switch count := len(n.items) + before.unseen; {
	case len(n.items) == 0:
		problems = append(problems, fmt.Sprintf("no items from %s, against %s on the last good night%s",
			words.Count(c.summary.Pages, "page"), words.Number(before.items), c.clues(n)))
	case float64(count) < float64(before.items)**cmp.Or(health.Items, new(half)):
		problems = append(problems, fmt.Sprintf("%s against %s on the last good night%s",
			words.Count(count, "item"), words.Number(before.items), c.clues(n)))
	}
	for _, now := range n.fills.list {
		at := before.fills.find(now.Name)
		if at < 0 || now.Of == 0 {
			continue
		}
		// A rare field may well be absent from a few items by chance.
		const fewestExpected = 3
		was := before.fills.list[at]
		fell := now.Rate() < was.Rate()**cmp.Or(health.Fill, new(half))
		expected := was.Rate() > half || was.Rate()*float64(now.Of) >= fewestExpected
		if fell && expected {
			problems = append(problems, fmt.Sprintf(
				"the field %s is filled in %s of %s items (%.0f%%), against %s of %s (%.0f%%) on the last good night",
				now.Name,
				words.Number(now.Filled), words.Number(now.Of), 100*now.Rate(),
				words.Number(was.Filled), words.Number(was.Of), 100*was.Rate()))
		}
	}
	if problems == nil {
		return nil
	}
	return pipeline.Stopf(pipeline.BadData, "health",
		"health check failed: %s. raw.jsonl is untouched", strings.Join(problems, "; "))
}

// clues says where missing items may have gone.
func (c *crawl) clues(n *night) string {
	var clues []string
	note := func(count int, noun, what string) {
		if count > 0 {
			clues = append(clues, words.Count(count, noun)+" "+what)
		}
	}
	var names []string
	for _, kind := range c.plan.types {
		names = append(names, kind.Fields.Names()...)
	}
	note(c.summary.EmptyPages, "page", "with every field empty: "+strings.Join(names, ", "))
	for _, name := range slices.Sorted(maps.Keys(n.lacking)) {
		note(n.lacking[name], "item", "without "+name)
	}
	note(c.summary.FailedPages, "page", "failed")
	note(c.summary.DeadLinks, "link", "dead")
	note(c.summary.Disallowed, "page", "disallowed by robots.txt")
	note(c.summary.Skipped, "link", "to files or other hosts")
	note(len(c.unanswered), "page", "not stored")
	if c.cut {
		clues = append(clues, "the page limit was reached")
	}
	if clues == nil {
		return ""
	}
	return " (" + strings.Join(clues, "; ") + ")"
}
