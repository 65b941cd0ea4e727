package child

import (
	"errors"
	"io"
	"os"
	"time"
)

// Once the program has ended, its output is read for this much waiting, or this
// many bytes: all that a pipe can hold. A process that it left behind may keep
// the pipe open for ever.
const (
	lingerTime  = 200 * time.Millisecond
	lingerBytes = 1 << 20
)

// Output carries what a program writes to a filter.
type Output struct {
	// Input is the end that the program gets.
	Input *os.File

	pipe   *os.File
	copied chan error
}

// NewOutput starts to copy to filter, which it closes at the end.
func NewOutput(filter io.WriteCloser) (*Output, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &Output{Input: w, pipe: r, copied: make(chan error, 1)}
	go func() {
		_, err := io.Copy(filter, struct{ io.Reader }{r}) // the wrapper keeps Read's own errors
		if errors.Is(err, os.ErrDeadlineExceeded) {
			_, err = io.Copy(filter, io.LimitReader(&lingering{r, lingerTime}, lingerBytes))
		}
		o.copied <- errors.Join(err, r.Close(), filter.Close())
	}()
	return o, nil
}

// Finish is called when the program has ended, and returns when its output is passed on.
func (o *Output) Finish() error {
	err := o.Input.Close()
	_ = o.pipe.SetReadDeadline(time.Now()) // the copy may have ended and closed it
	return errors.Join(err, <-o.copied)
}

// lingering reads until its patience is used up. Only waiting for the pipe
// counts, so a slow reader of our own output loses nothing.
type lingering struct {
	pipe     *os.File
	patience time.Duration
}

func (l *lingering) Read(p []byte) (int, error) {
	start := time.Now()
	if err := l.pipe.SetReadDeadline(start.Add(l.patience)); err != nil {
		return 0, err
	}
	n, err := l.pipe.Read(p)
	if l.patience -= time.Since(start); errors.Is(err, os.ErrDeadlineExceeded) {
		err = io.EOF
	}
	return n, err
}
