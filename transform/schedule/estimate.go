package schedule

import (
	"time"

	"thresh/pipeline"
)

// Estimate batches one step's questions as a run would, but only counts the calls.
type Estimate struct {
	queue queue
	spend pipeline.Spend
}

// NewEstimate returns an estimate of no calls.
func NewEstimate(policy *Policy) *Estimate { return &Estimate{queue: queue{policy: policy}} }

// Add counts a question.
func (e *Estimate) Add(q *Question) {
	e.queue.add(q)
	if e.queue.full() {
		e.count(true)
	}
}

func (e *Estimate) count(mayGrow bool) {
	policy := e.queue.policy
	for call := e.queue.batch(mayGrow); call != nil; call = e.queue.batch(mayGrow) {
		usage := policy.likelyUsage(loadOf(call.Questions))
		e.spend.Add(pipeline.Spend{
			Requests:     1,
			Characters:   usage.Characters,
			InputTokens:  usage.InputTokens,
			OutputTokens: usage.OutputTokens,
			Cost:         policy.Price.Of(1, usage),
		})
	}
}

// Total returns what all of the questions would cost, and how long pacing them takes.
func (e *Estimate) Total() (pipeline.Spend, time.Duration) {
	e.count(false)
	policy := e.queue.policy
	pacing := time.Duration(e.spend.Requests) * max(policy.Pace, 0)
	if policy.TokensPerMinute > 0 {
		pacing = max(pacing, time.Duration(e.spend.InputTokens/policy.TokensPerMinute)*time.Minute)
	}
	return e.spend, pacing
}
