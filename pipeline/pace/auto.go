package pace

import (
	"math"
	"time"
)

// finder looks for a host's limit. It speeds up steeply until the first
// refusal, gently until the second, and then stays just under the rate that
// was refused, creeping up in case the limit has risen. Where headers say how
// many requests remain, it waits for the reset instead of being refused.
type finder struct {
	rate     float64 // requests a second; 0 until the first request
	refusals int
	since    time.Time // the first request, or the latest refusal
	answers  int       // since then
	raised   time.Time

	allowance int
	reset     time.Time
}

const (
	openingRate   = 20.0
	openingGain   = 3.0  // requests a second, for each answer
	searchGrowth  = 0.12 // of the rate, each second
	creepGrowth   = 0.002
	creepDoubling = 30 * time.Second
	highestRate   = 1e6
	lowestRate    = 1.0 / 600
)

// start notes a request and returns the interval until the next.
func (f *finder) start(now time.Time) time.Duration {
	if f.rate == 0 {
		f.rate, f.since = openingRate, now
	}
	f.allowance--
	return time.Duration(float64(time.Second) / f.rate)
}

func (f *finder) heldUntil() time.Time {
	if f.allowance > 0 {
		return time.Time{}
	}
	return f.reset
}

func (f *finder) answered(now time.Time, quota Quota, inFlight int) {
	if f.rate == 0 {
		return
	}
	f.answers++
	if !quota.Reset.IsZero() {
		f.allowance, f.reset = quota.Remaining-inFlight, quota.Reset
	}
	// A slow host is probed by the answer, not by the second.
	elapsed := min(max(now.Sub(f.raised).Seconds(), 0), 0.1)
	switch f.refusals {
	case 0:
		f.rate += openingGain
	case 1:
		f.rate *= 1 + searchGrowth*elapsed
	default:
		boldness := math.Exp2(min(float64(now.Sub(f.since))/float64(creepDoubling), 5))
		f.rate *= 1 + creepGrowth*boldness*elapsed
	}
	f.rate = min(f.rate, highestRate)
	f.raised = Later(f.raised, now)
}

func (f *finder) refusedAt(now, resumes time.Time) {
	if f.rate == 0 {
		return
	}
	// The allowance was empty at both refusals, so the answers between them came at a rate that the host sustains.
	sustained := float64(f.answers) / max(now.Sub(f.since).Seconds(), 1e-3)
	switch {
	case f.answers == 0:
		f.rate *= 0.8
	case f.refusals == 0:
		f.rate = min(f.rate, float64(f.answers)/max(resumes.Sub(f.since).Seconds(), 1e-3))
	case f.refusals == 1:
		// After a long climb, the average says little of where the climb ended.
		climb := math.Sqrt(max(1, now.Sub(f.since).Seconds()/5))
		f.rate = min(0.92*f.rate, 1.5*sustained*climb)
	default:
		f.rate = min(0.95*f.rate, max(sustained, 0.85*f.rate), 2*sustained)
	}
	f.rate = max(f.rate, lowestRate)
	f.refusals++
	f.since, f.answers, f.raised = now, 0, resumes
}
