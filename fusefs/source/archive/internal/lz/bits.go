// Package lz has what the decoders of old compression methods share: bits, Huffman codes,
// and a window of past output.
package lz

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
)

// ErrCorrupt reports packed data that no encoder writes.
var ErrCorrupt = errors.New("its packed data is corrupt")

// Order says which bit of a byte comes first.
type Order bool

// The two orders.
const (
	LowFirst  Order = false
	HighFirst Order = true
)

// Bits reads bits. Past the end it gives zeros, and [Bits.Err] tells.
type Bits struct {
	held  uint64 // the next bit is the lowest, in either order
	count int    // of those held; negative past the end

	unread, buf []byte
	r           io.Reader
	order       Order
	err         error
}

// NewBits returns the bits of r, which has about size bytes.
func NewBits(r io.Reader, size int64, order Order) *Bits {
	return &Bits{r: r, order: order, buf: make([]byte, min(size, 32<<10)/8*8+8)}
}

// Err reports that more bits were taken than there are.
func (b *Bits) Err() error {
	switch {
	case b.count >= 0:
		return nil
	case errors.Is(b.err, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return b.err
}

// Low takes a number of up to 32 bits, whose lowest bit comes first.
func (b *Bits) Low(n int) int {
	if b.count < n {
		b.fill()
	}
	value := b.held & (1<<(n&63) - 1)
	b.drop(n)
	return int(value)
}

// High takes a number of up to 32 bits, whose highest bit comes first.
func (b *Bits) High(n int) int { return int(bits.Reverse32(uint32(b.Low(n))) >> (32 - n)) }

// Align skips to the start of a byte.
func (b *Bits) Align() { b.drop(max(b.count, 0) % 8) }

func (b *Bits) drop(n int) {
	b.held >>= n & 63
	b.count -= n
}

func (b *Bits) fill() {
	if len(b.unread) >= 8 {
		whole := (63 - b.count) / 8
		b.held |= binary.LittleEndian.Uint64(b.unread) & (1<<(8*whole) - 1) << b.count
		b.unread, b.count = b.unread[whole:], b.count+8*whole
		return
	}
	for b.count < 56 && (len(b.unread) > 0 || b.read()) {
		b.held |= uint64(b.unread[0]) << b.count
		b.unread, b.count = b.unread[1:], b.count+8
	}
}

func (b *Bits) read() bool {
	n := 0
	for n == 0 && b.err == nil {
		n, b.err = b.r.Read(b.buf)
	}
	for i := 0; i < n && b.order == HighFirst; i += 8 {
		binary.BigEndian.PutUint64(b.buf[i:], bits.Reverse64(binary.LittleEndian.Uint64(b.buf[i:])))
	}
	b.unread = b.buf[:n]
	return n > 0
}
