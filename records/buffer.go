package records

import (
	"errors"
	"io"
	"slices"
	"sync"
)

// ErrChanged reports that a file changed while it was being read.
var ErrChanged = errors.New("the file changed while it was read")

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func borrow(size int64) *[]byte {
	buf, _ := buffers.Get().(*[]byte)
	*buf = slices.Grow((*buf)[:0], int(size))[:size]
	return buf
}

func giveBack(buf *[]byte) { buffers.Put(buf) }

func readFull(src io.ReaderAt, p []byte, off int64) error {
	if len(p) == 0 {
		return nil
	}
	n, err := src.ReadAt(p, off)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return ErrChanged
	}
	return err
}

// ReadAll returns the first size bytes of src, or [ErrChanged] if it has fewer.
func ReadAll(src io.ReaderAt, size int64) ([]byte, error) {
	data := make([]byte, size)
	return data, readFull(src, data, 0)
}
