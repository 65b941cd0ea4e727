package lz

import (
	"bytes"
	"io"
	"slices"
)

const endOfBlock = 256

// An inflater decodes Deflate64: deflate (RFC 1951) with a window of 64 KiB, two more
// distance codes, and 16 extra bits for the last length code.
type inflater struct {
	bits                *Bits
	literals, distances Huffman
	coded, last         bool // of the block
	stored              int  // bytes left in a stored block
}

// NewDeflate64Reader unpacks up to size bytes of Deflate64.
func NewDeflate64Reader(packed io.Reader, size int64) io.Reader {
	f := &inflater{bits: NewBits(packed, size, LowFirst)}
	return NewReader(f.bits, f.decode, 64<<10, size)
}

func (f *inflater) decode(out []byte, goal int) (_ []byte, err error) {
	for err == nil && len(out) < goal {
		switch {
		case f.coded:
			out, err = f.next(out)
		case f.stored > 0:
			out = append(out, byte(f.bits.Low(8)))
			f.stored--
		case f.last:
			err = io.EOF
		default:
			err = f.startBlock()
		}
	}
	return out, err
}

func (f *inflater) next(out []byte) ([]byte, error) {
	symbol := f.literals.Symbol(f.bits)
	var length int
	switch code := symbol - endOfBlock - 1; {
	case symbol < 0 || code > 28:
		return out, ErrCorrupt
	case symbol < endOfBlock:
		return append(out, byte(symbol)), nil
	case symbol == endOfBlock:
		f.coded = false
		return out, nil
	case code == 28:
		length = 3 + f.bits.Low(16)
	default:
		length = 3 + f.ranged(code, 2)
	}
	code := f.distances.Symbol(f.bits)
	distance := 1 + f.ranged(code, 1)
	if code < 0 || distance > len(out) {
		return out, ErrCorrupt
	}
	return Copy(out, distance, length, 0), nil
}

// ranged returns the number of a code with extra bits, where each doubling has 1<<shift codes.
func (f *inflater) ranged(code, shift int) int {
	extra := code>>shift - 1
	if extra <= 0 {
		return code
	}
	return (1<<shift|code&(1<<shift-1))<<extra + f.bits.Low(extra)
}

func (f *inflater) startBlock() error {
	f.last = f.bits.Low(1) == 1
	switch f.bits.Low(2) {
	case 0:
		f.bits.Align()
		if f.stored = f.bits.Low(16); f.bits.Low(16) == f.stored^0xffff {
			return nil
		}
	case 1:
		run := func(length byte, count int) []byte { return bytes.Repeat([]byte{length}, count) }
		return f.setCodes(slices.Concat(run(8, 144), run(9, 112), run(7, 24), run(8, 8)), run(5, 32))
	case 2:
		return f.readCodes()
	}
	return ErrCorrupt
}

func (f *inflater) setCodes(literals, distances []uint8) error {
	if f.literals.Init(literals) != nil || f.distances.Init(distances) != nil {
		return ErrCorrupt
	}
	f.coded = true
	return f.bits.Err()
}

func (f *inflater) readCodes() error {
	literals, distances := 257+f.bits.Low(5), 1+f.bits.Low(5)
	order := [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	var ofLengths [len(order)]uint8
	for _, symbol := range order[:4+f.bits.Low(4)] {
		ofLengths[symbol] = uint8(f.bits.Low(3))
	}
	if err := f.literals.Init(ofLengths[:]); err != nil {
		return err
	}
	var lengths []uint8
	for len(lengths) < literals+distances {
		switch symbol := f.literals.Symbol(f.bits); {
		case symbol < 0 || symbol == 16 && len(lengths) == 0:
			return ErrCorrupt
		case symbol < 16:
			lengths = append(lengths, uint8(symbol))
		case symbol == 16:
			lengths = Copy(lengths, 1, 3+f.bits.Low(2), 0)
		case symbol == 17:
			lengths = append(lengths, make([]uint8, 3+f.bits.Low(3))...)
		default:
			lengths = append(lengths, make([]uint8, 11+f.bits.Low(7))...)
		}
	}
	if len(lengths) > literals+distances {
		return ErrCorrupt
	}
	return f.setCodes(lengths[:literals], lengths[literals:])
}
