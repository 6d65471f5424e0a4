package transform

import (
	"os"
	"time"

	"thresh/cache"
	"thresh/pipeline"
	"thresh/pipeline/jsonl"
)

// Forecast says what a run would send, without sending or writing anything.
// Items that need a request are pending in its summary.
func (p *Plan) Forecast(options Options) (*pipeline.TransformSummary, error) {
	summary := p.newSummary(options)
	summary.DryRun = true
	err := p.inspect(options, summary, func(s *session) error { return s.forecast(options, summary) })
	summary.Conclude(err)
	return summary, err
}

// inspect opens a session that changes nothing on disk.
func (p *Plan) inspect(options Options, summary *pipeline.TransformSummary, look func(*session) error) error {
	if err := p.checkPaths(options); err != nil {
		return err
	}
	store, err := OpenCache(options.Folder, true, options.Reporter)
	if err != nil {
		return err
	}
	defer store.Close()
	s, err := p.openSession(options, store, summary)
	defer s.close()
	if err != nil {
		return err
	}
	if file, err := os.Open(summary.Output); err == nil {
		defer file.Close()
		s.output = &jsonl.SpanReader{File: file}
	}
	return look(s)
}

// forecaster batches questions as a run would, but only counts the requests.
type forecaster struct {
	*session
	summary *pipeline.TransformSummary
	queues  []queue
	asked   map[cache.Key]struct{}
	room    int
}

func (s *session) forecast(options Options, summary *pipeline.TransformSummary) error {
	f := forecaster{session: s, summary: summary, asked: map[cache.Key]struct{}{}, room: options.Limit}
	if f.room == 0 {
		f.room = len(s.items)
	}
	for _, step := range s.plan.steps {
		f.queues = append(f.queues, queue{step: step})
	}
	for _, index := range s.todo() {
		if err := f.walk(&s.items[index]); err != nil {
			return err
		}
	}
	for i, step := range s.plan.steps {
		f.send(step, true)
		share := &summary.Steps[i]
		share.Seconds = (time.Duration(share.Requests) * max(time.Duration(step.Pace), 0)).Seconds()
		if step.TokensPerMinute > 0 {
			share.Seconds = max(share.Seconds, 60*float64(share.InputTokens/step.TokensPerMinute))
		}
	}
	s.count(summary)
	addUp(summary)
	if over := s.plan.config.Budget.exceededBy(charge{summary.Requests, summary.Characters, summary.Cost}); over != "" {
		options.Reporter.Say("this is more than the budget of %s allows one run", over)
	}
	return nil
}

func (f *forecaster) walk(it *item) error {
	if err := f.begin(it); err != nil {
		return err
	}
	// unknown is the input of the latest step that has yet to be answered. It
	// stands in for that answer: a translation is about as long as its source.
	var unknown string
	for _, s := range f.plan.steps {
		share := &f.summary.Steps[s.position]
		text := f.inputOf(s)
		guessed := unknown != "" && f.plan.readsSteps(s)
		if guessed && text == "" {
			text = unknown
		}
		missing, failure, err := f.take(s, text)
		if err != nil || failure != nil && !guessed {
			it.failure = failure
			return err
		}
		if missing > 0 && unknown == "" {
			if f.room--; f.room < 0 {
				return nil
			}
		}
		share.Estimate = share.Estimate || unknown != ""
		f.ask(s)
		if missing > 0 || failure != nil {
			unknown = text
			f.draft.add(s, jsonl.AppendString(nil, text), stamp{})
		}
	}
	it.done = unknown == ""
	return nil
}

func (f *forecaster) ask(s *step) {
	share := &f.summary.Steps[s.position]
	for i := range f.parts {
		p := &f.parts[i]
		if _, repeated := f.asked[p.key]; repeated || p.result != "" {
			countHit(share, s, p.load(s))
			continue
		}
		f.asked[p.key] = struct{}{}
		f.queues[s.position].add(&question{load: p.load(s), strikes: f.verdicts.strikesOn(s, p.key)})
		share.Sent++
	}
	if f.queues[s.position].stocked() {
		f.send(s, false)
	}
}

func (f *forecaster) send(s *step, last bool) {
	for r := f.queues[s.position].batch(last); r != nil; r = f.queues[s.position].batch(last) {
		usage := s.likelyUsage(loadOf(r.questions))
		f.summary.Steps[s.position].Add(pipeline.Spend{
			Requests: 1, Characters: usage.Characters, InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens, Cost: s.Price.of(1, usage),
		})
	}
}

// KeysInUse returns the cache keys of the answers that the current input needs.
func (p *Plan) KeysInUse(options Options) (map[cache.Key]bool, error) {
	used := map[cache.Key]bool{}
	return used, p.inspect(options, p.newSummary(options), func(s *session) error {
		if len(s.badLines) > 0 {
			return pipeline.Errorf(pipeline.BadData, "cannot tell which answers are in use: %s", s.badLines[0].Message)
		}
		for i := range s.items {
			if err := s.begin(&s.items[i]); err != nil {
				return err
			}
			for _, step := range p.steps {
				missing, failure, err := s.take(step, s.inputOf(step))
				if err != nil {
					return err
				}
				for _, part := range s.parts {
					used[part.key], used[part.batch] = true, true
				}
				if missing > 0 || failure != nil {
					break
				}
				used[s.draft.stamps[step.position].fingerprint] = true
			}
		}
		return nil
	})
}
