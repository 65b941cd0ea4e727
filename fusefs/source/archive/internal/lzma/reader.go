package lzma

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
)

// PropertiesSize is the size of what an LZMA stream is opened with: a byte for its model, and its window's size.
const PropertiesSize = 5

// Window returns the window's size that LZMA's properties ask for.
func Window(properties []byte) int64 { return int64(binary.LittleEndian.Uint32(properties[1:])) }

type reader struct {
	decoder
	packed  io.Reader
	left    int64
	started bool
	drained bool
	err     error
}

// NewReader unpacks LZMA to size bytes, or to an end mark that comes earlier.
func NewReader(packed io.Reader, properties []byte, size int64) (io.Reader, error) {
	if len(properties) != PropertiesSize {
		return nil, lz.ErrCorrupt
	}
	r := &reader{packed: packed, left: size}
	if err := r.setProperties(properties[0]); err != nil {
		return nil, err
	}
	r.setWindow(min(Window(properties), size))
	r.resetState()
	r.in = make([]byte, min(size, 32<<10)+4*margin)
	return r, nil
}

func (r *reader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	if r.err == nil {
		r.err = r.refill()
	}
	if r.err != nil {
		return 0, r.err
	}
	limit, stop := r.room(int(min(int64(len(p)), r.left))), r.end
	if !r.drained {
		stop -= margin
	}
	from := r.pos
	if r.err = r.decode(limit, stop); r.next > r.end {
		r.err = io.ErrUnexpectedEOF
	}
	r.left -= int64(r.pos - from)
	return copy(p, r.window[from:r.pos]), nil
}

func (r *reader) refill() error {
	if r.drained || r.end-r.next > margin {
		return nil
	}
	kept := copy(r.in, r.in[r.next:r.end])
	n, err := io.ReadFull(r.packed, r.in[kept:len(r.in)-margin])
	r.next, r.end, r.drained = 0, kept+n, errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if err != nil && !r.drained {
		return err
	}
	if !r.started && !r.start() {
		return lz.ErrCorrupt
	}
	r.started = true
	return nil
}
