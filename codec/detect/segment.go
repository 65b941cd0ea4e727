package detect

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"unicode/utf8"
)

// A segment is a stretch of non-ASCII text with a character of context on each
// side. It begins on a character boundary in every candidate encoding.
type segment struct {
	before byte
	text   []byte // from the first high byte to the end of the line
	size   int    // the characters that start in text[:size] are the segment
}

const longestSegment = 20

// nextHigh returns the index of the first byte over 7F in p[i:], or len(p).
func nextHigh(p []byte, i int) int {
	const highBits = 0x8080808080808080
	for ; i+16 <= len(p); i += 16 {
		q := p[i : i+16]
		if a, b := binary.LittleEndian.Uint64(q)&highBits, binary.LittleEndian.Uint64(q[8:])&highBits; a != 0 {
			return i + bits.TrailingZeros64(a)/8
		} else if b != 0 {
			return i + 8 + bits.TrailingZeros64(b)/8
		}
	}
	for i < len(p) && p[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// segments cuts text into segments. Of a long run without spaces, it yields the start.
func segments(text []byte) iter.Seq[segment] {
	return func(yield func(segment) bool) {
		for start := nextHigh(text, 0); start < len(text); {
			end := segmentEnd(text, start)
			p := segment{before: ' ', text: text[start:], size: min(end-start, longestSegment)}
			if start > 0 && !endsInEscape(text[:start]) {
				p.before = text[start-1]
			}
			if !yield(p) {
				return
			}
			start = nextHigh(text, end)
		}
	}
}

// spreadSegments yields segments from all over the lines. Each pass takes so many from the start of each line.
func spreadSegments(block []byte, lines []span, passes ...int) iter.Seq[segment] {
	return func(yield func(segment) bool) {
		width := bits.Len(uint(len(lines)))
		for i := range uint(len(passes)) << width {
			// Counting with the bits reversed visits the middle, the quarters, the eighths.
			n, left := int(bits.Reverse(i)>>(bits.UintSize-width)), passes[i>>width]
			if n >= len(lines) {
				continue
			}
			for p := range segments(lines[n].of(block)) {
				if !yield(p) {
					return
				}
				if left--; left == 0 {
					break
				}
			}
		}
	}
}

// endsInEscape reports whether text's last letter is no part of a word: the n of
// \n, or the m that ends a terminal's colour code.
func endsInEscape(text []byte) bool {
	if len(text) < 2 {
		return false
	}
	a, b := text[len(text)-2], text[len(text)-1]
	return a == '\\' || b == 'm' && (a == '[' || a >= '0' && a <= '9')
}

// segmentEnd finds the second ASCII byte in a row, since the first may be a trail
// byte, or a byte that is never a trail byte.
func segmentEnd(text []byte, start int) int {
	for i := start + 1; i < len(text); i++ {
		b := text[i]
		if b < utf8.RuneSelf && (text[i-1] < utf8.RuneSelf || b <= ' ') {
			return i + 1
		}
	}
	return len(text)
}

// A key tells segments apart: by all their bytes, and by those over 7F alone.
type key struct{ whole, high uint32 }

func (p segment) key() key {
	const prime = 0x01000193 // FNV's
	k := key{whole: uint32(p.before)}
	for _, b := range p.text[:p.size] {
		k.whole = k.whole*prime ^ uint32(b)
		if b >= utf8.RuneSelf {
			k.high = k.high*prime ^ uint32(b)
		}
	}
	return k
}

// A segmentSet holds the keys of the segments seen so far.
type segmentSet []key

// addIfNew records p unless it is a repeat, or the same non-ASCII text in
// yet another context, which would only multiply an error in its price.
func (m *segmentSet) addIfNew(p segment) bool {
	const mostSettings = 3
	k, settings := p.key(), 0
	for _, old := range *m {
		if old.high == k.high {
			if settings++; old.whole == k.whole || settings == mostSettings {
				return false
			}
		}
	}
	*m = append(*m, k)
	return true
}

// highBytes counts the segment's bytes over 7F.
func (p segment) highBytes() int { return countHigh(p.text[:p.size]) }

func countHigh(text []byte) int {
	n := 0
	for _, b := range text {
		n += int(b >> 7)
	}
	return n
}
