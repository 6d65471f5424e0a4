package collect

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/safefile"
	"thresh/pipeline/words"
)

// listFailures writes failed-pages.jsonl and names the first few.
func (c *crawl) listFailures() ([]pipeline.FailedPage, error) {
	const named = 10
	var failures []pipeline.FailedPage
	for _, failure := range c.failures {
		failures = append(failures, *failure)
	}
	slices.SortFunc(failures, func(a, b pipeline.FailedPage) int { return strings.Compare(a.URL, b.URL) })
	for _, failure := range failures[:min(len(failures), named)] {
		c.options.Reporter.Say("failed: %s: %s", failure.URL, failure.Message)
	}
	c.worker.evidence.sweep(failures)
	return failures, jsonl.ReplaceRecords(c.options.Folder.Path(pipeline.FailedPagesFile), failures)
}

// conclude judges a crawl that has reached its end, and publishes it if it is sound.
func (c *crawl) conclude(folder string, failures []pipeline.FailedPage) error {
	spoolPath := filepath.Join(folder, "items.tmp")
	_ = os.Remove(spoolPath)
	spool, err := jsonl.OpenAppender(spoolPath)
	if err != nil {
		return err
	}
	defer spool.Close()
	c.summary.Skipped = len(c.skipped)
	n, err := c.gather(spool)
	if err != nil {
		return err
	}
	c.warn(n)
	// A crawl that never got going is not finished: the last one stays the one to work from.
	if err := c.unreachable(n, failures); err != nil {
		return err
	}
	var unhealthy error
	if !c.options.Accept {
		before, err := readBaseline(c.summary.Output, n)
		if err != nil {
			return err
		}
		unhealthy = c.checkHealth(n, before)
	}
	if unhealthy == nil {
		if err := c.publish(n, folder); err != nil {
			return err
		}
	}
	if n.partial != noDoubt || unhealthy != nil {
		if err := c.carryUnreached(); err != nil {
			return err
		}
	}
	if err := errors.Join(spool.Close(), os.Remove(spoolPath), c.retire(folder)); err != nil {
		return err
	}
	if len(failures) > 0 {
		incomplete := pipeline.Errorf(pipeline.RetryLater,
			"%s failed, and nothing on or behind a failed page is marked gone; see %s",
			words.Count(len(failures), "page"), c.options.Folder.Path(pipeline.FailedPagesFile))
		return cmp.Or(unhealthy, incomplete)
	}
	return unhealthy
}

// warn reports what was left out of the items, or could not be read into them.
func (c *crawl) warn(n *night) {
	say := c.options.Reporter.Say
	for _, fill := range n.fills.list {
		if fill.Misfits > 0 {
			say("field %s: %s did not fit its type and became null, such as %q; regex, map or locale may help",
				fill.Name, words.Count(fill.Misfits, "value"), fill.Example)
		} else if fill.Filled == 0 {
			say("field %s is empty in every item; thresh try shows what a page gives", fill.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.lacking)) {
		say("left out %s without %s", words.Count(n.lacking[name], "item"), name)
	}
	if n.conflicts > 0 {
		say("left out %s whose id an earlier one had, with other content; check that id is unique",
			words.Count(n.conflicts, "item"))
	}
	if len(c.unanswered) > 0 {
		say("%s not in the last crawl, such as %s, could not be read offline",
			words.Count(len(c.unanswered), "page"), c.unanswered[0].url)
	}
	if c.cut {
		say("the page limit cut the crawl short, so nothing beyond it is marked gone")
	}
}

// carryUnreached keeps the last crawl's pages that this one did not get to, for --offline and for their validators.
func (c *crawl) carryUnreached() (err error) {
	tonight, last := c.worker.tonight, c.worker.last
	if last == nil {
		return nil
	}
	// Without this limit, a site with a page that always fails would grow the store for ever.
	const longestCarried = 30 * 24 * time.Hour
	for address := range last.index {
		if t := c.tasks[address]; t != nil && t.line.Length > 0 {
			continue
		}
		if v := last.recall(address); v != nil && time.Since(v.Fetched) < longestCarried {
			v.Carried = true
			if v.Stored, err = tonight.pages.adopt(last.pages, v.Stored); err == nil {
				_, err = tonight.append(v)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// retire makes the finished crawl the last one.
func (c *crawl) retire(folder string) error {
	if err := c.worker.tonight.lines.Close(); err != nil {
		return err
	}
	c.worker.tonight.close()
	c.worker.last.close()
	if err := os.RemoveAll(c.options.crawlFolder(lastCrawl)); err != nil {
		return err
	}
	return safefile.Rename(folder, c.options.crawlFolder(lastCrawl))
}
