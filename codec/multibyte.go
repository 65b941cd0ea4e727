package codec

import (
	"iter"
	"sync"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec/internal/skim"
)

// multiByte is the scheme of an encoding whose characters take one byte or two.
// Encodings with longer codes embed it.
type multiByte struct {
	singles [256]rune      // a byte that starts no pair
	pairs   *[1 << 15]rune // by slot; 0 if the two bytes are no character

	preferred []iter.Seq[code] // among duplicates, the first of these is written
	*fastTables
}

// fastTables are what finish adds to a multiByte.
type fastTables struct {
	codeTable

	// These are indexed by slot.
	steps [1 << 15]uint32 // UTF-8 in the low three bytes, then the stepSize; 0 off the fast path
	sizes [1 << 15]uint8  // the stepSize alone, in a table that stays in the cache

	common func() *skim.Pairs // the two bytes that become three
}

// A stepSize holds a character's length in UTF-8 and a flag for its stored length.
const (
	stepLen  = 0x0F
	stepPair = 0x80
)

// A slot is a two-byte code without its top bit, which is always set.
const slotMask = 0x7FFF

func codeSlot(c code) code { return c & slotMask }

// finish derives the fast tables and the codes to write. Where several codes
// stand for one character, a preferred one wins, then the lowest.
func (m *multiByte) finish() {
	m.fastTables = new(fastTables)
	clear(m.short[:]) // a new page that is read before it is written faults twice
	for _, area := range m.preferred {
		for c := range area {
			if r := m.pairs[codeSlot(c)]; r != 0 {
				m.offer(r, c)
			}
		}
	}
	for b, r := range &m.singles {
		if _, escaped := Unescape(r); !escaped && b >= utf8.RuneSelf {
			m.offer(r, code(b))
			for next := range 256 {
				m.setStep(code(b<<8|next), r, 0)
			}
		}
	}
	for i, r := range m.pairs {
		if r != 0 {
			m.offer(r, code(0x8000|i))
			m.setStep(code(i), r, stepPair)
		}
	}
	m.common = sync.OnceValue(func() *skim.Pairs {
		return skim.NewPairs(func(lead, trail byte) bool { return m.sizes[codeSlot(code(lead)<<8|code(trail))] == stepPair|3 })
	})
}

func (m *fastTables) setStep(c code, r rune, flag uint8) {
	if packed, size := packUTF8(r); size < utf8.UTFMax {
		m.sizes[codeSlot(c)] = size | flag
		m.steps[codeSlot(c)] = packed | uint32(size|flag)<<24
	}
}

func (m *multiByte) decodeRune(p []byte) (rune, int) {
	if len(p) > 1 && p[0] >= utf8.RuneSelf {
		if r := m.pairs[codeSlot(code(p[0])<<8|code(p[1]))]; r != 0 {
			return r, 2
		}
	}
	return m.singles[p[0]], 1
}

// notCommon marks the lanes of w that are not the common kind of character: two
// bytes that become three. sizes holds each lane's stepSize.
func notCommon(w, sizes uint64) uint64 { return ^w&(0x80*eachLane) | (sizes ^ (stepPair|3)*eachLane) }

func (m *fastTables) decodeRun(dst, src []byte, crlf bool) (j, i int) {
	cr := stopAt('\r', crlf)
	for i+len(window{}) <= len(src) && j+len(window{}) <= len(dst) {
		in, out := (*window)(src[i:i+len(window{}):i+len(window{})]), (*window)(dst[j:j+len(window{}):j+len(window{})])
		w := load(in[:], 0)
		if w&0x80 == 0 {
			n := 0
			mask := copyWord(out, in, 0, cr)
			if mask == 0 {
				if n, mask = wordSize, copyWord(out, in, wordSize, cr); mask == 0 {
					i, j = i+2*wordSize, j+2*wordSize
					continue
				}
			}
			n += unmarked(mask)
			if i, j = i+n, j+n; crlf && in[n] == '\r' {
				if out[n] = '\r'; in[n+1] == '\n' {
					out[n] = '\n'
					i++
				}
				i, j = i+1, j+1
			}
			continue
		}
		at := swapLanes(w)
		a, b, c, d := m.steps[at&slotMask], m.steps[at>>16&slotMask], m.steps[at>>32&slotMask], m.steps[at>>48&slotMask]
		store32(out[:], 0, a)
		store32(out[:], 3, b)
		store32(out[:], 6, c)
		store32(out[:], 9, d)
		bad := notCommon(w, uint64(a>>24)|uint64(b>>24)<<16|uint64(c>>24)<<32|uint64(d>>24)<<48)
		switch n := goodLanes(^w & (0x80 * eachLane)); {
		case bad == 0 && in[8] >= utf8.RuneSelf:
			i, j = i+8, j+12 // constants let the next step start before this one ends
		case goodLanes(bad) >= n:
			out[3*n] = in[2*n]
			extra := printable(in[2*n])
			i, j = i+2*n+extra, j+3*n+extra
		case a == 0:
			return j, i
		default:
			i, j = i+1+int(a>>31), j+int(a>>24&stepLen)
		}
	}
	return j, i
}

// A skimmer is a scheme with a sizeRun that is quicker on long text, but costs
// more to start. It takes at least half a block.
type skimmer interface {
	sizeLines(src []byte, crlf bool) (size, nSrc int)
}

func (m *fastTables) sizeLines(src []byte, crlf bool) (int, int) {
	// Long runs of pairs have few branches to spare.
	n, pairs := m.common().Lines(src[:skim.ChunkSize/4], false)
	if 2*pairs < n-n/8 {
		more, morePairs := m.common().Lines(src[n:], false)
		n, pairs = n+more, pairs+morePairs
	}
	return foldedSize(src, n+pairs, n, crlf)
}

func (m *fastTables) sizeRun(src []byte, crlf bool) (int, int) {
	i, grown := 0, 0
	for t := &m.sizes; i+2*wordSize <= len(src); {
		w := load(src, i)
		if w&highBits == 0 {
			i += wordSize
			continue
		}
		if w&0x80 == 0 {
			i += unmarked(w & highBits)
			w = load(src, i)
		}
		at := swapLanes(w)
		a := t[at&slotMask]
		bad := notCommon(w, uint64(a)|uint64(t[at>>16&slotMask])<<16|uint64(t[at>>32&slotMask])<<32|uint64(t[at>>48&slotMask])<<48)
		if bad == 0 && src[i+8] >= utf8.RuneSelf {
			i, grown = i+8, grown+4
		} else if n := goodLanes(^w & (0x80 * eachLane)); goodLanes(bad) >= n {
			i, grown = i+2*n+printable(src[i+2*n]), grown+n
		} else if stored := 1 + int(a>>7); a != 0 {
			i, grown = i+stored, grown+int(a&stepLen)-stored
		} else {
			break
		}
	}
	return foldedSize(src, i+grown, i, crlf)
}
