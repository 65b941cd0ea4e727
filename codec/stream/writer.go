// Package stream turns the output of programs into UTF-8.
//
// One stream, and one line of it, may mix UTF-8, UTF-16 of either byte order
// with or without a BOM, and a legacy encoding; the legacy encoding may change
// from line to line. Writes may cut it at any byte.
//
// The output is always valid UTF-8, and no input is an error: a byte that
// nothing explains becomes its [codec.Escape]. Line endings are left alone, and
// a stream that is all UTF-8 text comes out unchanged.
package stream

import (
	"bytes"
	"io"
	"io/fs"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

// How long the bytes of an unfinished line wait for more. Plain UTF-8 has little
// to gain by it. Other text waits until the writer pauses, within a limit.
const (
	plainWait   = 40 * time.Millisecond
	pauseWait   = 250 * time.Millisecond
	longestWait = 2 * time.Second
)

// Options guide the choice of a legacy encoding.
type Options struct {
	// Prefer is the project's or the user's encoding. Legacy text is read in it
	// unless another reads far better.
	Prefer *codec.Encoding
	// Exclude lists encodings that are never chosen.
	Exclude []*codec.Encoding
}

// A Writer decodes what is written to it. Whole lines that leave no doubt go out
// at once, and the rest, such as a prompt, a moment later from another
// goroutine. It is safe for concurrent use, and takes constant memory.
type Writer struct {
	mu      sync.Mutex
	dst     io.Writer
	decoder decoder
	held    []byte
	out     []byte
	timer   *time.Timer
	since   time.Time // when held began to wait; zero if nothing does
	due     time.Time // when it goes out
	err     error     // the first from dst
	closed  bool
}

// NewWriter returns a Writer that writes UTF-8 to dst. The caller must Close it.
func NewWriter(dst io.Writer, o Options) *Writer {
	return &Writer{dst: dst, decoder: decoder{legacy: guesser{Options: o}}}
}

// Write decodes p. It fails only if the destination has, or after Close.
func (w *Writer) Write(p []byte) (int, error) {
	const mouthful = 64 << 10
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return 0, fs.ErrClosed
	}
	n := 0
	for n < len(p) && w.err == nil {
		size := min(len(p)-n, mouthful)
		w.held = append(w.held, p[n:n+size]...)
		if w.emit(flowing) {
			w.since = time.Time{}
		}
		if w.err == nil {
			n += size
		}
	}
	if len(w.held) > 0 && w.err == nil {
		w.schedule()
	}
	return n, w.err
}

// schedule sets the time at which the held bytes go out.
func (w *Writer) schedule() {
	now := time.Now()
	if w.since.IsZero() {
		w.since = now
	}
	wait := min(pauseWait, longestWait-now.Sub(w.since))
	if text := w.held[:len(w.held)-unfinishedUTF8(w.held)]; utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		wait = plainWait - now.Sub(w.since)
	}
	w.due = now.Add(wait)
	if w.timer == nil {
		w.timer = time.AfterFunc(wait, w.flushIfDue)
	} else {
		w.timer.Reset(wait)
	}
}

func (w *Writer) flushIfDue() {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A Write may have moved the deadline while this call waited for the lock.
	if w.err == nil && !w.since.IsZero() && !time.Now().Before(w.due) {
		w.since = time.Time{}
		w.emit(paused)
	}
}

// Close writes out what is held back. It does not close the destination.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	if w.err == nil {
		w.emit(ended)
	}
	w.closed = true
	return w.err
}

// emit decodes as much as it can of what is held, and reports whether that was any.
func (w *Writer) emit(f flow) bool {
	var n int
	w.out, n = w.decoder.decode(w.out[:0], w.held, f)
	w.held = w.held[:copy(w.held, w.held[n:])]
	if len(w.out) > 0 {
		_, w.err = w.dst.Write(w.out)
	}
	return n > 0
}
