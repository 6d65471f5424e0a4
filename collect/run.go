package collect

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"thresh/pipeline"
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
	summary := &pipeline.CollectSummary{
		Record: pipeline.NewRecord(pipeline.Collect),
		Output: options.Folder.Path(pipeline.RawFile),
	}
	run, err := pipeline.Begin(options.Folder, summary)
	if err != nil {
		summary.Conclude(err)
		return summary, err
	}
	return summary, run.End(p.collect(ctx, options, summary, run))
}

// chooseCrawl returns what kind of crawl this is and the folder that it goes in, emptied unless it resumes.
func (p *Plan) chooseCrawl(
	options Options, summary *pipeline.CollectSummary,
) (mode crawlMode, folder string, err error) {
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

func (p *Plan) collect(
	ctx context.Context, options Options, summary *pipeline.CollectSummary, run *pipeline.Run,
) error {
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
		return pipeline.Errorf(pipeline.Usage, "--offline and --retry-failed work on the last finished crawl, "+
			"and there is none yet; run collect without them")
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
	summary.Masked = int(p.masked.Load())
	failures, err := c.listFailures()
	if stopped != nil || err != nil {
		return pipeline.GraverError(stopped, err)
	}
	return c.conclude(folder, failures)
}
