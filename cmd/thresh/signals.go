package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"thresh/pipeline"
)

// drains is what a command that can wind down looks for in its context.
type drains struct{}

// watchSignals returns a context that the first signal cancels, and a channel
// that gets the exit code when the process should quit at once: on the second
// signal, or on the first if no command has asked to drain.
func watchSignals(stderr io.Writer) (context.Context, <-chan pipeline.Code) {
	signals, quit, draining := make(chan os.Signal, 2), make(chan pipeline.Code), make(chan struct{}, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancelCause(context.WithValue(context.Background(), drains{}, draining))
	go func() {
		code := pipeline.Interrupted
		if <-signals == syscall.SIGTERM {
			code = pipeline.Terminated
		}
		if len(draining) > 0 {
			fmt.Fprintln(stderr, "\nthresh: finishing what is in flight and saving; signal again to quit now")
			cancel(pipeline.Stopf(code, "interrupted", "interrupted"))
			<-signals
		}
		quit <- code
	}()
	return ctx, quit
}

// drainOnSignal makes the first signal cancel ctx rather than end the process.
func drainOnSignal(ctx context.Context) {
	draining, _ := ctx.Value(drains{}).(chan struct{})
	select {
	case draining <- struct{}{}:
	default:
	}
}
