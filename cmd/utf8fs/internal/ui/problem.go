// Package ui is how the commands speak: errors with hints, text that is safe in
// a terminal, colour and progress.
package ui

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/utf8fs/utf8fs/records"
)

// Exit ends the program with a status and no message: all has been said.
type Exit int //nolint:errname // it is a status, and often not a failure of ours

// The statuses of utf8fs's own failures.
const (
	Failed     = 1
	WrongUsage = 2
)

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Error is a failure, and the next step that cures it.
type Error struct {
	Err    error
	Hint   string
	Status int
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns a failure.
func Errorf(format string, args ...any) *Error {
	return &Error{Err: fmt.Errorf(format, args...), Status: Failed}
}

// Usagef returns a mistake in the command line.
func Usagef(format string, args ...any) *Error {
	return &Error{Err: fmt.Errorf(format, args...), Status: WrongUsage}
}

// Hintf sets the hint.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// At returns err as a failure of the path that the user knows, in place of any that err names.
func At(path string, err error) *Error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	failure := Errorf("%s: %w", path, err)
	if inner, ok := errors.AsType[*Error](err); ok {
		failure.Hint = inner.Hint
	}
	return failure
}

// Say prints one line of ours to standard error.
func Say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "utf8fs:", Printable(fmt.Sprintf(format, args...)))
}

// Report prints an error, or each of those joined in it, and returns the exit status.
func Report(err error) int {
	if err == nil {
		return 0
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var status int
		for _, each := range joined.Unwrap() {
			status = max(status, Report(each))
		}
		return status
	}
	if status, ok := errors.AsType[Exit](err); ok {
		return int(status)
	}
	if refusal, ok := err.(*records.RefusalError); ok { //nolint:errorlint // one that is wrapped has been put in other words
		WriteEntry(os.Stderr, "utf8fs: ", "utf8fs: ", &refusal.Entry)
		return Failed
	}
	Say("%v", err)
	problem, ok := errors.AsType[*Error](err)
	if !ok {
		return Failed
	}
	if problem.Hint != "" {
		Say("hint: %s", problem.Hint)
	}
	return problem.Status
}

// WriteEntry writes a log entry for people to read. Its first line starts with
// lead, and the others with indent.
func WriteEntry(w io.Writer, lead, indent string, e *records.Entry) {
	what := e.Message
	switch e.Event {
	case records.Refused:
		if !e.Reason.RefusesReading() {
			what = "save refused: " + what
		}
	case records.Folded, records.Normalized:
		what = string(e.Event) + ": " + what
	}
	if e.Program != "" {
		what += " [" + e.Program + "]"
	}
	if e.Path != "" {
		what = e.Place() + ": " + what
	}
	fmt.Fprintln(w, lead+Printable(what))
	for _, c := range e.Candidates {
		fmt.Fprintln(w, indent+Printable(fmt.Sprintf("as %s: %s", c.Encoding, c.Sample)))
	}
	if e.Hint != "" {
		fmt.Fprintln(w, indent+"hint: "+Printable(e.Hint))
	}
	if e.Kept != "" {
		fmt.Fprintln(w, indent+"kept: "+Printable(e.Kept))
	}
}
