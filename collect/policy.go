package collect

import (
	"time"

	"thresh/collect/fetch"
	"thresh/pipeline/pace"
)

// mostLosses is how often a page may be in a browser that is lost before it counts against the page.
const mostLosses = 3

// settle decides what follows from an errand: a record, another try, or a stop.
func (c *crawl) settle(e *errand) {
	c.inFlight--
	c.stop(e.err)
	switch {
	case e.way == viaRobots:
		c.settleRobots(e)
	case e.way != viaRecall:
		c.settleFetch(e)
	case e.visit != nil:
		c.record(e)
	case c.worker.mode == offline:
		c.unanswered = append(c.unanswered, e.task)
	default:
		c.enqueue(e.task)
	}
}

func (c *crawl) settleRobots(e *errand) {
	h := c.hostOf(e.task)
	h.inFlight--
	if e.visit != nil {
		wait, again := e.backoff.Fail(c.plan.retry)
		if wait = max(wait, e.wait.Duration); again && wait <= c.plan.retry.MaxWait {
			h.robotsDue = time.Now().Add(wait)
			return
		}
		h.robotsFailure = e.visit.Failure
	}
	if h.robots, h.robotsTask = e.robots, nil; h.robots.Delay > c.plan.config.Pace.Std() {
		c.options.Reporter.Say("robots.txt of %s asks for %s between pages", h.origin, h.robots.Delay)
	}
}

// turnAway records a page that robots.txt forbids, for good or for now.
func (c *crawl) turnAway(t *task, h *host) {
	v := &visit{URL: t.url, Type: t.kind.name, Sitemap: t.sitemap, Outcome: disallowed}
	if h.robotsFailure != nil {
		v.fail(reasonRobots, 0, h.robotsFailure.Message)
		v.protect(t.kind, c.worker.last.recall(t.url))
	}
	c.record(&errand{task: t, visit: v})
}

func (c *crawl) settleFetch(e *errand) {
	t, v, h, now := e.task, e.visit, c.hostOf(e.task), time.Now()
	h.inFlight--
	c.heed(h, e, now)
	switch {
	case v == nil || e.err != nil:
		return // the crawl is stopping, and the page stays unvisited
	case v.failedFor(reasonGuest) && t.lapses == 0:
		t.lapses++
		h.putFirst(t)
		return
	case v.failedFor(string(fetch.BrowserLost)) && t.losses < mostLosses:
		t.losses++
		h.putFirst(t)
		return
	case v.failedFor(reasonRateLimit):
		// The whole host has paused, so the page needs no wait of its own.
		if _, again := t.backoff.Fail(c.plan.retry); again {
			c.enqueue(t)
			return
		}
	case e.transient:
		if wait, again := t.backoff.Fail(c.plan.retry); again {
			c.retryAt(t, now.Add(wait))
			return
		}
	}
	if t.kind.render == byAuto && !t.sitemap && !c.weighSample(e) {
		h.putFirst(t)
		return
	}
	c.record(e)
	if v.failedFor(reasonRefused, reasonChallenge) && !e.refusedBefore && !c.options.Accept {
		h.noteRefusal(t.kind, v.Failure)
	} else if v.Outcome == fetched {
		h.noteServed(t.kind)
	}
	c.stop(h.blockage(t.kind))
}

// heed tells a host's gate how a request went, and stops the crawl if the site wants us gone.
func (c *crawl) heed(h *host, e *errand, now time.Time) {
	// One page that always draws a 429 must fail by itself before it could look like a block.
	policy := c.plan.retry
	policy.Retries = max(policy.Retries+1, refusalsToBlock-1)
	var err error
	switch v := e.visit; {
	case v.failedFor(reasonRateLimit):
		err = h.gate.Refused(e.started, now, e.wait, policy)
	case v == nil || v.Outcome == failed:
		h.gate.Failed()
		err = h.gate.Pause(now, e.wait.Duration, policy)
	default:
		h.gate.Answered(now, pace.Quota{})
	}
	if err != nil {
		c.stop(blockedBy(h.origin, e.visit.Failure, "it is limiting our rate, and "+err.Error()))
	}
}

// weighSample reports whether an errand under render: auto is the last word on its page.
func (c *crawl) weighSample(e *errand) bool {
	s, t := c.samplers[e.kind], e.task
	if e.way == viaHTTP {
		if e.visit.Unchecked = s.trusts(e.visit); !e.visit.Unchecked {
			t.overHTTP, t.backoff = e.visit, pace.Backoff{}
		}
		return e.visit.Unchecked
	}
	if overHTTP := t.overHTTP; overHTTP != nil && !s.differs {
		for _, again := range s.compare(overHTTP, e.visit) {
			c.enqueue(again)
		}
		if s.differs {
			c.options.Reporter.Say("pages of type %s need the browser: %s differs over HTTP", t.kind.name, t.url)
		}
	}
	t.overHTTP = nil
	return true
}

// sampleLastPages queues a last check for each type that is on HTTP, and reports whether there was any.
func (c *crawl) sampleLastPages() (queued bool) {
	for _, s := range c.samplers {
		if t := s.lastWord(); t != nil {
			var err error
			t.overHTTP, err = c.worker.tonight.read(t.line)
			c.stop(err)
			c.enqueue(t)
			queued = true
		}
	}
	return queued
}

// record makes an errand's visit the crawl's word on its page, and follows its links.
func (c *crawl) record(e *errand) {
	t, v := e.task, e.visit
	if t.line.Length == 0 {
		c.summary.Pages++
		if v.Outcome == fetched {
			c.summary.Items += len(v.Items)
		}
	}
	if t.line = c.worker.tonight.index[t.url]; !e.journaled {
		var err error
		t.line, err = c.worker.tonight.append(v)
		c.stop(err)
	}
	if delete(c.failures, t); v.Failure != nil {
		c.failures[t] = v.Failure
	}
	if e.reused {
		c.summary.Reused++
	}
	if s := c.samplers[t.kind]; v.Unchecked && t.kind.render == byAuto && c.worker.mode == nightly {
		if s.unchecked = append(s.unchecked, t); s.differs {
			c.enqueue(t)
		}
	}
	c.follow(t, v)
}

func (c *crawl) followAgain(t *task) {
	v, err := c.worker.tonight.read(t.line)
	if c.stop(err); err == nil {
		c.follow(t, v)
	}
}
