// Package progress tells the user, on stderr, how a run is going: a live line
// on a terminal, and a plain line now and then in a log.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"thresh/pipeline"
	"thresh/pipeline/pace"
	"thresh/pipeline/words"
)

// Tick is how often a run should call Update.
const Tick = 250 * time.Millisecond

const (
	firstLogLine = 10 * time.Second
	logEvery     = time.Minute
)

// Reporter prints messages, each naming its phase. It is safe for concurrent use.
type Reporter struct {
	mu       sync.Mutex
	out      io.Writer
	phase    pipeline.Phase
	terminal int // the descriptor, or -1 for a log
	started  time.Time
	nextLog  time.Time
	nextWait time.Time
	drawn    bool
}

// New returns a reporter that writes to out.
func New(out io.Writer, phase pipeline.Phase) *Reporter {
	r := &Reporter{out: out, phase: phase, terminal: -1, started: time.Now()}
	r.nextLog = r.started.Add(firstLogLine)
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		r.terminal = int(file.Fd())
	}
	return r
}

// Say prints a line that stays.
func (r *Reporter) Say(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.erase()
	fmt.Fprintf(r.out, "%s: %s\n", r.phase, fmt.Sprintf(format, args...))
}

func (r *Reporter) erase() {
	if r.drawn {
		fmt.Fprint(r.out, "\r\x1b[K")
		r.drawn = false
	}
}

// State is a run's progress.
type State struct {
	Counts string
	// Finished is the work done by this run, and Left what remains.
	Finished, Left int
	// WaitingFor names what holds the run up until WaitingUntil.
	WaitingFor   string
	WaitingUntil time.Time
}

// Update shows the state.
func (r *Reporter) Update(state State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	parts := []string{state.Counts}
	wait := state.WaitingUntil.Sub(now)
	if wait > 0 {
		roundedUp := wait.Truncate(time.Second) + time.Second
		parts = append(parts, fmt.Sprintf("waiting %s for %s", words.Span(roundedUp), state.WaitingFor))
	} else if state.Finished > 0 {
		rate := float64(state.Finished) / now.Sub(r.started).Seconds()
		left := words.Seconds(float64(state.Left) / rate).Round(time.Second)
		parts = append(parts, fmt.Sprintf("%.1f/s", rate), words.Span(left)+" left")
	}
	line := fmt.Sprintf("%s: %s", r.phase, strings.Join(parts, ", "))

	if r.terminal >= 0 {
		if width, _, err := term.GetSize(r.terminal); err == nil && width > 2 {
			line = words.Excerpt(line, width-2)
		}
		fmt.Fprint(r.out, "\r", line, "\x1b[K")
		r.drawn = true
		return
	}
	// A log also hears of waits, which would look like a hang.
	if now.After(r.nextLog) || wait > Tick && now.After(r.nextWait) {
		fmt.Fprintln(r.out, line)
		r.nextLog, r.nextWait = now.Add(logEvery), pace.Later(state.WaitingUntil, now.Add(firstLogLine))
	}
}
