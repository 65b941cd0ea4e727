package codec

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// wideScheme is UTF-16 or UTF-32.
type wideScheme struct {
	unit      int
	bigEndian bool
}

// unitAt returns the code unit that p starts with.
func (s wideScheme) unitAt(p []byte) rune {
	switch {
	case s.unit == 2 && s.bigEndian:
		return rune(binary.BigEndian.Uint16(p))
	case s.unit == 2:
		return rune(binary.LittleEndian.Uint16(p))
	case s.bigEndian:
		return rune(binary.BigEndian.Uint32(p))
	}
	return rune(binary.LittleEndian.Uint32(p))
}

func (s wideScheme) decodeRune(p []byte) (rune, int) {
	if len(p) < s.unit {
		return Escape(p[0]), 1
	}
	r := s.unitAt(p)
	if utf8.ValidRune(r) {
		return notEscape(r, s.unit, p)
	}
	if s.unit == 2 && len(p) >= 4 {
		if r = utf16.DecodeRune(r, s.unitAt(p[2:])); r != utf8.RuneError {
			return notEscape(r, 4, p)
		}
	}
	return Escape(p[0]), 1
}

func (s wideScheme) encodeRune(r rune) (code, int) {
	if s.unit == 2 && r > 0xFFFF {
		high, low := utf16.EncodeRune(r)
		first, _ := s.encodeRune(high)
		second, _ := s.encodeRune(low)
		return first<<16 | second, 4
	}
	return code(bits.ReverseBytes32(s.swap(uint32(r))) >> (32 - 8*s.unit)), s.unit
}

// swap turns a code unit into the number whose low bytes are the stored bytes.
func (s wideScheme) swap(u uint32) uint32 {
	if s.bigEndian {
		return bits.ReverseBytes32(u) >> (32 - 8*s.unit)
	}
	return u
}

// native reports whether stored words are 16-bit lanes already.
func (s wideScheme) native() bool { return s.unit == 2 && !s.bigEndian }

// word returns the four code units at p[i:] in 16 bits each. A UTF-32 unit that
// does not fit is returned as a surrogate.
func (s wideScheme) lanes(p []byte, i int) uint64 {
	w := load(p, i)
	switch {
	case s.unit == 4:
		return s.narrow(w) | s.narrow(load(p, i+wordSize))<<32
	case s.bigEndian:
		return swapLanes(w)
	}
	return w
}

func (s wideScheme) narrow(w uint64) uint64 {
	if s.bigEndian {
		w = bits.RotateLeft64(bits.ReverseBytes64(w), 32)
	}
	if w&0xFFFF0000FFFF0000 != 0 {
		return 0xD800D800
	}
	return w&0xFFFF | w>>16
}

func (s wideScheme) decodeRun(dst, src []byte, crlf bool) (j, i int) {
	native := s.native()
	for ; i+5*s.unit <= len(src) && j+len(window{}) <= len(dst); i += 4 * s.unit {
		w := load(src, i)
		if !native {
			w = s.lanes(src, i)
		}
		if w&nonASCIILane == 0 && (!crlf || lanesEqual(w, '\r') == 0) {
			w |= w >> 8
			store32(dst, j, uint32(w&0xFFFF|w>>16&0xFFFF0000))
			j += 4
			continue
		}
		if surrogates(w) != 0 {
			break
		}
		firstTwo, third := encode3(w)
		if zeroLanes(w&longLane) == 0 {
			scatter3((*[wordSize]byte)(dst[j:]), firstTwo, third)
			scatter3((*[wordSize]byte)(dst[j+6:]), firstTwo>>32, third>>32)
			j += 12
			continue
		}
		// A branch for each width would be a guess in prose, so every lane is encoded in all three.
		ascii, short := lanesEqual(w&nonASCIILane, 0)>>15, lanesEqual(w&longLane, 0)>>15
		firstTwo = blend(firstTwo, encode2(w), short)
		firstTwo = blend(firstTwo, w, ascii)
		sizes := 3*eachLane - short - ascii
		if cr := lanesEqual(w, '\r'); crlf && cr != 0 {
			sizes -= cr & s.beforeLF(w, src[i+4*s.unit:]) >> 15
		}
		ends, out := sizes*eachLane, (*window)(dst[j:])
		even, odd := firstTwo&evenLanes|third&evenLanes<<16, firstTwo>>16&evenLanes|third&^evenLanes
		store32(out[:], 0, uint32(even))
		store32(out[:], int(ends&15), uint32(odd))
		store32(out[:], int(ends>>16&15), uint32(even>>32))
		store32(out[:], int(ends>>32&15), uint32(odd>>32))
		j += int(ends >> 48)
	}
	return j, i
}

