package collect

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"time"

	"thresh/collect/urls"
	"thresh/pipeline"
	"thresh/pipeline/pace"
	"thresh/pipeline/progress"
	"thresh/pipeline/words"
)

type crawlMode int

const (
	nightly crawlMode = iota
	// retryFailed reuses the last crawl's good pages; offline fetches nothing at all.
	retryFailed
	offline
)

// drainFor is how long a crawl that is stopping waits for the pages in flight.
const drainFor = 5 * time.Second

// crawl is one goroutine that owns the frontier, the hosts and the journal's lines.
type crawl struct {
	*frontier
	// worker is copied for each goroutine.
	worker  visitor
	options Options
	summary *pipeline.CollectSummary

	hosts    []*host
	byOrigin map[string]*host
	gates    map[string]*pace.Gate
	// recalls wait to be looked up in a journal, and retries for their time.
	recalls  []*task
	retries  []retry
	samplers map[*pageType]*sampler

	inFlight       int
	work, returned chan *errand
	// unanswered lists the tasks that an offline crawl has no page for.
	unanswered []*task
	failures   map[*task]*pipeline.FailedPage
	stopped    error
}

type retry struct {
	task *task
	due  time.Time
}

func newCrawl(worker visitor, options Options, summary *pipeline.CollectSummary) *crawl {
	c := &crawl{
		frontier: newFrontier(worker.plan, options.Limit),
		worker:   worker,
		options:  options,
		summary:  summary,
		byOrigin: map[string]*host{},
		gates:    map[string]*pace.Gate{},
		samplers: map[*pageType]*sampler{},
		failures: map[*task]*pipeline.FailedPage{},
	}
	c.admit, c.revisit = c.intake, c.followAgain
	for _, kind := range c.plan.types {
		c.samplers[kind] = &sampler{}
	}
	return c
}

// run crawls until every page is fetched or has spent its retries, and otherwise returns why not.
func (c *crawl) run(ctx context.Context, tick func() error) error {
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	width := min(c.plan.config.Concurrency, 1024)
	c.work, c.returned = make(chan *errand, width), make(chan *errand, width)
	defer close(c.work)
	for range width {
		go func(w visitor) {
			for e := range c.work {
				w.do(working, e)
				c.returned <- e
			}
		}(c.worker)
	}
	ticker, timer := time.NewTicker(progress.Tick), time.NewTimer(time.Hour)
	defer ticker.Stop()
	interrupted, draining := ctx.Done(), false
	c.seed()
	for {
		// What is done must be on file before more is begun, or a kill would repeat it.
		c.stop(c.worker.tonight.lines.Flush())
		wake := c.dispatch(width)
		if c.stopped != nil && !draining {
			draining = true
			defer time.AfterFunc(drainFor, abandon).Stop()
		}
		if c.inFlight == 0 && (c.stopped != nil || wake.IsZero()) {
			if c.stopped != nil || !c.sampleLastPages() {
				return pipeline.GraverError(c.stopped, c.worker.tonight.lines.Flush())
			}
			continue
		}
		if timer.Stop(); !wake.IsZero() {
			timer.Reset(time.Until(wake))
		}
		select {
		case e := <-c.returned:
			for c.settle(e); len(c.returned) > 0; {
				c.settle(<-c.returned)
			}
		case <-timer.C:
		case <-ticker.C:
			c.stop(tick())
		case <-interrupted:
			interrupted = nil
			c.stop(context.Cause(ctx))
		}
	}
}

func (c *crawl) stop(reason error) { c.stopped = pipeline.GraverError(c.stopped, reason) }

// intake sends a new task to be recalled, if a journal may have it, and otherwise to its host.
func (c *crawl) intake(t *task) {
	w := &c.worker
	mayReuseLast := w.mode == retryFailed || t.kind.SkipUnchanged > 0 && t.hint != ""
	if w.mode == offline || w.tonight.has(t.url) || w.last.has(t.url) && mayReuseLast {
		c.recalls = append(c.recalls, t)
	} else {
		c.enqueue(t)
	}
}

func (c *crawl) enqueue(t *task) {
	h := c.hostOf(t)
	h.queue = append(h.queue, t)
}

