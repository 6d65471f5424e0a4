package hosts

import (
	"fmt"
	"testing"
	"time"

	"thresh/collect/extract"
	"thresh/collect/frontier"
	"thresh/collect/journal"
	"thresh/collect/robots"
	"thresh/pipeline"
	"thresh/pipeline/pace"
)

// trial is a crawl of numbered pages, one at a time, on a clock of its own.
type trial struct {
	pages  int
	robots string
	accept bool
	// status answers a page, at a time since the start.
	status func(page int, elapsed time.Duration) int
}

func visitOf(status int) *journal.Visit {
	v := &journal.Visit{Type: "item", Outcome: journal.Fetched}
	reasons := map[int]string{403: journal.ReasonRefused, 429: journal.ReasonRateLimit, 503: journal.ReasonStatus}
	if status != 200 {
		v.Fail(reasons[status], status, "no")
		v.Transient = status == 503
	}
	return v
}

func (c trial) run() (requests int, elapsed time.Duration, err error) {
	retry := pace.Retry{Retries: 3, First: time.Second, MaxWait: time.Minute}
	s := New(Policy{Pace: 10 * time.Millisecond, Retry: retry, Robots: true, Accept: c.accept})
	numbers := map[*frontier.Task]int{}
	for n := range c.pages {
		t := &frontier.Task{URL: fmt.Sprint("http://a.test/", n), Type: &extract.Type{Name: "item"}}
		numbers[t] = n
		s.Add(t)
	}
	start := time.Unix(1e9, 0)
	for now := start; ; {
		turn, wake, err := s.Next(now)
		switch {
		case err != nil || turn == nil && wake.IsZero():
			return requests, now.Sub(start), err
		case turn == nil:
			now = wake
		case turn.Action == ReadRobots:
			s.FinishRobots(turn, robots.Parse("User-agent: *\n"+c.robots, "thresh"), "", pace.Wait{}, now)
		case turn.Action == Fetch:
			requests++
			v := visitOf(c.status(numbers[turn.Task], now.Sub(start)))
			again, err := s.Finish(turn, v, pace.Wait{}, now)
			if err == nil && !again {
				err = s.Note(turn, v)
			}
			if err != nil {
				return requests, now.Sub(start), err
			}
		}
	}
}

func between(first, last, status int) func(int, time.Duration) int {
	return func(page int, _ time.Duration) int {
		if page >= first && page <= last {
			return status
		}
		return 200
	}
}

func TestWhatStopsACrawl(t *testing.T) {
	restart := func(_ int, elapsed time.Duration) int {
		return map[bool]int{true: 503, false: 200}[elapsed < 3*time.Second]
	}
	well := between(0, 0, 200)
	for name, c := range map[string]struct {
		trial
		stopped      string
		mostRequests int
	}{
		"nothing":              {trial{pages: 200, status: well}, "", 200},
		"a dead site":          {trial{pages: 200, status: between(5, 200, 503)}, pipeline.SiteDown, 90},
		"a dead site, accept":  {trial{pages: 200, status: between(5, 200, 503), accept: true}, "", 785},
		"a restart":            {trial{pages: 200, status: restart}, "", 260},
		"a broken corner":      {trial{pages: 200, status: between(20, 80, 503)}, "", 383},
		"a few broken at last": {trial{pages: 200, status: between(160, 200, 503)}, "", 320},
		"a block":              {trial{pages: 200, status: between(5, 200, 403)}, pipeline.Blocked, 10},
		"a few closed pages":   {trial{pages: 200, status: between(5, 12, 403)}, "", 200},
		"a lasting 429":        {trial{pages: 200, status: between(5, 200, 429)}, pipeline.Blocked, 10},
		"a day's Crawl-delay":  {trial{pages: 200, status: well, robots: "Crawl-delay: 86400"}, pipeline.Blocked, 1},
		"disallowed pages":     {trial{pages: 200, status: well, robots: "Disallow: /1"}, "", 89},
	} {
		requests, _, err := c.run()
		if stopped := pipeline.ReasonOf(err); stopped != c.stopped || requests > c.mostRequests {
			t.Errorf("%s: stopped %q after %d requests, want %q within %d",
				name, stopped, requests, c.stopped, c.mostRequests)
		}
	}
}

func TestTheLongerOfPaceAndCrawlDelayIsKept(t *testing.T) {
	for rules, want := range map[string]time.Duration{"": 100 * time.Millisecond, "Crawl-delay: 2": 20 * time.Second} {
		_, elapsed, err := trial{pages: 11, robots: rules, status: between(0, 0, 200)}.run()
		if err != nil || elapsed != want {
			t.Errorf("%q: %s, %v; want %s", rules, elapsed, err, want)
		}
	}
}
