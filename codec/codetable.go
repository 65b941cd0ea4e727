package codec

import "unicode/utf8"

// A codeTable maps characters to the codes of an encoding that extends ASCII.
type codeTable struct {
	short [1 << 16]uint16 // codes of one or two bytes in the BMP; 0 if none
	long  map[rune]code   // the others
}

// offer makes c the code that is written for r, unless r has one.
func (t *codeTable) offer(r rune, c code) {
	if _, size := t.encodeRune(r); size > 0 {
		return
	}
	if r <= 0xFFFF && c <= 0xFFFF {
		t.short[r] = uint16(c)
		return
	}
	if t.long == nil {
		t.long = map[rune]code{}
	}
	t.long[r] = c
}

func (t *codeTable) encodeRune(r rune) (code, int) {
	if r < utf8.RuneSelf {
		return code(r), 1
	}
	c := code(t.short[uint16(r)])
	if c == 0 || r > 0xFFFF {
		c = t.long[r]
	}
	return c, c.size()
}

func (t *codeTable) encodeRun(dst, text []byte, crlf bool) (j, i int) {
	lf := stopAt('\n', crlf)
	for i+wordSize <= len(text) && j+wordSize <= len(dst) {
		w := load(text, i)
		if w&0x80 == 0 {
			store(dst, j, w)
			mask := stops(w, lf)
			if mask == 0 {
				i, j = i+wordSize, j+wordSize
				continue
			}
			n := unmarked(mask)
			if i, j = i+n, j+n; text[i] == '\n' {
				if j+1 == len(dst) {
					break
				}
				dst[j], dst[j+1] = '\r', '\n'
				i, j = i+1, j+2
			}
			continue
		}
		r, size := bmpRune(uint32(w))
		c := t.short[r]
		switch {
		case c > 0xFF:
			dst[j], dst[j+1] = byte(c>>8), byte(c)
			j += 2
		case c != 0:
			dst[j] = byte(c)
			j++
		default:
			return j, i
		}
		i += size
	}
	return j, i
}

// bmpRune decodes the UTF-8 character of two or three bytes in the low end of
// w. It returns 0 for anything else, but lets surrogates through.
func bmpRune(w uint32) (r uint16, size int) {
	if w&0xC0C0F0 == 0x8080E0 && w&0x200F != 0 {
		return uint16(w<<12 | w>>2&0xFC0 | w>>16&0x3F), 3
	}
	if w&0xC0E0 == 0x80C0 && w&0x1E != 0 {
		return uint16(w&0x1F<<6 | w>>8&0x3F), 2
	}
	return 0, 0
}
