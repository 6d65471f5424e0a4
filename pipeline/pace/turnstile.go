package pace

import (
	"context"
	"sync"
	"time"
)

// Turnstile keeps apart requests that a gate let through on time, but that were
// then held up together, as by a browser that is starting. Workers share it.
type Turnstile struct {
	mu   sync.Mutex
	next time.Time
}

// Pass returns once interval has gone by since the last caller passed, or ctx has ended.
func (t *Turnstile) Pass(ctx context.Context, interval time.Duration) {
	if interval <= 0 {
		return
	}
	t.mu.Lock()
	turn := Later(t.next, time.Now())
	t.next = turn.Add(interval)
	t.mu.Unlock()
	select {
	case <-time.After(time.Until(turn)):
	case <-ctx.Done():
	}
}
