package transform

import (
	"cmp"
	"os"
	"slices"

	"thresh/pipeline"
	"thresh/pipeline/words"
	"thresh/transform/api"
	"thresh/transform/failures"
	"thresh/transform/output"
)

// conclude decides what can be known only at the end, and leaves the files as they are between runs.
func (r *runner) conclude(absence absence) {
	s := r.session
	r.scheduler.Conclude()
	r.handleEvents()
	r.check(r.blameStoredReplies())
	if r.fault == nil {
		r.check(r.settleAll())
	}
	// An input that has changed leaves the output sound, but says nothing of who has left.
	switch {
	case r.fault == nil:
		r.check(r.save(absence))
	case pipeline.ReasonOf(r.fault) == inputChanged:
		r.note(r.saveWithoutInput())
	}
	s.index.count(s.summary)
	addUp(s.summary)
}

func (r *runner) blameStoredReplies() error {
	s := r.session
	for i := range s.resolver.steps {
		for _, key := range s.resolver.steps[i].blamed(r.hadResults || r.finished > 0) {
			if err := s.failures.Blame(key); err != nil {
				return err
			}
		}
	}
	return nil
}

// settleAll brings up to date each item that is not done, if it has a line or was failing.
func (r *runner) settleAll() error {
	x := &r.session.index
	for i := range x.items {
		it := &x.items[i]
		_, failedBefore := x.failedBefore[int32(i)]
		if !it.done && (it.line.Exists() || failedBefore && it.failure == nil) {
			if err := r.settle(it); err != nil {
				return err
			}
		}
	}
	return r.session.resolver.replies.Flush()
}

func (r *runner) save(absence absence) error {
	s := r.session
	if cmp.Or(s.options.Output, s.plan.config.Output) == "-" {
		if err := s.output.Print(s.options.Stdout, spansOf(s.index.doneLines)); err != nil {
			return err
		}
	}
	refusal, err := s.retireAbsent(absence)
	if err != nil {
		return err
	}
	r.note(refusal)
	if err := s.correctAbsent(); err != nil {
		return err
	}
	if err := s.tidyOutput(); err != nil {
		return err
	}
	return s.failures.Save(s.index.listFailures)
}

func (r *runner) saveWithoutInput() error {
	s := r.session
	for i := range s.index.items {
		if it := &s.index.items[i]; !it.done && it.line.Exists() {
			if err := s.amend(&it.line, output.Amendment{Stale: true}); err != nil {
				return err
			}
		}
	}
	return s.tidyOutput()
}

func (s *session) tidyOutput() error {
	path := s.summary.Output
	setAside, err := s.output.Tidy(spansOf(s.index.lines))
	if err != nil {
		return err
	}
	if setAside > 0 {
		s.say("moved %s of the output that could not be read to %s",
			words.Count(setAside, "line"), output.DamagedPath(path))
	}
	s.summary.Gone = s.index.countLines(func(line output.State) bool { return line.Gone })
	s.summary.Stale = s.index.countLines(func(line output.State) bool { return line.Stale && !line.Gone })
	info, err := os.Stat(path)
	if err == nil {
		s.summary.OutputBytes = info.Size()
	}
	return err
}

func (x *index) doneLines(yield func(*output.State) bool) {
	for i := range x.items {
		if it := &x.items[i]; it.done && !yield(&it.line) {
			return
		}
	}
}

func (x *index) listFailures(add func(pipeline.Failure)) error {
	for i := range x.items {
		it := &x.items[i]
		if it.failure == nil || it.done {
			continue
		}
		text, err := x.read(it)
		if err != nil {
			return err
		}
		id, _ := x.plan.idOf(text)
		add(it.failure.Line([]byte(id.Raw), int(it.lineNumber)))
	}
	for _, bad := range x.badLines {
		add(bad)
	}
	return nil
}

