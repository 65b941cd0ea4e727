package codec

import "unicode/utf8"

// multiByte is the scheme of an encoding whose characters take one byte or two.
// Encodings with longer codes embed it.
type multiByte struct {
	codeTable
	singles [256]rune // a byte that starts no pair

	// These are indexed by slot.
	pairs [1 << 15]rune   // 0 if the two bytes are no character
	steps [1 << 15]uint32 // UTF-8 in the low three bytes, then the stepSize; 0 off the fast path
	sizes [1 << 15]uint8  // the stepSize alone, in a table that stays in the cache
}

// A stepSize holds a character's length in UTF-8 and a flag for its stored length.
const (
	stepLen  = 0x0F
	stepPair = 0x80
)

// slot numbers the two bytes in the low end of w, of which the first is not
// ASCII. Codes of one row are neighbours.
func slot(w uint64) uint64 { return w&0x7F<<8 | w>>8&0xFF }

func codeSlot(c code) code { return c & 0x7FFF }

// finish derives the fast tables and the codes to write. Where several codes
// stand for one character, one that was offered earlier wins, then the lowest.
func (m *multiByte) finish() *multiByte {
	for b := range 256 {
		switch {
		case b < utf8.RuneSelf:
			m.singles[b] = rune(b)
		case m.singles[b] == 0:
			m.singles[b] = Escape(byte(b))
		default:
			m.offer(m.singles[b], code(b))
			for next := range 256 {
				m.setStep(code(b<<8|next), m.singles[b], 0)
			}
		}
	}
	for i, r := range &m.pairs {
		if r != 0 {
			m.offer(r, code(0x8000|i))
			m.setStep(code(i), r, stepPair)
		}
	}
	return m
}

func (m *multiByte) setStep(c code, r rune, flag uint8) {
	if packed, size := packUTF8(r); size < utf8.UTFMax {
		m.sizes[codeSlot(c)] = size | flag
		m.steps[codeSlot(c)] = packed | uint32(size|flag)<<24
	}
}

func (m *multiByte) decodeRune(p []byte) (rune, int) {
	if len(p) > 1 && p[0] >= utf8.RuneSelf {
		if r := m.pairs[slot(uint64(p[1])<<8|uint64(p[0]))]; r != 0 {
			return r, 2
		}
	}
	return m.singles[p[0]], 1
}

func (m *multiByte) decodeRun(dst, src []byte, crlf bool) (j, i int) {
	cr := stopAt('\r', crlf)
	for i+wordSize < len(src) && j+wordSize <= len(dst) {
		w := load(src, i)
		if w&0x80 == 0 {
			store(dst, j, w)
			mask := stops(w, cr)
			if mask == 0 {
				i, j = i+wordSize, j+wordSize
				continue
			}
			n := unmarked(mask)
			if i, j = i+n, j+n; src[i] == '\r' {
				if src[i+1] == '\n' {
					dst[j] = '\n'
					i++
				}
				i, j = i+1, j+1
			}
			continue
		}
		step := m.steps[slot(w)]
		store32(dst, j, step)
		// Branches, unlike arithmetic, let the next load start before this one ends.
		switch step >> 24 {
		case stepPair | 3:
			i, j = i+2, j+3
		case 0:
			return j, i
		default:
			i, j = i+1+int(step>>31), j+int(step>>24&stepLen)
		}
	}
	return j, i
}

func (m *multiByte) sizeRun(src []byte, crlf bool) (size, i int) {
	const leadBits = 0x0080008000800080
	grown := 0
	for i+wordSize <= len(src) {
		w := load(src, i)
		if w&highBits == 0 {
			i += wordSize
			continue
		}
		if w&leadBits == leadBits {
			t := &m.sizes
			if t[slot(w)]&t[slot(w>>16)]&t[slot(w>>32)]&t[slot(w>>48)] == stepPair|3 {
				i, grown = i+wordSize, grown+4
				continue
			}
		} else if w&0x80 == 0 {
			i += unmarked(w & highBits)
			continue
		}
		step := int(m.sizes[slot(w)])
		if step == 0 {
			break
		}
		stored := 1 + step>>7
		i, grown = i+stored, grown+step&stepLen-stored
	}
	return foldedSize(src, i+grown, i, crlf)
}