// beforeLF marks the lanes that an LF follows. rest is what comes after the word.
func (s wideScheme) beforeLF(lanes uint64, rest []byte) uint64 {
	return lanesEqual(lanes>>16|uint64(min(uint32(s.unitAt(rest)), 0xFFFF))<<48, '\n')
}

func (s wideScheme) sizeRun(src []byte, crlf bool) (size, i int) {
	native := s.native()
	for ; i+5*s.unit <= len(src); i += 4 * s.unit {
		w := load(src, i)
		if !native {
			w = s.lanes(src, i)
		}
		if w&nonASCIILane == 0 {
			size += 4
		} else {
			if surrogates(w) != 0 {
				break
			}
			size += 12 - bits.OnesCount64(lanesEqual(w&nonASCIILane, 0)|lanesEqual(w&longLane, 0)>>1)
		}
		if cr := lanesEqual(w, '\r'); crlf && cr != 0 {
			size -= bits.OnesCount64(cr & s.beforeLF(w, src[i+4*s.unit:]))
		}
	}
	return size, i
}

func (s wideScheme) encodeRun(dst, text []byte, crlf bool) (j, i int) {
	lf := stopAt('\n', crlf)
	for i+len(window{}) <= len(text) && j+len(window{}) <= len(dst) {
		in, out := (*window)(text[i:i+len(window{})]), (*window)(dst[j:j+len(window{})])
		w := load(in[:], 0)
		if w&0x80 != 0 {
			lanes, n, size := decodeLanes(in)
			if n == 0 {
				break
			}
			s.storeLanes(out, 0, lanes)
			i, j = i+n*size, j+n*s.unit
			continue
		}
		s.storeLanes(out, 0, spread(w))
		s.storeLanes(out, 4*s.unit, spread(w>>32))
		switch mask := stops(w, lf); {
		case mask == 0:
			i, j = i+wordSize, j+wordSize*s.unit
		case mask&0x80 == 0:
			i, j = i+unmarked(mask), j+unmarked(mask)*s.unit
		default:
			s.storeLanes(out, 0, '\n'<<16|'\r')
			i, j = i+1, j+2*s.unit
		}
	}
	return j, i
}

// spread gives each of the low four bytes of w a lane.
func spread(w uint64) uint64 {
	w = w&0xFFFF | w&0xFFFF0000<<16
	return (w | w<<8) & (0xFF * eachLane)
}

func (s wideScheme) storeLanes(dst *window, at int, lanes uint64) {
	if s.bigEndian {
		lanes = swapLanes(lanes)
	}
	if s.unit == 2 {
		store(dst[:], at, lanes)
		return
	}
	storeWide(dst[at:], lanes, s.bigEndian)
}

// storeWide stores each lane in 32 bits, at their far end if asked.
func storeWide(dst []byte, lanes uint64, far bool) {
	first, second := lanes&0xFFFF|lanes&0xFFFF0000<<16, lanes>>32&0xFFFF|lanes>>48<<32
	if far {
		first, second = first<<16, second<<16
	}
	store(dst, 0, first)
	store(dst, wordSize, second)
}
