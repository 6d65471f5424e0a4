package collect

import (
	"thresh/collect/frontier"
	"thresh/pipeline"
	"thresh/pipeline/words"
)

// mostListedGaps keeps a summary small when a whole site has failed.
const mostListedGaps = 100

// listGaps puts the gaps in a summary, with one entry for all the pages that a limit kept out.
func listGaps(gaps []*frontier.Gap, summary *pipeline.CollectSummary) {
	ofLimit := map[string]int{}
	for _, gap := range gaps {
		entry := pipeline.Gap{URL: gap.Task.URL, Cause: gap.Cause, Message: gap.Message}
		at, listed := ofLimit[gap.Cause]
		switch isKeptOut := !gap.Task.Visited(); {
		case isKeptOut && listed:
			summary.Gaps[at].Pages++
		case isKeptOut:
			entry.Pages = 1
			ofLimit[gap.Cause] = len(summary.Gaps)
			summary.Gaps = append(summary.Gaps, entry)
		case len(summary.Gaps) < mostListedGaps:
			summary.Gaps = append(summary.Gaps, entry)
		default:
			summary.MoreGaps++
		}
	}
	summary.Partial = len(gaps) > 0
}

// gapError returns how a crawl with these gaps ends. Only the user's own limits leave it a success.
func gapError(gaps []*frontier.Gap) error {
	unread := 0
	for _, gap := range gaps {
		if gap.Kind == frontier.DefaultLimit {
			return pipeline.Errorf(pipeline.BadData,
				"a default limit cut the crawl short at %s: %s", gap.Task.URL, gap.Message)
		}
		if gap.Kind != frontier.OwnLimit {
			unread++
		}
	}
	if unread == 0 {
		return nil
	}
	return pipeline.Errorf(pipeline.RetryLater,
		"%s not read to the end; an item behind a gap is gone only if its own page is", words.Count(unread, "list"))
}
