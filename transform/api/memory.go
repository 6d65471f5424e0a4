package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// maxAnswer is the largest reply that is read, after decompression.
	maxAnswer = 64 << 20
	// smallAnswer is how much of a reply is read without a share of the bound.
	smallAnswer     = 256 << 10
	answersInFlight = 2 * maxAnswer
	// copiesOfAnAnswer is how often a reply is copied to be judged and stored: compacted, as an entry, and in pages.
	copiesOfAnAnswer = 3
	copiesInFlight   = copiesOfAnAnswer * maxAnswer
)

var errTooLarge = errors.New("the answer is over the limit of 64 MiB")

// memory bounds the bytes of all replies that are being read, judged and stored.
// Their copies are counted apart, so that a slow download does not hold room for those.
type memory struct{ shares, copies *semaphore.Weighted }

func newMemory() *memory {
	return &memory{semaphore.NewWeighted(answersInFlight), semaphore.NewWeighted(copiesInFlight)}
}

// read reads a body. The caller must call free once it is done with the body, error or not.
func (m *memory) read(response *http.Response, limit *timeLimit) (body []byte, free func(), err error) {
	var share, copies int64
	free = func() {
		// The room is free only once the copies are collected. Left to itself, the heap would first double.
		if copies > maxAnswer {
			debug.FreeOSMemory()
		}
		m.copies.Release(copies)
		m.shares.Release(share)
	}
	size := response.ContentLength
	if size > maxAnswer {
		return nil, free, errTooLarge
	}
	if size <= smallAnswer {
		body, err = readUpTo(make([]byte, 0, max(size, 511)+1), response.Body, smallAnswer)
		if !errors.Is(err, errTooLarge) {
			return body, free, err
		}
	}
	// A reply takes all that it may need at once. If each took more as it went, all could end up waiting.
	share = size
	if size < 0 {
		share = maxAnswer
	}
	limit.pauseFor(func() { _ = m.shares.Acquire(context.Background(), share) })
	body, err = readUpTo(slices.Grow(body, int(size)+1), response.Body, maxAnswer)
	if unused := share - int64(len(body)); unused > 0 {
		m.shares.Release(unused)
		share -= unused
	}
	if err == nil {
		copies = copiesOfAnAnswer * int64(len(body))
		_ = m.copies.Acquire(context.Background(), copies)
	}
	return body, free, err
}

// readUpTo appends what is left of r, or returns errTooLarge once there are more than limit bytes.
func readUpTo(body []byte, r io.Reader, limit int) ([]byte, error) {
	for len(body) <= limit {
		if len(body) == cap(body) {
			body = append(make([]byte, 0, min(4*len(body), limit+1)), body...)
		}
		n, err := r.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		if errors.Is(err, io.EOF) && len(body) <= limit {
			return body, nil
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return body, err
		}
	}
	return body, errTooLarge
}

// timeLimit ends a request that takes the API too long. Time spent waiting for us does not count.
type timeLimit struct {
	ctx    context.Context
	cancel func()
	timer  *time.Timer
	ends   time.Time
}

func newTimeLimit(timeout time.Duration) *timeLimit {
	ctx, cancel := context.WithCancel(context.Background())
	return &timeLimit{ctx, cancel, time.AfterFunc(timeout, cancel), time.Now().Add(timeout)}
}

func (l *timeLimit) pauseFor(wait func()) {
	l.timer.Stop()
	left := time.Until(l.ends)
	wait()
	l.timer.Reset(left)
}

func (l *timeLimit) release() {
	l.timer.Stop()
	l.cancel()
}
