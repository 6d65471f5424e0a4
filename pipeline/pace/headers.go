package pace

import (
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Wait is how long a server asked us to stay away.
type Wait struct {
	Duration time.Duration
	Given    bool
}

// RetryAfter reads Retry-After, as seconds or a date, or its finer variant Retry-After-Ms.
func RetryAfter(header http.Header, now time.Time) Wait {
	if wait := ParseWait(header.Get("Retry-After-Ms")+"ms", now); wait.Given {
		return wait
	}
	return ParseWait(header.Get("Retry-After"), serverTime(header, now))
}

// serverTime corrects now if the server's clock is plainly not ours.
func serverTime(header http.Header, now time.Time) time.Time {
	if date, err := http.ParseTime(header.Get("Date")); err == nil && now.Sub(date).Abs() > 2*time.Second {
		return date
	}
	return now
}

// ParseWait reads a wait as servers write it: seconds, a duration such as
// 6m0s, a Unix time, or a date. A time in the past is no wait given.
func ParseWait(text string, now time.Time) Wait {
	const firstUnixTime, longest = 1e9, 10 * 365 * 24 * 3600
	text = strings.TrimSpace(text)
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(seconds) {
		if seconds >= firstUnixTime*1000 {
			seconds /= 1000
		}
		if seconds >= firstUnixTime {
			seconds -= float64(now.UnixMilli()) / 1000
		}
		return given(time.Duration(min(max(seconds, -1), longest) * float64(time.Second)))
	}
	if duration, err := time.ParseDuration(text); err == nil {
		return given(duration)
	}
	if date, err := http.ParseTime(text); err == nil {
		return given(date.Sub(now))
	}
	if date, err := time.Parse(time.RFC3339, text); err == nil {
		return given(date.Sub(now))
	}
	return Wait{}
}

func given(duration time.Duration) Wait { return Wait{max(duration, 0), duration >= 0} }

// Quota is how many more requests a server will take before Reset. The zero value means that it did not say.
type Quota struct {
	Remaining int
	Reset     time.Time
}

var quotaHeaders = []struct {
	remaining, reset string
	inTokens         bool
}{
	{"X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests", false},
	{"X-Ratelimit-Remaining-Tokens", "X-Ratelimit-Reset-Tokens", true},
	{"Anthropic-Ratelimit-Requests-Remaining", "Anthropic-Ratelimit-Requests-Reset", false},
	{"Anthropic-Ratelimit-Tokens-Remaining", "Anthropic-Ratelimit-Tokens-Reset", true},
	{"X-Ratelimit-Remaining", "X-Ratelimit-Reset", false},
	{"Ratelimit-Remaining", "Ratelimit-Reset", false},
}

var ietfQuota = regexp.MustCompile(`\b(?:r|remaining)=(\d+).*?\b(?:t|reset)=(\d+)`)

// ReadQuota returns the tightest limit in the rate-limit headers, for requests of about the given tokens.
func ReadQuota(header http.Header, now time.Time, tokens int) Quota {
	var tightest Quota
	consider := func(remaining, reset string, each int) {
		left, err := strconv.Atoi(remaining)
		if err != nil {
			return
		}
		wait := ParseWait(reset, serverTime(header, now))
		if wait.Given && (tightest.Reset.IsZero() || left/each < tightest.Remaining) {
			tightest = Quota{left / each, now.Add(wait.Duration)}
		}
	}
	for _, names := range quotaHeaders {
		each := 1
		if names.inTokens {
			each = max(tokens, 1)
		}
		consider(header.Get(names.remaining), header.Get(names.reset), each)
	}
	if match := ietfQuota.FindStringSubmatch(header.Get("Ratelimit")); match != nil {
		consider(match[1], match[2], 1)
	}
	return tightest
}
