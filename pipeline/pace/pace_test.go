package pace

import (
	"fmt"
	"math"
	"net/http"
	"testing"
	"time"
)

var (
	epoch  = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	policy = Retry{Retries: 5, First: time.Second, MaxWait: 5 * time.Minute}
)

// A limiter admits a request at a time, in seconds, or refuses it.
type limiter func(at float64) bool

func bucket(rate, size float64) limiter {
	tokens, filled := size, 0.0
	return func(at float64) bool {
		if tokens, filled = min(size, tokens+(at-filled)*rate), at; tokens < 1 {
			return false
		}
		tokens--
		return true
	}
}

func window(rate float64) limiter {
	counts := map[float64]float64{}
	return func(at float64) bool {
		counts[math.Floor(at)]++
		return counts[math.Floor(at)] <= rate
	}
}

// The clock here is simulated, so this measures the policy and not the machine.
func TestAutoHoldsMostOfTheLimit(t *testing.T) {
	for _, rate := range []float64{10, 50, 400} {
		for name, admit := range map[string]limiter{
			"bucket":       bucket(rate, rate),
			"small bucket": bucket(rate, 3),
			"large bucket": bucket(rate, 10*rate),
			"window":       window(rate),
		} {
			t.Run(fmt.Sprint(name, rate), func(t *testing.T) {
				const seconds = 300
				var gate Gate
				answered, refused := 0.0, 0.0
				for now := epoch; now.Sub(epoch) < seconds*time.Second; {
					opens, _ := gate.Opens()
					started := Later(now, opens)
					gate.Start(started, Auto)
					if now = started.Add(time.Millisecond); admit(started.Sub(epoch).Seconds()) {
						gate.Answered(now, Quota{})
						answered++
					} else if refused++; gate.Refused(started, now, Wait{time.Second, true}, policy) != nil {
						t.Fatal("the gate gave up")
					}
				}
				if share := answered / (rate * seconds); share < 0.9 || refused/(answered+refused) > 0.02 {
					t.Errorf("held %.1f%% of the limit with %.1f%% refused", 100*share, 100*refused/(answered+refused))
				}
			})
		}
	}
}

func TestBackoffDoublesAndEnds(t *testing.T) {
	var b Backoff
	for want := time.Second; want <= 16*time.Second; want *= 2 {
		if wait, ok := b.Fail(policy); !ok || wait < want*8/10 || wait > want*12/10 {
			t.Errorf("got %s, %v; want about %s", wait, ok, want)
		}
	}
	if _, ok := b.Fail(policy); ok {
		t.Error("there was a sixth retry")
	}
}

func TestRequestsInFlightShareOneRefusal(t *testing.T) {
	var gate Gate
	for range 8 {
		gate.Start(epoch, 0)
	}
	for i := range 8 {
		if _, open := gate.Opens(); open != (i == 0) {
			t.Errorf("after %d refusals, open is %v", i, open)
		}
		if err := gate.Refused(epoch, epoch.Add(time.Millisecond), Wait{}, policy); err != nil {
			t.Fatal(err)
		}
	}
	if wait := gate.PausedUntil().Sub(epoch); wait > 1300*time.Millisecond {
		t.Errorf("the pause grew to %s", wait)
	}
}

func TestWaitsAsServersWriteThem(t *testing.T) {
	for text, want := range map[string]Wait{
		"7": {7 * time.Second, true}, "0.5": {time.Second / 2, true}, "6m0s": {6 * time.Minute, true}, "0": {0, true},
		"Tue, 01 Jan 2030 00:00:09 GMT": {9 * time.Second, true}, "2030-01-01T00:00:03Z": {3 * time.Second, true},
		fmt.Sprint(epoch.Unix() + 4): {4 * time.Second, true},
		"soon":                       {}, "-1": {}, "NaN": {}, "": {}, "Mon, 01 Jan 2001 00:00:00 GMT": {},
	} {
		if got := ParseWait(text, epoch); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
	skewed := http.Header{"Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}, "Retry-After": {"Mon, 01 Jan 2001 00:00:05 GMT"}}
	if got := RetryAfter(skewed, epoch); got.Duration != 5*time.Second {
		t.Errorf("with a skewed clock: got %v", got)
	}
	limits := http.Header{
		"Ratelimit":                    {`"default";r=9;t=30`},
		"X-Ratelimit-Remaining-Tokens": {"500"},
		"X-Ratelimit-Reset-Tokens":     {"2s"},
	}
	if got := ReadQuota(limits, epoch, 100); got != (Quota{5, epoch.Add(2 * time.Second)}) {
		t.Errorf("the tightest quota: got %v", got)
	}
}

func TestNoMinuteHasMoreThanItsTokens(t *testing.T) {
	w := TokenWindow{PerMinute: 1000}
	now := epoch
	for i := range 9 {
		if now = Later(now, w.Opens(300)); now.Sub(epoch) != time.Duration(i/3)*time.Minute {
			t.Fatalf("request %d starts after %s", i, now.Sub(epoch))
		}
		w.Spend(now, 300)
	}
	if opens := w.Opens(5000); opens.Sub(now) != time.Minute {
		t.Errorf("a request over the limit waits %s", opens.Sub(now))
	}
}
