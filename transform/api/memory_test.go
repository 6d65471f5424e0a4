package api

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// slowBody is a large reply of unknown length, whose end comes only when finish is closed.
type slowBody struct {
	begun  *atomic.Int32
	finish chan struct{}
}

func (b slowBody) Read([]byte) (int, error) {
	b.begun.Add(1)
	<-b.finish
	return 0, io.EOF
}

func TestLargeRepliesWaitForAShareWithoutTimingOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, slow := newMemory(), slowBody{new(atomic.Int32), make(chan struct{})}
		var timedOut atomic.Int32
		for range 10 {
			go func() {
				limit := newTimeLimit(time.Minute)
				defer limit.release()
				body := io.MultiReader(strings.NewReader(strings.Repeat("x", 4*smallAnswer)), slow)
				text, free, err := m.read(&http.Response{ContentLength: -1, Body: io.NopCloser(body)}, limit)
				defer free()
				if err != nil || len(text) != 4*smallAnswer {
					t.Errorf("read %d bytes, and got %v", len(text), err)
				}
				if limit.ctx.Err() != nil {
					timedOut.Add(1)
				}
			}()
		}
		time.Sleep(time.Hour)
		reading := slow.begun.Load()
		close(slow.finish)
		synctest.Wait()
		if reading != answersInFlight/maxAnswer || timedOut.Load() != reading || slow.begun.Load() != 10 {
			t.Errorf("%d read at once, %d timed out and %d ended", reading, timedOut.Load(), slow.begun.Load())
		}
		if !m.shares.TryAcquire(answersInFlight) {
			t.Error("a share was not given back")
		}
	})
}

func TestTheLimitOnAReplyIsExact(t *testing.T) {
	for size, want := range map[int]error{0: nil, 999: nil, 1000: nil, 1001: errTooLarge, 9999: errTooLarge} {
		body, err := readUpTo(make([]byte, 0, 8), strings.NewReader(strings.Repeat("x", size)), 1000)
		if !errors.Is(err, want) || want == nil && len(body) != size {
			t.Errorf("of %d bytes, read %d and got %v", size, len(body), err)
		}
	}
}

func TestAReplyWaitsForRoomForItsCopies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 2 * smallAnswer
		m := newMemory()
		m.copies.TryAcquire(copiesInFlight - size)
		var read atomic.Bool
		go func() {
			limit := newTimeLimit(time.Minute)
			defer limit.release()
			body := io.NopCloser(strings.NewReader(strings.Repeat("x", size)))
			_, free, err := m.read(&http.Response{ContentLength: size, Body: body}, limit)
			free()
			read.Store(err == nil)
		}()
		synctest.Wait()
		early := read.Load()
		m.copies.Release(copiesInFlight - size)
		synctest.Wait()
		if early || !read.Load() || !m.copies.TryAcquire(copiesInFlight) {
			t.Errorf("read without room: %t; with room: %t; or its share was not given back", early, read.Load())
		}
	})
}
