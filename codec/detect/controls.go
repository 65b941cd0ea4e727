package detect

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/utf8fs/utf8fs/codec"
)

// isControl reports whether r is a control character that text has no use for.
// Text does use the bell, backspace, white space, ^Z and escape.
func isControl(r rune) bool {
	const inText = 1<<'\a' | 1<<'\b' | 1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<0x1A | 1<<0x1B
	return r < ' ' && inText>>uint32(r)&1 == uint32(0)
}

// controlCounts counts the NULs and control characters in 8-bit text. Counts of blocks add up.
type controlCounts struct {
	size     int64 // of the text, without its NULs
	controls int64 // other than NUL
	nuls     int64
	// nulRuns leaves out a run at either end: padding, or the hole that rotating a log leaves.
	nulRuns int64
	// burst says that some short stretch has many kinds of controls, as compressed data
	// does, or that one stands beside a NUL, as in a binary number.
	burst bool
}

func (s *controlCounts) merge(t controlCounts) {
	*s = controlCounts{s.size + t.size, s.controls + t.controls, s.nuls + t.nuls, s.nulRuns + t.nulRuns, s.burst || t.burst}
}

const (
	burstSize = 256
	// A format that uses controls as separators, or a chat log as colours, needs only a few kinds.
	burstKinds = 6
)

// countControls looks at a block that has the given line endings.
func countControls(block []byte, endings codec.Endings) controlCounts {
	whiteSpace := endings.LF + 2*endings.CRLF + endings.CR + int64(bytes.Count(block, []byte("\t")))
	if int64(countBelowSpace(block)) == whiteSpace {
		return controlCounts{size: int64(len(block))}
	}
	block = withoutSAUCE(block)
	var s controlCounts
	var kinds uint32 // of the controls since the offset from
	for i, from := nextBelowSpace(block, 0), 0; i < len(block); i = nextBelowSpace(block, i) {
		b := block[i]
		if b == 0 {
			end := i + leadingNULs(block[i:])
			if i > 0 && end < len(block) {
				s.nulRuns++
			}
			s.burst = s.burst || i > 0 && isControl(rune(block[i-1])) || end < len(block) && isControl(rune(block[end]))
			s.nuls += int64(end - i)
			i = end
			continue
		}
		if isControl(rune(b)) {
			if i-from > burstSize {
				from, kinds = i, 0
			}
			kinds |= 1 << b
			s.controls++
			s.burst = s.burst || bits.OnesCount32(kinds) >= burstKinds
		}
		i++
	}
	s.size = int64(len(block)) - s.nuls
	return s
}

const eachByte = 0x0101010101010101

// notBelowSpace sets the top bit of each byte of w that is 20 or more, and clears all other bits.
func notBelowSpace(w uint64) uint64 {
	return (w&(0x7F*eachByte) + 0x60*eachByte | w) & (0x80 * eachByte)
}

func countBelowSpace(p []byte) int {
	others, all := 0, len(p)
	for ; len(p) >= 32; p = p[32:] {
		word := binary.LittleEndian.Uint64
		others += bits.OnesCount64(notBelowSpace(word(p)) | notBelowSpace(word(p[8:]))>>1 |
			notBelowSpace(word(p[16:]))>>2 | notBelowSpace(word(p[24:]))>>3)
	}
	for _, b := range p {
		if b >= ' ' {
			others++
		}
	}
	return all - others
}

// nextBelowSpace returns the index of the first byte below 20 in p[i:], or len(p).
func nextBelowSpace(p []byte, i int) int {
	for ; i+8 <= len(p); i += 8 {
		if below := notBelowSpace(binary.LittleEndian.Uint64(p[i:])) ^ 0x80*eachByte; below != 0 {
			return i + bits.TrailingZeros64(below)/8
		}
	}
	for i < len(p) && p[i] >= ' ' {
		i++
	}
	return i
}

func leadingNULs(p []byte) int {
	i := 0
	for i+8 <= len(p) && binary.LittleEndian.Uint64(p[i:]) == 0 {
		i += 8
	}
	for i < len(p) && p[i] == 0 {
		i++
	}
	return i
}

// withoutSAUCE cuts off the record of 128 bytes, and the comments before it, in
// which ANSI art and NFO files keep their title and size.
func withoutSAUCE(text []byte) []byte {
	const recordSize, mostComments = 128, 255 * 64
	from := max(0, len(text)-recordSize)
	i := bytes.Index(text[from:], []byte("SAUCE00"))
	if i < 0 {
		return text
	}
	text = text[:from+i]
	from = max(0, len(text)-mostComments-len("\x1aCOMNT"))
	if i := bytes.LastIndex(text[from:], []byte("\x1aCOMNT")); i >= 0 {
		return text[:from+i]
	}
	return text
}

// provesBinary reports whether a block with these control characters is too much for any text, whatever the rest holds.
func (s controlCounts) provesBinary() bool {
	return s.controls > 2+s.size/6 || s.nulRuns > 4+s.size/256 || s.nulRuns > 0 && s.burst
}
