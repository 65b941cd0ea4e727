package zip

import (
	"bytes"

	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
)

const (
	flagLargeWindow   = 1 << 1
	flagCodedLiterals = 1 << 2

	implodeSymbols = 64 // of lengths, and of the high bits of distances
)

// An exploder decodes method 6, implode: matches and literals under codes that are fixed for the entry.
type exploder struct {
	bits                         *lz.Bits
	literals, lengths, distances lz.Huffman
	codedLiterals                bool
	lowBits, minMatch            int
}

func newExploder(b *lz.Bits, m *member) (_ lz.Decode, err error) {
	e := &exploder{bits: b, lowBits: 6, minMatch: 2, codedLiterals: m.flags&flagCodedLiterals != 0}
	if m.flags&flagLargeWindow != 0 {
		e.lowBits++
	}
	if e.codedLiterals {
		e.minMatch, err = 3, e.readCode(&e.literals, 256)
	}
	for _, code := range []*lz.Huffman{&e.lengths, &e.distances} {
		if err == nil {
			err = e.readCode(code, implodeSymbols)
		}
	}
	return e.decode, err
}

func (e *exploder) readCode(code *lz.Huffman, symbols int) error {
	var lengths []uint8
	for range 1 + e.bits.Low(8) {
		length, count := 1+e.bits.Low(4), 1+e.bits.Low(4)
		lengths = append(lengths, bytes.Repeat([]byte{byte(length)}, count)...)
	}
	if len(lengths) != symbols {
		return lz.ErrCorrupt
	}
	code.Inverted = true
	return code.Init(lengths)
}

func (e *exploder) decode(out []byte, goal int) ([]byte, error) {
	for len(out) < goal {
		if e.bits.Low(1) == 1 {
			literal := e.literal()
			if literal < 0 {
				return out, lz.ErrCorrupt
			}
			out = append(out, byte(literal))
			continue
		}
		low, high, length := e.bits.Low(e.lowBits), e.distances.Symbol(e.bits), e.lengths.Symbol(e.bits)
		if high < 0 || length < 0 {
			return out, lz.ErrCorrupt
		}
		if length == implodeSymbols-1 {
			length += e.bits.Low(8)
		}
		out = lz.Copy(out, high<<e.lowBits+low+1, e.minMatch+length, 0)
	}
	return out, nil
}

func (e *exploder) literal() int {
	if e.codedLiterals {
		return e.literals.Symbol(e.bits)
	}
	return e.bits.Low(8)
}