func (c *crawl) hostOf(t *task) *host {
	origin := urls.Origin(t.url)
	h := c.byOrigin[origin]
	if h == nil {
		name := urls.Host(origin) // http and https share a pace
		if c.gates[name] == nil {
			c.gates[name] = &pace.Gate{}
		}
		h = &host{origin: origin, gate: c.gates[name], refusalsOfType: map[*pageType]int{}}
		if c.plan.config.Robots {
			h.robotsTask = &task{url: origin}
		}
		c.byOrigin[origin], c.hosts = h, append(c.hosts, h)
	}
	return h
}

func (c *crawl) retryAt(t *task, due time.Time) {
	at := sort.Search(len(c.retries), func(i int) bool { return c.retries[i].due.After(due) })
	c.retries = slices.Insert(c.retries, at, retry{t, due})
}

func (c *crawl) send(e *errand) {
	c.inFlight++
	c.work <- e
}

// dispatch starts what may start. It returns when to try again, or the zero
// time if only an errand's return can change anything.
func (c *crawl) dispatch(width int) (wake time.Time) {
	if c.stopped != nil {
		return wake
	}
	now := time.Now()
	for len(c.retries) > 0 && !c.retries[0].due.After(now) {
		c.hostOf(c.retries[0].task).putFirst(c.retries[0].task)
		c.retries = c.retries[1:]
	}
	if len(c.retries) > 0 {
		wake = c.retries[0].due
	}
	for started := true; started; {
		started = false
		// Hosts take turns, so that a slow one cannot hold every tab.
		slices.SortStableFunc(c.hosts, func(a, b *host) int { return a.inFlight - b.inFlight })
		for i := 0; i < len(c.hosts) && c.inFlight < width && c.stopped == nil; i++ {
			moved, due := c.startOne(c.hosts[i], time.Now())
			started, wake = started || moved, pace.Sooner(wake, due)
		}
		if len(c.recalls) > 0 && c.inFlight < width {
			c.send(&errand{task: c.recalls[0], way: viaRecall})
			c.recalls, started = c.recalls[1:], true
		}
	}
	return wake
}

func (c *crawl) startOne(h *host, now time.Time) (moved bool, due time.Time) {
	if len(h.queue) == 0 || h.inFlight > 0 && (h.robotsTask != nil || h.doubted()) {
		return false, due
	}
	if h.robotsTask != nil {
		if h.robotsDue.After(now) {
			return false, h.robotsDue
		}
		h.inFlight++
		c.send(&errand{task: h.robotsTask, way: viaRobots})
		return true, due
	}
	opens, open := h.gate.Opens()
	if !open {
		return false, due
	}
	if opens.After(now) {
		return false, opens
	}
	t := h.take()
	if h.robotsFailure != nil || !h.robots.Allows(urls.Target(t.url)) {
		c.turnAway(t, h)
		return true, due
	}
	e := &errand{task: t, way: viaHTTP, started: now, final: t.backoff.Failures() >= c.plan.retry.Retries}
	if c.goesByBrowser(t) {
		e.way = viaBrowser
	}
	e.interval, e.turnstile = max(c.plan.config.Pace.Std(), h.robots.Delay), &h.turnstile
	h.gate.Start(now, e.interval)
	h.inFlight++
	c.summary.Requests++
	c.send(e)
	return true, due
}

func (c *crawl) goesByBrowser(t *task) bool {
	if t.sitemap {
		return false
	}
	render := t.kind.render
	return render == byBrowser || render == byAuto && (c.samplers[t.kind].differs || t.overHTTP != nil)
}

func (c *crawl) progress() progress.State {
	s := c.summary
	s.Queued = len(c.tasks) - s.Pages
	s.FailedPages = len(c.failures)
	state := progress.State{
		Counts: fmt.Sprintf("%s/%s pages, %s, %s failed",
			words.Number(s.Pages), words.Number(len(c.tasks)),
			words.Count(s.Items, "item"), words.Number(s.FailedPages)),
		Finished:   s.Requests - c.inFlight,
		Left:       s.Queued,
		WaitingFor: "the site's rate limit",
	}
	for _, h := range c.hosts {
		state.WaitingUntil = pace.Later(state.WaitingUntil, h.gate.PausedUntil())
	}
	return state
}
