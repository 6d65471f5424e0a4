package collect

import (
	"fmt"
	"slices"
	"time"

	"thresh/collect/robots"
	"thresh/pipeline"
	"thresh/pipeline/pace"
	"thresh/pipeline/words"
)

const (
	// After refusalsToDoubt refusals in a row, one page at a time, from elsewhere in the queue, tests the site.
	refusalsToDoubt = 2
	// refusalsToBlock in a row are a block, if some of them were such probes or there is nothing else to try.
	refusalsToBlock, probesToBlock = 5, 2
	// A site may serve its lists and refuse the rest, so this many in a row of one type are a block too.
	refusalsOfTypeToBlock = 20
)

// host is the queue and the manners for one origin.
type host struct {
	origin    string
	queue     []*task
	gate      *pace.Gate
	turnstile pace.Turnstile
	inFlight  int

	// robotsTask is nil once the rules are known, or known to be unavailable.
	robotsTask    *task
	robotsDue     time.Time
	robots        robots.Rules
	robotsFailure *pipeline.FailedPage

	refusals, probes int
	refusalsOfType   map[*pageType]int
	lastRefusal      *pipeline.FailedPage
}

func (h *host) doubted() bool { return h.refusals >= refusalsToDoubt }

// take removes the next task from the queue.
func (h *host) take() *task {
	if !h.doubted() {
		t := h.queue[0]
		h.queue[0], h.queue = nil, h.queue[1:]
		return t
	}
	at := pace.Spread(h.probes, len(h.queue))
	h.probes++
	t := h.queue[at]
	h.queue = slices.Delete(h.queue, at, at+1)
	return t
}

func (h *host) putFirst(t *task) { h.queue = slices.Insert(h.queue, 0, t) }

func (h *host) noteServed(kind *pageType) {
	h.refusals, h.probes = 0, 0
	delete(h.refusalsOfType, kind)
}

func (h *host) noteRefusal(kind *pageType, refusal *pipeline.FailedPage) {
	h.refusals, h.lastRefusal = h.refusals+1, refusal
	h.refusalsOfType[kind]++
}

func blockedBy(origin string, refusal *pipeline.FailedPage, how string) error {
	return pipeline.Stopf(pipeline.RetryLater, pipeline.Blocked,
		"blocked by the site %s: %s (%s). raw.jsonl is untouched. Try later, with a slower pace",
		origin, how, refusal.Message)
}

// blockage returns an error if the refusals, the latest of that type, amount to a block.
func (h *host) blockage(kind *pageType) error {
	proven := h.refusals >= refusalsToBlock && h.inFlight == 0 && (h.probes >= probesToBlock || len(h.queue) == 0)
	if !proven && h.refusalsOfType[kind] < refusalsOfTypeToBlock {
		return nil
	}
	refused := words.Count(max(h.refusals, h.refusalsOfType[kind]), "page")
	blocked := blockedBy(h.origin, h.lastRefusal, "it refused "+refused+" in a row")
	return fmt.Errorf("%w; if these pages are simply closed to visitors, --accept goes on past them", blocked)
}
