package codec

import (
	"encoding/binary"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// singleByte is the scheme of an encoding with one byte for each character.
type singleByte struct {
	*codeTable
	runes [256]rune
	utf8  [256]uint32 // each rune's UTF-8, first byte lowest
	sizes [256]uint8  // and its length
}

func buildASCII() scheme { return newSingleByte(func(byte) rune { return utf8.RuneError }) }

func codePage(page *charmap.Charmap) func() scheme {
	return func() scheme {
		iso := strings.HasPrefix(page.String(), "ISO")
		return newSingleByte(func(b byte) rune {
			if iso && b < 0xA0 {
				return rune(b) // the C1 controls, which x/text leaves out
			}
			return page.DecodeByte(b)
		})
	}
}

func newSingleByte(decodeHigh func(byte) rune) *singleByte {
	s := new(singleByte)
	for b := range 256 {
		r := rune(b)
		if b >= utf8.RuneSelf {
			if r = decodeHigh(byte(b)); r == utf8.RuneError {
				r = Escape(byte(b))
			}
		}
		s.runes[b] = r
		s.utf8[b], s.sizes[b] = packUTF8(r)
	}
	return s
}

func (s *singleByte) finish() {
	s.codeTable = &codeTable{twoByte: sync.OnceValue(func() *twoByteEncoder { return newTwoByteEncoder(&s.runes) })}
	for b, r := range &s.runes {
		if _, escaped := Unescape(r); !escaped && b >= utf8.RuneSelf {
			s.offer(r, code(b))
		}
	}
}

func packUTF8(r rune) (packed uint32, size uint8) {
	var buf [utf8.UTFMax]byte
	n := utf8.EncodeRune(buf[:], r)
	return binary.LittleEndian.Uint32(buf[:]), uint8(n)
}

func (s *singleByte) decodeRune(p []byte) (rune, int) { return s.runes[p[0]], 1 }

func (s *singleByte) decodeRun(dst, src []byte, crlf bool) (j, i int) {
	cr := stopAt('\r', crlf)
	for i+wordSize < len(src) && j+wordSize*utf8.UTFMax <= len(dst) {
		w := load(src, i)
		store(dst, j, w)
		mask := stops(w, cr)
		switch {
		case mask == 0:
			i, j = i+wordSize, j+wordSize
		case mask&(mask-1) != 0 && (!crlf || zeroBytes(w^cr) == 0):
			// In Cyrillic or Greek, looking up every byte beats branching on each.
			j += s.decodeWord((*[wordSize * utf8.UTFMax]byte)(dst[j:]), w)
			i += wordSize
		default:
			n := unmarked(mask)
			i, j = i+n, j+n
			if src[i] == '\r' && src[i+1] == '\n' {
				i++
			}
			store32(dst, j, s.utf8[src[i]])
			i, j = i+1, j+int(s.sizes[src[i]])
		}
	}
	return j, i
}

func (s *singleByte) decodeWord(dst *[wordSize * utf8.UTFMax]byte, w uint64) int {
	j := 0
	for range wordSize / 2 {
		a, b := byte(w), byte(w>>8)
		store32(dst[:], j, s.utf8[a])
		j += int(s.sizes[a])
		store32(dst[:], j, s.utf8[b])
		j += int(s.sizes[b])
		w >>= 16
	}
	return j
}

func (s *singleByte) sizeRun(src []byte, crlf bool) (size, i int) {
	for ; i+wordSize <= len(src); i += wordSize {
		w := load(src, i)
		if w&highBits == 0 {
			size += wordSize
			continue
		}
		t := &s.sizes
		size += int(t[byte(w)] + t[byte(w>>8)] + t[byte(w>>16)] + t[byte(w>>24)] +
			t[byte(w>>32)] + t[byte(w>>40)] + t[byte(w>>48)] + t[w>>56])
	}
	return foldedSize(src, size, i, crlf)
}
