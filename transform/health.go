package transform

import (
	"time"

	"thresh/pipeline/pace"
	"thresh/transform/api"
)

const (
	// failuresToDoubt failures in a row make a step stop and probe its API, one request at a time.
	failuresToDoubt = 3
	// quickProbes, from all over the queue, tell bad items from an outage before any time is spent waiting.
	quickProbes = 5
	// A run of 4xx from an API that has been answering is more likely the items' doing.
	quickProbesIfRejected = 30
	// unprovenConcurrency bounds what is sent to an API that has not yet answered.
	unprovenConcurrency = 16
	// unusableToStop paid answers of no use in a row mean that the step is at fault.
	unusableToStop = 25
)

// health tells an outage from items that fail by themselves.
type health struct {
	// answered means that the API has answered in this run.
	answered bool
	failures int
	probes   int
	unusable int
	backoff  pace.Backoff
	resume   time.Time
}

func (h *health) doubted() bool { return h.failures >= failuresToDoubt }

// alive notes a reply that shows the API at work.
func (h *health) alive() { *h = health{answered: h.answered, unusable: h.unusable} }

// failed notes a failed request and reports whether the failures amount to an outage.
func (h *health) failed(r *request, failure *api.Failure, policy pace.Retry, now time.Time) (outage bool) {
	if h.failures++; !r.probe {
		return false
	}
	quick := quickProbes
	if h.answered && failure.Rejected() {
		quick = quickProbesIfRejected
	}
	if h.probes++; h.probes < quick {
		return false
	}
	if !failure.Transient {
		return true
	}
	wait, worthIt := h.backoff.Fail(policy)
	h.resume = now.Add(wait)
	return !worthIt
}