// outcome returns the gravest of why the run was stopped and what the state of its items calls for.
func (r *runner) outcome() error {
	stopped := pipeline.GraverError(r.scheduler.Outcome(), r.notice)
	return pipeline.GraverError(stopped, cmp.Or(r.badInput(), r.blankStep(), r.allFailed(), r.retryLater()))
}

func (r *runner) failuresPath() string { return r.session.options.Folder.Path(pipeline.FailuresFile) }

// firstFailing returns the first item with a failure that pick picks, or nil.
func (x *index) firstFailing(pick func(*failures.Record) bool) *item {
	i := slices.IndexFunc(x.items, func(it item) bool { return !it.done && it.failure != nil && pick(it.failure) })
	if i < 0 {
		return nil
	}
	return &x.items[i]
}

func (r *runner) badInput() error {
	x := &r.session.index
	if len(x.badLines) > 0 {
		hint := ""
		if len(x.items) == 0 {
			hint = "; if it is a table, add --format csv"
		}
		return pipeline.Errorf(pipeline.BadData, "%s of the input cannot be used, the first being %s; see %s%s",
			words.Count(len(x.badLines), "line"), x.badLines[0].Message, r.failuresPath(), hint)
	}
	if it := x.firstFailing(func(f *failures.Record) bool { return f.Reason == api.BadInput }); it != nil {
		return pipeline.Errorf(pipeline.BadData, "line %d: %s; see %s",
			it.lineNumber, it.failure.Message, r.failuresPath())
	}
	return nil
}

func (r *runner) blankStep() error {
	s := r.session
	if s.summary.Pending > 0 || s.summary.Failed > s.summary.Permanent {
		return nil
	}
	for i, st := range s.plan.steps {
		// An item that failed earlier may have text for this step.
		isEarlier := func(f *failures.Record) bool { return s.plan.step(f.Step).Position < i }
		if s.resolver.steps[i].blank != nil && !r.hadText[i] && s.index.firstFailing(isEarlier) == nil {
			return pipeline.Errorf(pipeline.BadData,
				"step %s: no item has any text in %s; the first item's fields are: %s",
				st.Name, st.Config.Input, s.index.survey.memberList())
		}
	}
	return nil
}

// allFailed is for a run in which so many items failed for good, and none succeeded, that the job is the likely fault.
func (r *runner) allFailed() error {
	const many = 25
	s := r.session
	var sent, sentAndFailed, newlyFailed int
	var example *failures.Record
	for i := range s.index.items {
		it := &s.index.items[i]
		if it.admitted {
			sent++
		}
		if it.done || it.failure == nil || !it.failure.Permanent {
			continue
		}
		if it.admitted {
			sentAndFailed++
		}
		// While no item at all is done, old failures are no better than new ones.
		if it.admitted || !s.index.failedBefore[int32(i)].Permanent || !r.hadResults {
			newlyFailed++
			example = cmp.Or(example, it.failure)
		}
	}
	nothingElse := r.finished == 0 && sent == sentAndFailed && s.summary.Failed == s.summary.Permanent
	if (sent < many || sentAndFailed < sent) && (newlyFailed < many || !nothingElse) {
		return nil
	}
	return pipeline.Errorf(pipeline.BadData,
		"all %s that were tried failed for good, such as with %s in step %s: %s; see %s",
		words.Count(newlyFailed, "item"), example.Reason, example.Step, example.Message, r.failuresPath())
}

func (r *runner) retryLater() error {
	s := r.session
	it := s.index.firstFailing(func(f *failures.Record) bool { return !f.Permanent })
	switch {
	case it != nil:
		return pipeline.Errorf(pipeline.RetryLater, "%s failed and will be tried again by the next run; step %s: %s",
			words.Count(s.summary.Failed-s.summary.Permanent, "item"), it.failure.Step, it.failure.Message)
	case s.summary.Pending > 0:
		return pipeline.Errorf(pipeline.RetryLater, "%s not done yet", words.Count(s.summary.Pending, "item"))
	}
	return nil
}
