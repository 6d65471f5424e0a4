// Package pipeline is the contract of a run, which collect and transform share:
// the data folder, the summaries and the exit codes.
package pipeline

import (
	"errors"
	"fmt"
	"slices"
)

// Code is a process exit code. The values are part of the public contract.
type Code int

// The exit codes.
const (
	OK          Code = 0
	LocalFault  Code = 1
	Usage       Code = 2
	BadData     Code = 65
	RetryLater  Code = 75
	BadAccount  Code = 77
	Interrupted Code = 130
	Terminated  Code = 143
)

var byGravity = []Code{OK, RetryLater, BadData, BadAccount, Usage, LocalFault, Interrupted, Terminated}

// Graver returns the code that more urgently needs attention.
func Graver(a, b Code) Code {
	if slices.Index(byGravity, b) > slices.Index(byGravity, a) {
		return b
	}
	return a
}

// Error is an error that knows which exit code it deserves.
type Error struct {
	Code Code
	// Reason is the summary's "stopped" value, if the error ended a run early.
	Reason string
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an error that exits with code.
func Errorf(code Code, format string, args ...any) error {
	return Stopf(code, "", format, args...)
}

// Stopf returns an error that ends a run for the given reason.
func Stopf(code Code, reason, format string, args ...any) error {
	return &Error{Code: code, Reason: reason, Err: fmt.Errorf(format, args...)}
}

// CodeOf returns err's exit code. An error without one is a local fault.
func CodeOf(err error) Code {
	if err == nil {
		return OK
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return LocalFault
}

// GraverError returns the error with the graver code, or a if they tie. If only
// the lesser says why a run stopped, the result says both.
func GraverError(a, b error) error {
	if Graver(CodeOf(a), CodeOf(b)) != CodeOf(a) {
		a, b = b, a
	}
	if ReasonOf(a) == "" && ReasonOf(b) != "" {
		return Stopf(CodeOf(a), ReasonOf(b), "%w; also, %w", a, b)
	}
	return a
}

// ReasonOf returns why err stopped a run, or "" if the run reached its end.
func ReasonOf(err error) string {
	if err == nil {
		return ""
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Reason
	}
	return "local_fault"
}
