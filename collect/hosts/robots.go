package hosts

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"thresh/collect/fetch"
	"thresh/collect/robots"
	"thresh/pipeline/pace"
)

// Robots reads each origin's robots.txt once. It is safe for concurrent use.
type Robots struct {
	Fetcher   fetch.Fetcher
	UserAgent string

	origins sync.Map
}

type robotsEntry struct {
	mu    sync.Mutex
	rules *robots.Rules
}

// Read returns an origin's rules. A 4xx means that there are none. An error means "not now", perhaps with a wait.
func (r *Robots) Read(ctx context.Context, origin string) (robots.Rules, pace.Wait, error) {
	stored, _ := r.origins.LoadOrStore(origin, &robotsEntry{})
	entry := stored.(*robotsEntry)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.rules != nil {
		return *entry.rules, pace.Wait{}, nil
	}
	var rules robots.Rules
	page, err := r.Fetcher.Fetch(ctx, fetch.Request{URL: origin + "/robots.txt", Limit: robots.MaxSize})
	known, _ := errors.AsType[*fetch.Error](err)
	switch {
	case known != nil && (known.Kind == fetch.Redirect || known.Kind == fetch.OffSite):
	case err != nil && (known == nil || known.Kind != fetch.TooLarge):
		return rules, pace.Wait{}, notNow(err.Error())
	case page.Status >= 500 || page.Status == http.StatusTooManyRequests:
		return rules, pace.RetryAfter(page.Header, time.Now()), notNow(fetch.DescribeStatus(page.Status))
	case page.Status/100 == 2:
		rules = robots.Parse(string(page.Views[0]), r.UserAgent)
	}
	entry.rules = &rules
	return rules, pace.Wait{}, nil
}

func notNow(cause string) error {
	return fetch.Errorf(fetch.Network, "robots.txt is not available, which means not now: %s", cause)
}
