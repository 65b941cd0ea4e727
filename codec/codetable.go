package codec

import "unicode/utf8"

// A codeTable maps characters to the codes of an encoding that extends ASCII.
type codeTable struct {
	short [1 << 16]uint16 // codes of one or two bytes in the BMP; 0 if none
	long  map[rune]code   // the others

	twoByte func() *twoByteEncoder // set if every code is one byte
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
	letters := t.letters()
	for i+len(window{}) <= len(text) && j+len(window{}) <= len(dst) {
		in, out := (*window)(text[i:i+len(window{}):i+len(window{})]), (*window)(dst[j:j+len(window{}):j+len(window{})])
		switch {
		case in[0] < utf8.RuneSelf:
			n := 0
			mask := copyWord(out, in, 0, lf)
			if mask == 0 {
				if n, mask = wordSize, copyWord(out, in, wordSize, lf); mask == 0 {
					i, j = i+2*wordSize, j+2*wordSize
					continue
				}
			}
			n += unmarked(mask)
			if i, j = i+n, j+n; crlf && in[n] == '\n' {
				out[n], out[n+1] = '\r', '\n'
				i, j = i+1, j+2
			}
			continue
		case letters == nil && in[0] >= 0xE0:
			firstTwo, third := gather3(in)
			lanes, bad := decode3(firstTwo, third)
			codes := t.lookUp(lanes)
			store(out[:], 0, swapLanes(codes))
			if bad |= ^codes & (0x8000 * eachLane); bad == 0 && in[12] >= utf8.RuneSelf {
				i, j = i+12, j+8 // constants let the next step start before this one ends
				continue
			}
			// Going by the lead bytes, the next step need not wait for the decoding.
			if n := goodLanes(^firstTwo & (0x80 * eachLane)); goodLanes(bad) >= n {
				out[2*n] = in[3*n]
				extra := printable(in[3*n])
				i, j = i+3*n+extra, j+2*n+extra
				continue
			}
		case letters != nil && in[2] >= 0xC0:
			if made, used := letters.encode(out, in); used > 0 {
				i, j = i+used, j+made
				continue
			}
		}
		r, size := bmpRune(uint32(load(in[:], 0)))
		switch c := t.short[r]; {
		case c > 0xFF:
			out[0], out[1] = byte(c>>8), byte(c)
			i, j = i+size, j+2
		case c > 0:
			out[0] = byte(c)
			i, j = i+size, j+1
		default:
			return j, i
		}
	}
	return j, i
}

func (t *codeTable) letters() *twoByteEncoder {
	if t.twoByte == nil {
		return nil
	}
	return t.twoByte()
}

func (t *codeTable) lookUp(lanes uint64) uint64 {
	return uint64(t.short[uint16(lanes)]) | uint64(t.short[uint16(lanes>>16)])<<16 |
		uint64(t.short[uint16(lanes>>32)])<<32 | uint64(t.short[lanes>>48])<<48
}

// bmpRune decodes the UTF-8 character of two or three bytes in the low end of
// w. It returns 0 for anything else, but lets surrogates through.
func bmpRune(w uint32) (r uint16, size int) {
	if w&0xC0E0 == 0x80C0 && w&0x1E != 0 {
		return uint16(w&0x1F<<6 | w>>8&0x3F), 2
	}
	if w&0xC0C0F0 == 0x8080E0 && w&0x200F != 0 {
		return uint16(w<<12 | w>>2&0xFC0 | w>>16&0x3F), 3
	}
	return 0, 0
}
