package transform

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"thresh/pipeline"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/words"
	"thresh/transform/api"
)

// Run does what is not done. The summary is complete even if there is an error.
func (p *Plan) Run(ctx context.Context, options Options) (*pipeline.TransformSummary, error) {
	summary := p.newSummary(options)
	var run *pipeline.Run
	err := p.checkPaths(options)
	if err == nil {
		run, err = pipeline.Begin(options.Folder, summary)
	}
	if err != nil {
		summary.Conclude(err)
		return summary, err
	}
	store, err := OpenCache(options.Folder, false, options.Reporter)
	if err != nil {
		return summary, run.End(err)
	}
	s, err := p.openSession(options, store, summary)
	if err == nil {
		err = s.transform(ctx, options, summary, run)
	}
	s.close()
	return summary, run.End(pipeline.GraverError(err, store.Close()))
}

func (s *session) transform(ctx context.Context, options Options, summary *pipeline.TransformSummary, run *pipeline.Run) (err error) {
	e := newEngine(s.walker, summary, options.Limit)
	if err := os.MkdirAll(filepath.Dir(summary.Output), 0o777); err != nil {
		return err
	}
	if e.lines, err = s.openOutput(summary.Output); err != nil {
		return err
	}
	defer e.lines.Close()
	e.output = e.lines
	if e.failures, err = jsonl.OpenAppender(options.Folder.Path(pipeline.FailuresFile)); err != nil {
		return err
	}
	defer e.failures.Close()
	if e.chunks, err = openChunkLog(s.plan, options.Folder.Path(pipeline.ChunksFile), s.now); err != nil {
		return err
	}
	defer e.chunks.close()

	e.run(ctx, func() error {
		options.Reporter.Update(e.progress())
		return run.Publish()
	})
	e.conclude()
	if e.check(e.lines.Flush()); e.fault == nil {
		e.check(e.save(options))
	}
	return pipeline.GraverError(e.outcome, e.judge(options.Folder))
}

// conclude settles what can be known only at the end of a run.
func (e *engine) conclude() {
	for _, l := range e.lanes {
		if l.answered || l.known && !l.outage {
			e.verdicts.strike(l.step)
		}
	}
	// An item that this run did not get to is still failing as it was.
	for i := range e.items {
		if it := &e.items[i]; !it.done && it.failure == nil {
			it.failure = e.verdicts.byRev[it.rev]
		}
	}
	e.count(e.summary)
	addUp(e.summary)
}

// save leaves the output and the failures as the contract has them between runs.
func (e *engine) save(options Options) error {
	if cmp.Or(options.Output, e.plan.config.Output) == "-" {
		if err := e.printLines(options.Stdout, e.lines); err != nil {
			return err
		}
	}
	if options.Prune {
		if err := e.prune(options.Reporter.Say); err != nil {
			return err
		}
	}
	if err := e.tidyOutput(e.summary.Output, e.lines, options.Reporter.Say); err != nil {
		return err
	}
	if err := e.failures.Close(); err != nil {
		return err
	}
	return e.writeFailures(options.Folder.Path(pipeline.FailuresFile))
}

func (e *engine) prune(say func(string, ...any)) error {
	for _, bad := range e.badLines {
		if bad.ID == nil && len(e.orphans) > 0 {
			say("not pruning: line %d of the input cannot be read, and may be one of the items that seem to have left", bad.Line)
			return nil
		}
	}
	for _, orphan := range e.orphans {
		line, err := e.lines.Read(orphan.span)
		if err == nil {
			err = e.chunks.record(jsonl.View(line), nil)
		}
		if err != nil {
			return err
		}
	}
	e.summary.Pruned, e.untidy, e.orphans = len(e.orphans), e.untidy || len(e.orphans) > 0, nil
	return nil
}

// judge returns what the state of the items calls for, whether or not the run was stopped.
func (e *engine) judge(folder pipeline.Folder) error {
	failures := folder.Path(pipeline.FailuresFile)
	if len(e.badLines) > 0 {
		hint := ""
		if len(e.items) == 0 {
			hint = "; if it is a table, add --format csv"
		}
		return pipeline.Errorf(pipeline.BadData, "%s of the input cannot be used, the first being %s; see %s%s",
			words.Count(len(e.badLines), "line"), e.badLines[0].Message, failures, hint)
	}
	var example *verdict
	for i := range e.items {
		switch failure := e.items[i].failure; {
		case failure == nil:
		case failure.reason == api.BadInput:
			return pipeline.Errorf(pipeline.BadData, "line %d: %s; see %s", e.items[i].line, failure.message, failures)
		case example == nil && !failure.permanent:
			example = failure
		}
	}
	for _, l := range e.lanes {
		if e.noText[l.step] != nil && !l.hadText && e.summary.Pending == 0 && example == nil {
			return pipeline.Errorf(pipeline.BadData, "step %s: no item has any text in %s; the first item's fields are: %s", l.step.Name, l.step.Input, e.fieldList())
		}
	}
	if example != nil {
		return pipeline.Errorf(pipeline.RetryLater, "%s failed and will be tried again by the next run; step %s: %s",
			words.Count(e.summary.Failed-e.summary.Permanent, "item"), example.step, example.message)
	}
	return nil
}
