package zip

import (
	"math/bits"

	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
)

// An expander decodes methods 2 to 5, reduce: matches behind an escape byte, in which
// each byte may be given by its place among the usual followers of the one before.
type expander struct {
	bits       *lz.Bits
	lengthBits int
	followers  [256][]byte
	last       byte
	err        error
}

func newExpander(b *lz.Bits, m *member) (lz.Decode, error) {
	e := &expander{bits: b, lengthBits: 9 - int(m.method)}
	for i := len(e.followers) - 1; i >= 0; i-- {
		for range b.Low(6) {
			e.followers[i] = append(e.followers[i], byte(b.Low(8)))
		}
	}
	return e.decode, nil
}

func (e *expander) next() int {
	usual := e.followers[e.last]
	if len(usual) == 0 || e.bits.Low(1) == 1 {
		e.last = byte(e.bits.Low(8))
	} else if i := e.bits.Low(max(1, bits.Len(uint(len(usual)-1)))); i < len(usual) {
		e.last = usual[i]
	} else {
		e.err = lz.ErrCorrupt
	}
	return int(e.last)
}

func (e *expander) decode(out []byte, goal int) ([]byte, error) {
	const escape, minMatch = 0x90, 3
	for e.err == nil && len(out) < goal {
		b, match := e.next(), 0
		if b == escape {
			match = e.next()
		}
		if match == 0 {
			out = append(out, byte(b))
			continue
		}
		longest := 1<<e.lengthBits - 1
		length := match & longest
		if length == longest {
			length += e.next()
		}
		out = lz.Copy(out, match>>e.lengthBits<<8+e.next()+1, minMatch+length, 0)
	}
	return out, e.err
}
