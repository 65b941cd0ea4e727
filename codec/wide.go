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

// quad returns the four code units at p[i:] in 16 bits each. A UTF-32 unit that
// does not fit is returned as a surrogate.
func (s wideScheme) quad(p []byte, i int) uint64 {
	const lowBytes = 0x00FF00FF00FF00FF
	w := load(p, i)
	switch {
	case s.unit == 4:
		return s.narrow(w) | s.narrow(load(p, i+wordSize))<<32
	case s.bigEndian:
		return w&lowBytes<<8 | w>>8&lowBytes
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

const (
	eachUnit     = 0x0001000100010001
	nonASCIIUnit = 0xFF80 * eachUnit
)

// unitsEqual marks, in their top bits, the units of a quad that equal u.
func unitsEqual(quad, u uint64) uint64 {
	const lowBits = 0x7FFF * eachUnit
	x := quad ^ u*eachUnit
	return ^((x&lowBits + lowBits) | x) &^ lowBits
}

func hasSurrogate(quad uint64) bool { return unitsEqual(quad&(0xF800*eachUnit), 0xD800) != 0 }

func (s wideScheme) decodeRun(dst, src []byte, crlf bool) (j, i int) {
	for ; i+5*s.unit <= len(src) && j+2*wordSize <= len(dst); i += 4 * s.unit {
		w := s.quad(src, i)
		if w&nonASCIIUnit == 0 && (!crlf || unitsEqual(w, '\r') == 0) {
			w |= w >> 8
			store32(dst, j, uint32(w&0xFFFF|w>>16&0xFFFF0000))
			j += 4
			continue
		}
		if hasSurrogate(w) {
			break
		}
		for k := range 4 {
			u := uint32(w & 0xFFFF)
			w >>= 16
			switch {
			case u >= 0x800:
				store32(dst, j, 0x8080E0|u>>12|u<<2&0x3F00|u&0x3F<<16)
				j += 3
			case u >= 0x80:
				store32(dst, j, 0x80C0|u>>6|u&0x3F<<8)
				j += 2
			case u == '\r' && crlf && s.unitAt(src[i+(k+1)*s.unit:]) == '\n':
			default:
				dst[j] = byte(u)
				j++
			}
		}
	}
	return j, i
}

func (s wideScheme) sizeRun(src []byte, crlf bool) (size, i int) {
	for ; i+5*s.unit <= len(src); i += 4 * s.unit {
		w := s.quad(src, i)
		if w&nonASCIIUnit == 0 {
			size += 4
		} else {
			if hasSurrogate(w) {
				break
			}
			size += 12 - bits.OnesCount64(unitsEqual(w&nonASCIIUnit, 0)|unitsEqual(w&(0xF800*eachUnit), 0)>>1)
		}
		if cr := unitsEqual(w, '\r'); crlf && cr != 0 {
			next := w>>16 | uint64(min(uint32(s.unitAt(src[i+4*s.unit:])), 0xFFFF))<<48
			size -= bits.OnesCount64(cr & unitsEqual(next, '\n'))
		}
	}
	return size, i
}

func (s wideScheme) encodeRun(dst, text []byte, crlf bool) (j, i int) {
	lf := stopAt('\n', crlf)
	shift := uint(0) // moves an ASCII byte to its place in a unit
	if s.bigEndian {
		shift = uint(8 * (s.unit - 1))
	}
	for i+wordSize <= len(text) && j+4*wordSize <= len(dst) {
		w := load(text, i)
		switch n := unmarked(stops(w, lf)); {
		case n > 0:
			s.widen((*[4 * wordSize]byte)(dst[j:]), w, shift)
			i, j = i+n, j+n*s.unit
		case byte(w) == '\n':
			s.widen((*[4 * wordSize]byte)(dst[j:]), '\n'<<8|'\r', shift)
			i, j = i+1, j+2*s.unit
		default:
			r, size := bmpRune(uint32(w))
			if size == 0 || utf16.IsSurrogate(rune(r)) {
				return j, i
			}
			store32(dst, j, s.swap(uint32(r)))
			i, j = i+size, j+s.unit
		}
	}
	return j, i
}

// widen stores each byte of w as a code unit.
func (s wideScheme) widen(dst *[4 * wordSize]byte, w uint64, shift uint) {
	for j := 0; j < wordSize*s.unit; j += wordSize {
		if s.unit == 2 {
			store(dst[:], j, (w&0xFF|w&0xFF00<<8|w&0xFF0000<<16|w&0xFF000000<<24)<<(shift&63))
			w >>= 32
		} else {
			store(dst[:], j, (w&0xFF|w&0xFF00<<24)<<(shift&63))
			w >>= 16
		}
	}
}
