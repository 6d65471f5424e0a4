// Package pace decides when the next request to a host may start. But for
// Turnstile, nothing here sleeps or reads the clock: one scheduling loop owns
// each value and passes the time in.
package pace

import (
	"time"

	"github.com/cenkalti/backoff/v4"
)

// Retry is a policy for trying again.
type Retry struct {
	Retries int
	// First is the first wait; each later one is doubled, with 20% jitter.
	First time.Duration
	// MaxWait caps a wait of ours, and is the longest that a server may ask for.
	MaxWait time.Duration
}

// Backoff counts the failures of one thing and spaces its retries.
type Backoff struct {
	failures int
	waits    *backoff.ExponentialBackOff
}

// Fail notes a failure and returns how long to wait, or false if the retries are spent.
func (b *Backoff) Fail(policy Retry) (time.Duration, bool) {
	if b.failures++; b.failures > policy.Retries {
		return 0, false
	}
	if b.waits == nil {
		b.waits = backoff.NewExponentialBackOff(
			backoff.WithInitialInterval(policy.First),
			backoff.WithMultiplier(2),
			backoff.WithRandomizationFactor(0.2),
			backoff.WithMaxInterval(policy.MaxWait),
			backoff.WithMaxElapsedTime(0),
		)
	}
	return min(b.waits.NextBackOff(), policy.MaxWait), true
}

// Failures returns how many failures have been noted.
func (b *Backoff) Failures() int { return b.failures }

// Sooner returns the earlier of two times, of which the zero time means never.
func Sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Spread picks where in a queue to probe a failing host: the numberth of a
// series of positions that covers the queue evenly, starting from its end.
func Spread(number, length int) int {
	const goldenRatio = 0.6180339887
	turns := float64(number) * goldenRatio
	return length - 1 - int((turns-float64(int(turns)))*float64(length))
}
