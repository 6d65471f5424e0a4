package transform

import "thresh/pipeline"

// advance takes an item as far as it can go: to its line, to a failure, or to waiting for answers.
func (e *engine) advance(index int32) {
	it := &e.items[index]
	if e.fault != nil || !e.check(e.begin(it)) {
		return
	}
	for _, l := range e.lanes {
		missing, failure, err := e.take(l.step, e.inputOf(l.step))
		if !e.check(err) {
			return
		}
		l.hadText = l.hadText || len(e.parts) > 0
		if int(it.counted) == l.step.position {
			it.counted++
			for i := range e.parts {
				if e.parts[i].result != "" {
					countHit(l.summary, l.step, e.parts[i].load(l.step))
					l.known = true
				}
			}
		}
		if failure != nil {
			e.fail(it, failure)
			return
		}
		if missing > 0 {
			e.ask(l, index)
			return
		}
	}
	e.finish(it)
}

// ask queues the item's open questions, joining any that another item has asked already.
func (e *engine) ask(l *lane, index int32) {
	it := &e.items[index]
	if l.stopped {
		return
	}
	if !it.admitted {
		if e.room == 0 {
			e.note(pipeline.Stopf(pipeline.RetryLater, "limit", "stopped at --limit"))
			return
		}
		it.admitted = true
		e.room--
	}
	for i := range e.parts {
		p := &e.parts[i]
		if p.result != "" {
			continue
		}
		q := e.asked[p.key]
		if q == nil {
			q = &question{key: p.key, text: p.text, load: p.load(l.step), strikes: e.verdicts.strikesOn(l.step, p.key)}
			if over := e.plan.config.Budget.exceededBy(l.step.worstCase(q.load)); over != "" {
				// It could never be sent, and must not hold up the items that can.
				e.note(pipeline.Stopf(pipeline.RetryLater, "budget", "the item on line %d alone may be over the budget of %s; raise transform.budget", it.line, over))
				return
			}
			e.asked[q.key] = q
			l.add(q)
		}
		q.waiters = append(q.waiters, index)
		it.waiting++
	}
}

// wake walks again the items that waited for nothing but q.
func (e *engine) wake(q *question) {
	delete(e.asked, q.key)
	for _, index := range q.waiters {
		if e.items[index].waiting--; e.items[index].waiting == 0 {
			e.advance(index)
		}
	}
}

func (e *engine) finish(it *item) {
	line := e.draft.finish(e.plan, e.input, it.rev)
	if !e.check(e.chunks.record(e.earlier, line)) {
		return
	}
	span, err := e.lines.Append(line)
	if e.check(err) {
		e.untidy = e.untidy || it.output.Length > 0
		it.output, it.done = span, true
		e.summary.Done++
		e.summary.Written++
	}
}

func (e *engine) fail(it *item, failure *verdict) {
	it.failure = failure
	e.summary.Failed++
	// A failure that was paid for must outlive a kill, like an answer.
	if failure.fresh {
		line, err := e.failureLine(it)
		if err == nil {
			_, err = e.failures.Append(line)
		}
		if e.check(err) {
			e.check(e.failures.Flush())
		}
	}
}
