package lz

import (
	"math/bits"
	"slices"
)

const (
	// MaxCodeLength is the most bits in a code.
	MaxCodeLength = 16

	quickBits  = 10
	lengthBits = 4
)

// Huffman is a canonical prefix code: shorter codes come first, and then lower symbols.
type Huffman struct {
	// Inverted, set before Init, tells that each bit of a code is stored as its opposite.
	Inverted bool

	// quick has 1 + symbol<<lengthBits + length for the codes of up to quickBits, and else 0.
	quick  [1 << quickBits]uint16
	counts [MaxCodeLength + 1]int
	sorted []uint16 // symbols in the order of their codes
}

// Init sets the length of each symbol's code, 0 for a symbol that has none. Codes may be left over.
func (h *Huffman) Init(lengths []uint8) error {
	clear(h.quick[:])
	clear(h.counts[:])
	for _, length := range lengths {
		if length > MaxCodeLength {
			return ErrCorrupt
		}
		h.counts[length]++
	}
	var nextCode, nextIndex [MaxCodeLength + 2]int
	for length := 1; length <= MaxCodeLength; length++ {
		end := nextCode[length] + h.counts[length]
		if end > 1<<length {
			return ErrCorrupt
		}
		nextCode[length+1], nextIndex[length+1] = end<<1, nextIndex[length]+h.counts[length]
	}
	h.sorted = slices.Grow(h.sorted[:0], len(lengths))[:len(lengths)]
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		code := uint16(nextCode[length])
		h.sorted[nextIndex[length]] = uint16(symbol)
		nextCode[length]++
		nextIndex[length]++
		if h.Inverted {
			code = ^code
		}
		for i := int(bits.Reverse16(code << (16 - length))); length <= quickBits && i < len(h.quick); i += 1 << length {
			h.quick[i] = 1 + uint16(symbol)<<lengthBits + uint16(length)
		}
	}
	return nil
}

// InitSingle makes a code of one symbol, which takes no bits.
func (h *Huffman) InitSingle(symbol int) {
	for i := range h.quick {
		h.quick[i] = 1 + uint16(symbol)<<lengthBits
	}
}

// Symbol takes one code. It returns -1 for bits that are none.
func (h *Huffman) Symbol(b *Bits) int {
	if b.count < MaxCodeLength {
		b.fill()
	}
	if entry := int(h.quick[b.held%(1<<quickBits)]) - 1; entry >= 0 {
		b.drop(entry & (1<<lengthBits - 1))
		return entry >> lengthBits
	}
	held := b.held
	if h.Inverted {
		held = ^held
	}
	for length, rank, index := 1, 0, 0; length <= MaxCodeLength; length++ {
		rank, held = rank<<1|int(held&1), held>>1
		if rank < h.counts[length] {
			b.drop(length)
			return int(h.sorted[index+rank])
		}
		rank, index = rank-h.counts[length], index+h.counts[length]
	}
	return -1
}
