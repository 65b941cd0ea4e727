package codec

import (
	"encoding/binary"
	"unicode/utf8"
)

// A twoByteEncoder encodes text that mixes ASCII with two-byte UTF-8, as Russian and
// Greek do, without a branch for each character. It maps each byte of the text,
// with the byte before it, to a stored byte and flags.
type twoByteEncoder [1 << 16]uint16

const (
	twoByteEmits = 1 << 8 // the byte ends a character
	twoByteKnown = 1 << 9
)

func newTwoByteEncoder(runes *[256]rune) *twoByteEncoder {
	a := new(twoByteEncoder)
	for b, r := range runes {
		if utf8.RuneLen(r) == 2 {
			pair, _ := packUTF8(r)
			a[pair] = twoByteKnown | twoByteEmits | uint16(b)
		}
	}
	for before := range 0xC0 { // whatever ends a character
		for b := range utf8.RuneSelf {
			a[b<<8|before] = twoByteKnown | twoByteEmits | uint16(b)
		}
		for lead := 0xC2; lead < 0xE0; lead++ {
			a[lead<<8|before] = twoByteKnown
		}
		a['\n'<<8|before] = 0 // its ending is for the caller to choose
	}
	return a
}

// encode encodes about half of text, which starts with a byte over 7F. It uses
// nothing if that half holds anything that it does not know.
func (a *twoByteEncoder) encode(dst, text *window) (made, used int) {
	const length = len(window{}) / 2
	if text[0] < 0xC0 {
		return 0, 0
	}
	known := uint16(twoByteKnown)
	var j uint
	for i := 0; i < length; i += 2 {
		first, second := a[binary.LittleEndian.Uint16(text[i:])], a[binary.LittleEndian.Uint16(text[i+1:])]
		known &= first & second
		dst[j%32] = byte(first)
		j += uint(first >> 8 & 1)
		dst[j%32] = byte(second)
		j += uint(second >> 8 & 1)
	}
	switch {
	case known == 0:
		return 0, 0
	case text[length] >= 0xC0:
		return int(j), length // it starts a character
	}
	return int(j), length + 1
}
