package hosts

import (
	"thresh/pipeline"
	"thresh/pipeline/words"
)

const (
	// After refusalsToDoubt refusals in a row, one page at a time, from elsewhere in the queue, tests the site.
	refusalsToDoubt = 2
	// refusalsToBlock in a row are a block, if some of them were such probes or there is nothing else to try.
	refusalsToBlock, probesToBlock = 5, 2
	// A site may serve its lists and refuse the rest, so this many in a row of one type are a block too.
	refusalsOfTypeToBlock = 20

	// After faultsToDoubt pages in a row have met a server's fault, the next come from all over the queue.
	// After faultsToStop, the site is down unless a retry succeeds.
	faultsToDoubt, faultsToStop = 5, 20
	// With fewer than this left, finishing costs little, and a broken corner of a site cannot hold up the rest.
	fewestWorthSparing = 30
)

// breaker tells a site that is down, or has shut us out, from pages that fail by themselves.
type breaker struct {
	refusals, faults, probes int
	refusalsOfType           map[string]int
}

func (b *breaker) doubtsWelcome() bool { return b.refusals >= refusalsToDoubt }

func (b *breaker) wantsProbe() bool { return b.doubtsWelcome() || b.faults >= faultsToDoubt }

func (b *breaker) seemsDown() bool { return b.faults >= faultsToStop }

func (b *breaker) noteServed(typeName string) {
	b.refusals = 0
	b.faults = 0
	b.probes = 0
	delete(b.refusalsOfType, typeName)
}

func (b *breaker) noteRefusal(typeName string) {
	if b.refusalsOfType == nil {
		b.refusalsOfType = map[string]int{}
	}
	b.refusals++
	b.refusalsOfType[typeName]++
}

// Blocked returns the error that ends a crawl which the site has shut out.
func Blocked(site, how, lastMessage string) error {
	return pipeline.Stopf(pipeline.RetryLater, pipeline.Blocked,
		"blocked by the site %s: %s (%s). raw.jsonl is untouched. Try later, with a slower pace",
		site, how, lastMessage)
}

// blockage returns an error if the refusals, of which failure is the latest, amount to a block.
func (h *host) blockage(failure *pipeline.FailedPage) error {
	b := &h.breaker
	tested := h.inFlight == 0 && (b.probes >= probesToBlock || len(h.queue) == 0)
	if (b.refusals < refusalsToBlock || !tested) && b.refusalsOfType[failure.Type] < refusalsOfTypeToBlock {
		return nil
	}
	refused := words.Count(max(b.refusals, b.refusalsOfType[failure.Type]), "page")
	blocked := Blocked(h.origin, "it refused "+refused+" in a row", failure.Message)
	return pipeline.Stopf(pipeline.RetryLater, pipeline.Blocked,
		"%w; if these pages are simply closed to visitors, --accept goes on past them", blocked)
}

// outage returns an error if the site is down, now that a page has spent its retries.
func (h *host) outage(failure *pipeline.FailedPage) error {
	if !h.breaker.seemsDown() || len(h.queue) < fewestWorthSparing {
		return nil
	}
	return pipeline.Stopf(pipeline.RetryLater, pipeline.SiteDown,
		"the site %s is down: %s in a row failed (%s). raw.jsonl is untouched. "+
			"If these pages are simply broken, --accept goes on past them",
		h.origin, words.Count(h.breaker.faults, "page"), failure.Message)
}
