package codec

import (
	"encoding/binary"
	"math/bits"
)

// These helpers treat eight bytes as one word. A mask has the top bit set in
// each byte that it marks.

const (
	wordSize = 8
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

func load(p []byte, i int) uint64 { return binary.LittleEndian.Uint64(p[i : i+8 : i+8]) }

func store(p []byte, i int, w uint64) { binary.LittleEndian.PutUint64(p[i:i+8:i+8], w) }

func store32(p []byte, i int, w uint32) { binary.LittleEndian.PutUint32(p[i:i+4:i+4], w) }

// zeroBytes marks the bytes of w that are zero.
func zeroBytes(w uint64) uint64 {
	const lowBits = 0x7F * eachByte
	return ^((w&lowBits + lowBits) | w) & highBits
}

// stopAt returns the pattern with which stops also marks b, if wanted.
func stopAt(b byte, wanted bool) uint64 {
	if !wanted {
		return highBits
	}
	return uint64(b) * eachByte
}

// stops marks the first byte of w that is not ASCII or is in the pattern. Later
// marks may be false.
func stops(w, pattern uint64) uint64 {
	x := w ^ pattern
	return ((x-eachByte)&^x | w) & highBits
}

// unmarked returns the number of bytes before a mask's first mark.
func unmarked(mask uint64) int { return bits.TrailingZeros64(mask) / 8 }

// asciiLen returns the number of ASCII bytes that p starts with.
func asciiLen(p []byte) int {
	i := 0
	for ; i+wordSize <= len(p); i += wordSize {
		if high := load(p, i) & highBits; high != 0 {
			return i + unmarked(high)
		}
	}
	for i < len(p) && p[i] < 0x80 {
		i++
	}
	return i
}

// copyWord copies the word at offset i, and returns its stops.
func copyWord(dst, src *window, i int, pattern uint64) uint64 {
	w := binary.LittleEndian.Uint64(src[i:])
	binary.LittleEndian.PutUint64(dst[i:], w)
	return stops(w, pattern)
}

// printable is 1 for the ASCII bytes from the space on, else 0. Taking such a
// byte along with the word before it spares a branch that is hard to predict.
func printable(b byte) int { return int((uint32(b-' ') - 0x60) >> 31) }

// countCRLF counts the CRLF pairs in p.
func countCRLF(p []byte) int {
	pairsAt := func(p *[4*wordSize + 1]byte, i int) uint64 {
		return zeroBytes((load(p[:], i)^'\r'*eachByte)|(load(p[:], i+1)^'\n'*eachByte)) >> 7
	}
	n := 0
	for ; len(p) > 4*wordSize; p = p[4*wordSize:] {
		q := (*[4*wordSize + 1]byte)(p)
		n += int((pairsAt(q, 0) + pairsAt(q, 8) + pairsAt(q, 16) + pairsAt(q, 24)) * eachByte >> 56)
	}
	for i := 1; i < len(p); i++ {
		if p[i-1] == '\r' && p[i] == '\n' {
			n++
		}
	}
	return n
}

// foldedSize finishes a sizeRun that found size bytes of text in src[:n], for an
// encoding in which CR and LF are never part of another character.
func foldedSize(src []byte, size, n int, crlf bool) (int, int) {
	if !crlf {
		return size, n
	}
	if n > 0 && src[n-1] == '\r' {
		size, n = size-1, n-1 // its LF may follow
	}
	return size - countCRLF(src[:n]), n
}
