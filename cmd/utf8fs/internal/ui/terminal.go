package ui

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// IsTerminal reports whether a person reads f on a screen that can be redrawn.
func IsTerminal(f *os.File) bool {
	return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// Style is a terminal's code for a look.
type Style string

// The looks in use.
const (
	Bold  Style = "1"
	Red   Style = "31"
	Green Style = "32"
)

var colourful = sync.OnceValue(func() bool { return IsTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" })

// Colourful reports whether standard output is painted.
func Colourful() bool { return colourful() }

// SetColour decides that, for output which another process passes on.
func SetColour(on bool) { colourful = func() bool { return on } }

// Paint styles text for standard output, if that is a terminal and NO_COLOR is not set.
func (s Style) Paint(text string) string {
	if !colourful() {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// Progress shows a bar on standard error, if that is a terminal. step counts
// one item, from any goroutine, and done removes the bar.
func Progress(doing string, total int) (step, done func()) {
	const worthShowing = 200
	if total < worthShowing || !IsTerminal(os.Stderr) {
		return func() {}, func() {}
	}
	bar := progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(doing),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
	return func() { _ = bar.Add(1) }, func() { _ = bar.Finish() }
}
