package collect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/progress"
)

// Options are the settings of one run that are not in the job file.
type Options struct {
	Folder   pipeline.Folder
	Reporter *progress.Reporter

	Fresh, RetryFailed, Accept, Offline bool
	// Limit is the most pages to visit; 0 is all.
	Limit int
}

// The folders within crawl/. A finished crawl takes the place of the last.
const (
	currentCrawl = "current"
	lastCrawl    = "last"
	// A crawl that reworks the last one is never resumed, and leaves an unfinished one alone.
	reworkedCrawl = "reworked"
)

func (o Options) crawlFolder(name string) string {
	return filepath.Join(o.Folder.Path(pipeline.CrawlDir), name)
}

// Run crawls and publishes. The summary is complete even if there is an error.
func (p *Plan) Run(ctx context.Context, options Options) (*pipeline.CollectSummary, error) {
	summary := &pipeline.CollectSummary{Record: pipeline.NewRecord(pipeline.Collect), Output: options.Folder.Path(pipeline.RawFile)}
	run, err := pipeline.Begin(options.Folder, summary)
	if err != nil {
		summary.Conclude(err)
		return summary, err
	}
	return summary, run.End(p.collect(ctx, options, summary, run))
}

// chooseCrawl returns what kind of crawl this is and the folder that it goes in, emptied unless it resumes.
func (p *Plan) chooseCrawl(options Options, summary *pipeline.CollectSummary) (mode crawlMode, folder string, err error) {
	folder = options.crawlFolder(currentCrawl)
	info, err := os.Stat(filepath.Join(folder, journalFile))
	unfinished := err == nil && info.Size() > 0
	recent := unfinished && time.Since(info.ModTime()) < p.config.ResumeWithin.Std()
	switch {
	case options.Offline:
		mode, folder = offline, options.crawlFolder(reworkedCrawl)
	case recent && !options.Fresh:
		summary.Resumed = true
		options.Reporter.Say("resuming the unfinished crawl; --fresh starts anew")
		return nightly, folder, nil
	case options.RetryFailed:
		mode, folder = retryFailed, options.crawlFolder(reworkedCrawl)
	case unfinished && !options.Fresh:
		options.Reporter.Say("the unfinished crawl is older than resume_within; starting anew")
	}
	summary.Rework = mode != nightly
	return mode, folder, os.RemoveAll(folder)
}

func (p *Plan) collect(ctx context.Context, options Options, summary *pipeline.CollectSummary, run *pipeline.Run) error {
	mode, folder, err := p.chooseCrawl(options, summary)
	if err != nil {
		return err
	}
	w := visitor{reader: reader{plan: p}, mode: mode, evidence: &evidence{folder: options.Folder}}
	if w.last, err = openJournal(options.crawlFolder(lastCrawl), false); err != nil {
		return err
	}
	defer w.last.close()
	if w.last == nil && mode != nightly {
		return pipeline.Errorf(pipeline.Usage, "--offline and --retry-failed work on the last finished crawl, and there is none yet; run collect without them")
	}
	if mode != offline {
		if w.site, err = p.openSite(ctx, options.Reporter.Say); err != nil {
			return err
		}
	}
	w.last.lendPages(folder)
	if w.tonight, err = openJournal(folder, true); err != nil {
		w.site.close()
		return err
	}
	defer w.tonight.close()

	c := newCrawl(w, options, summary)
	stopped := c.run(ctx, func() error {
		options.Reporter.Update(c.progress())
		return run.Publish()
	})
	w.site.close()
	c.progress()
	failures, err := c.listFailures()
	if stopped != nil || err != nil {
		return pipeline.GraverError(stopped, err)
	}
	return c.conclude(folder, failures)
}

// listFailures writes failed-pages.jsonl and names the first few.
func (c *crawl) listFailures() ([]pipeline.FailedPage, error) {
	const named = 10
	var failures []pipeline.FailedPage
	for failure := range maps.Values(c.failures) {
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
		return cmp.Or(unhealthy, pipeline.Errorf(pipeline.RetryLater, "%s failed, and nothing on or behind a failed page is marked gone; see %s",
			pipeline.Count(len(failures), "page"), c.options.Folder.Path(pipeline.FailedPagesFile)))
	}
	return unhealthy
}

// warn reports what was left out of the items, or could not be read into them.
func (c *crawl) warn(n *night) {
	say := c.options.Reporter.Say
	for _, fill := range n.fills.list {
		if fill.Misfits > 0 {
			say("field %s: %s did not fit its type and became null, such as %q; regex, map or locale may help", fill.Name, pipeline.Count(fill.Misfits, "value"), fill.Example)
		} else if fill.Filled == 0 {
			say("field %s is empty in every item; thresh try shows what a page gives", fill.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.lacking)) {
		say("left out %s without %s", pipeline.Count(n.lacking[name], "item"), name)
	}
	if n.conflicts > 0 {
		say("left out %s whose id an earlier one had, with other content; check that id is unique", pipeline.Count(n.conflicts, "item"))
	}
	if len(c.unanswered) > 0 {
		say("%s not in the last crawl, such as %s, could not be read offline", pipeline.Count(len(c.unanswered), "page"), c.unanswered[0].url)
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
	return os.Rename(folder, c.options.crawlFolder(lastCrawl))
}
