package lz

import (
	"io"
	"slices"
)

// chunk is about how much is decoded at a time.
const chunk = 128 << 10

// Decode appends to out, which ends with the earlier output, until that is at least goal
// bytes long. It returns io.EOF if the data marks its own end.
type Decode func(out []byte, goal int) ([]byte, error)

type reader struct {
	decode  Decode
	bits    *Bits
	history int
	left    int64
	out     []byte
	read    int // of out
	err     error
}

// NewReader returns up to size bytes from a decoder that takes its input from b and looks
// back at most history bytes.
func NewReader(b *Bits, decode Decode, history int, size int64) io.Reader {
	const overshoot = 512
	return &reader{decode: decode, bits: b, history: history, left: size, out: make([]byte, 0, min(size, chunk)+overshoot)}
}

func (r *reader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	for r.read == len(r.out) {
		if r.err != nil {
			return 0, r.err
		}
		if len(r.out) > 2*r.history {
			r.out = slices.Delete(r.out, 0, len(r.out)-r.history)
		}
		r.read = len(r.out)
		r.out, r.err = r.decode(r.out, r.read+int(min(r.left, chunk)))
		if err := r.bits.Err(); err != nil {
			r.out, r.err = r.out[:r.read], err
		}
	}
	n := copy(p[:min(int64(len(p)), r.left)], r.out[r.read:])
	r.read += n
	r.left -= int64(n)
	return n, nil
}

// Copy appends length bytes from distance bytes back. What lies before the start reads as blank.
func Copy(out []byte, distance, length int, blank byte) []byte {
	for ; length > 0 && distance > len(out); length-- {
		out = append(out, blank)
	}
	for from := len(out) - distance; length > 0; {
		n := min(length, len(out)-from)
		out = append(out, out[from:from+n]...)
		length -= n
	}
	return out
}
