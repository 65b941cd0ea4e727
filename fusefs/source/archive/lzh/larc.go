package lzh

import (
	"bytes"

	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
)

// A ring is the recent output of LArc's methods, whose matches name a place in it and not a distance.
type ring struct {
	data []byte // its length is a power of two
	next int
}

func (r *ring) put(out []byte, b byte) []byte {
	r.data[r.next], r.next = b, (r.next+1)&(len(r.data)-1)
	return append(out, b)
}

func (r *ring) repeat(out []byte, from, length int) []byte {
	for i := range length {
		out = r.put(out, r.data[(from+i)&(len(r.data)-1)])
	}
	return out
}

// newLZSDecoder reads a flag, and then a byte or a match.
func newLZSDecoder(b *lz.Bits) lz.Decode {
	const size, longest = 2 << 10, 17
	r := ring{bytes.Repeat([]byte{' '}, size), size - longest}
	return func(out []byte, goal int) ([]byte, error) {
		for len(out) < goal {
			if b.High(1) == 1 {
				out = r.put(out, byte(b.High(8)))
			} else {
				out = r.repeat(out, b.High(11), b.High(4)+2)
			}
		}
		return out, nil
	}
}

// newLZ5Decoder reads the flags eight at a time. Its ring starts with runs and ranges that a file may well have.
func newLZ5Decoder(b *lz.Bits) lz.Decode {
	const size, longest, run = 4 << 10, 18, 13
	r := ring{make([]byte, size), size - longest}
	for i := range 256 {
		copy(r.data[i*run:], bytes.Repeat([]byte{byte(i)}, run))
		r.data[256*run+i], r.data[256*run+511-i] = byte(i), byte(i)
	}
	copy(r.data[r.next-110:], bytes.Repeat([]byte{' '}, 110))
	flags := 1 // the top bit marks their end
	return func(out []byte, goal int) ([]byte, error) {
		for ; len(out) < goal; flags >>= 1 {
			if flags == 1 {
				flags = 1<<8 | b.High(8)
			}
			if first := b.High(8); flags&1 == 1 {
				out = r.put(out, byte(first))
			} else {
				out = r.repeat(out, b.High(4)<<8|first, b.High(4)+3)
			}
		}
		return out, nil
	}
}
