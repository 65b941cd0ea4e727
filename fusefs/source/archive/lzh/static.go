package lzh

import "github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"

const (
	literals = 256
	minMatch = 3
	// blank is what the window holds before the first byte.
	blank = ' '

	staticSymbols = literals + 254
	lengthSymbols = 19
)

// A staticDecoder decodes lh4 to lh7: blocks of matches and literals, each with Huffman codes of its own.
type staticDecoder struct {
	bits               *lz.Bits
	symbols, distances lz.Huffman
	left               int // symbols in the block

	// distanceSymbols is how many there are, and countBits the width in which a block says how many it uses.
	distanceSymbols, countBits int
}

func staticMethod(windowBits, countBits int) method {
	return method{history: 1 << windowBits, newDecoder: func(b *lz.Bits) lz.Decode {
		return (&staticDecoder{bits: b, distanceSymbols: windowBits + 1, countBits: countBits}).decode
	}}
}

func (d *staticDecoder) decode(out []byte, goal int) ([]byte, error) {
	for len(out) < goal {
		if d.left == 0 {
			if err := d.startBlock(); err != nil {
				return out, err
			}
			continue
		}
		d.left--
		symbol := d.symbols.Symbol(d.bits)
		if uint(symbol) < literals {
			out = append(out, byte(symbol))
			continue
		}
		distance := d.distances.Symbol(d.bits)
		if symbol < 0 || distance < 0 {
			return out, lz.ErrCorrupt
		}
		if extra := distance - 1; extra > 0 {
			distance = 1<<extra + d.bits.High(extra)
		}
		out = lz.Copy(out, distance+1, symbol-literals+minMatch, blank)
	}
	return out, nil
}

func (d *staticDecoder) startBlock() error {
	d.left = d.bits.High(16)
	// The code in which the symbols' lengths are given is needed only until the distances' is read.
	err := d.readCode(&d.distances, lengthSymbols, 5, func(lengths []uint8) []uint8 {
		if lengths = append(lengths, d.plainLength()); len(lengths) == 3 {
			lengths = append(lengths, make([]uint8, d.bits.High(2))...)
		}
		return lengths
	})
	if err == nil {
		err = d.readCode(&d.symbols, staticSymbols, 9, d.codedLengths)
	}
	if err == nil {
		err = d.readCode(&d.distances, d.distanceSymbols, d.countBits, func(lengths []uint8) []uint8 {
			return append(lengths, d.plainLength())
		})
	}
	if err == nil {
		err = d.bits.Err()
	}
	return err
}

// readCode reads a code of at most so many symbols. more appends the next of their lengths.
func (d *staticDecoder) readCode(code *lz.Huffman, symbols, countBits int, more func([]uint8) []uint8) error {
	count := d.bits.High(countBits)
	if count == 0 {
		only := d.bits.High(countBits)
		if only >= symbols {
			return lz.ErrCorrupt
		}
		code.InitSingle(only)
		return nil
	}
	count = min(count, symbols)
	lengths := make([]uint8, 0, count)
	for len(lengths) < count {
		lengths = more(lengths)
	}
	return code.Init(lengths[:count])
}

// plainLength reads three bits, and from 7 on one more for each that is set.
func (d *staticDecoder) plainLength() uint8 {
	length := d.bits.High(3)
	for length >= 7 && length <= lz.MaxCodeLength && d.bits.Low(1) == 1 {
		length++
	}
	return uint8(length)
}

func (d *staticDecoder) codedLengths(lengths []uint8) []uint8 {
	switch symbol := d.distances.Symbol(d.bits); symbol {
	case 0:
		return append(lengths, 0)
	case 1:
		return append(lengths, make([]uint8, 3+d.bits.High(4))...)
	case 2:
		return append(lengths, make([]uint8, 20+d.bits.High(9))...)
	default:
		return append(lengths, uint8(symbol-2)) // for no symbol, that is too long a length
	}
}
