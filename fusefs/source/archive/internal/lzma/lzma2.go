package lzma

import (
	"errors"
	"io"
	"slices"

	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
)

// The first byte of an LZMA2 chunk. A packed chunk resets all that those below it do.
const (
	chunkEnd           = 0x00
	chunkStoredReset   = 0x01
	chunkStored        = 0x02
	chunkPacked        = 0x80
	chunkNewState      = 0xa0
	chunkNewProperties = 0xc0
	chunkNewWindow     = 0xe0
)

type reader2 struct {
	decoder
	packed io.Reader
	left   int // of the chunk
	stored bool
	// hasWindow and hasProperties tell that the chunks so far have set them.
	hasWindow, hasProperties bool
	err                      error
}

// Window2 returns the window's size that LZMA2's property asks for.
func Window2(property byte) int64 { return int64(2|property&1) << (min(property, 40)/2 + 11) }

// NewReader2 unpacks LZMA2. It reads no further than the end of it.
func NewReader2(packed io.Reader, window int64) io.Reader {
	r := &reader2{}
	r.reset(packed, window)
	return r
}

func (r *reader2) reset(packed io.Reader, window int64) {
	r.packed, r.left, r.hasWindow, r.err = packed, 0, false, nil
	r.setWindow(window)
}

func (r *reader2) Read(p []byte) (int, error) {
	if r.err == nil && r.left == 0 {
		r.err = r.nextChunk()
	}
	if r.err != nil {
		return 0, r.err
	}
	limit := r.room(min(len(p), r.left))
	from := r.pos
	if r.stored {
		r.pos, r.next = limit, r.next+copy(r.window[from:limit], r.in[r.next:])
	} else {
		r.err = r.decode(limit, r.end)
	}
	r.left -= r.pos - from
	endsEvenly := r.next == r.end && r.pending == 0
	if errors.Is(r.err, io.EOF) || r.next > r.end || r.err == nil && r.left == 0 && !endsEvenly {
		r.err = lz.ErrCorrupt
	}
	return copy(p, r.window[from:r.pos]), nil
}

// take reads the next n bytes as the decoder's input.
func (r *reader2) take(n int) error {
	r.in, r.next, r.end = slices.Grow(r.in[:0], n+margin)[:n+margin], 0, n
	return readFull(r.packed, r.in[:n])
}

func readFull(r io.Reader, p []byte) error {
	_, err := io.ReadFull(r, p)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *reader2) nextChunk() error {
	if err := r.take(1); err != nil {
		return err
	}
	control := r.in[0]
	switch {
	case control == chunkEnd:
		return io.EOF
	case control == chunkStoredReset || control >= chunkNewWindow:
		r.pos, r.wrapped, r.hasWindow, r.hasProperties = 0, false, true, false
	case !r.hasWindow || control > chunkStored && control < chunkPacked:
		return lz.ErrCorrupt
	}
	var err error
	if r.left, err = r.size(); err != nil {
		return err
	}
	if r.stored = control < chunkPacked; r.stored {
		return r.take(r.left)
	}
	r.left += int(control&0x1f) << 16
	return r.startPacked(control)
}

func (r *reader2) size() (int, error) {
	err := r.take(2)
	return int(r.in[0])<<8 + int(r.in[1]) + 1, err
}

func (r *reader2) startPacked(control byte) error {
	packed, err := r.size()
	if err == nil && control >= chunkNewProperties {
		err = r.take(1)
		r.hasProperties = r.setProperties(r.in[0]) == nil && r.lc+r.lp <= 4
	}
	if err == nil {
		err = r.take(packed)
	}
	if err != nil {
		return err
	}
	if !r.hasProperties || !r.start() {
		return lz.ErrCorrupt
	}
	if control >= chunkNewState {
		r.resetState()
	}
	return nil
}
