package detect

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

var utf8BOM = []byte("\ufeff")

// wideEncodings has UTF-32 first, since its little-endian BOM starts like UTF-16's.
var wideEncodings = []*codec.Encoding{codec.UTF32LE, codec.UTF32BE, codec.UTF16LE, codec.UTF16BE}

// unitAt returns the first code unit of p.
func unitAt(enc *codec.Encoding, p []byte) rune {
	switch enc {
	case codec.UTF16LE:
		return rune(binary.LittleEndian.Uint16(p))
	case codec.UTF16BE:
		return rune(binary.BigEndian.Uint16(p))
	case codec.UTF32LE:
		return rune(binary.LittleEndian.Uint32(p))
	}
	return rune(binary.BigEndian.Uint32(p))
}

// wideEncoding returns the UTF-16 or UTF-32 encoding in which head is text, or nil.
func wideEncoding(head []byte) (enc *codec.Encoding, bom bool) {
	for _, enc := range wideEncodings {
		if len(head) >= enc.Unit() && unitAt(enc, head) == '\ufeff' {
			if n := wideStatsOf(enc, head[enc.Unit():]); n.plausibleAfterBOM() {
				return enc, true
			}
		}
	}
	if bytes.IndexByte(head, 0) < 0 {
		return nil, false
	}
	most := 0
	for _, wide := range wideEncodings {
		if n := wideStatsOf(wide, head); n.plausible() && 2*n.ascii+n.everyday > most {
			enc, most = wide, 2*n.ascii+n.everyday
		}
	}
	return enc, false
}

// wideStats sorts the characters of a head that is read as UTF-16 or UTF-32.
type wideStats struct {
	all, ascii, everyday, strange, bad int
	breaks                             int // white space
	ragged                             bool
}

func wideStatsOf(enc *codec.Encoding, head []byte) wideStats {
	n := wideStats{ragged: len(head)%enc.Unit() != 0}
	head = withoutPadding(enc, head)
	for previous := rune(0); len(head) >= enc.Unit() && n.bad <= 8+n.all/8; n.all++ {
		r := unitAt(enc, head)
		head = head[enc.Unit():]
		switch {
		case enc.Unit() == 2 && utf16.IsSurrogate(r):
			if len(head) >= 2 && utf16.DecodeRune(r, unitAt(enc, head)) != utf8.RuneError {
				head = head[2:]
				n.everyday++
			} else {
				n.bad++
			}
		case isBadUnit(r):
			n.bad++
		case r < utf8.RuneSelf:
			n.ascii++
			if unicode.IsSpace(r) {
				n.breaks++
			}
		case isEveryday(previous, r):
			n.everyday++
		case !unicode.IsGraphic(r):
			n.strange++
		}
		previous = r
	}
	return n
}

// withoutPadding cuts off the NULs that follow a line ending at the end of head.
func withoutPadding(enc *codec.Encoding, head []byte) []byte {
	unit := enc.Unit()
	end := (len(bytes.TrimRight(head, "\x00")) + unit - 1) / unit * unit
	if end > 0 && end < len(head) && unitAt(enc, head[end-unit:]) == '\n' {
		return head[:end]
	}
	return head
}

func isBadUnit(r rune) bool {
	return !utf8.ValidRune(r) || isControl(r) || r == 0xFFFE || r == 0xFFFF
}

// isEveryday reports whether r, after previous, is at home in some language.
func isEveryday(previous, r rune) bool {
	const everyday = 15
	switch g := charInfoOf(r); g.category {
	case symbol:
		return g.price < otherSymbolPrice
	case ideograph:
		return Rarity(r) <= everyday
	default: // The letters of a word come from one alphabet.
		return r < 0x180 || previous>>7 == r>>7 || previous == ' '
	}
}

func (n wideStats) plausibleAfterBOM() bool {
	return n.bad <= min(n.ascii+n.everyday, 1)+n.ascii/64 && n.strange <= 2+n.ascii+n.all/16
}

// textness judges a head that is plausible. One random file in 32,768 starts with a BOM.
func (n wideStats) textness() textness {
	if n.breaks > 0 || 2*(n.ascii+n.everyday) >= n.all {
		return clearlyText
	}
	return maybeText
}

func (n wideStats) plausible() bool {
	// Tables of small numbers can pass for letters, but they have no words or lines.
	const shortest, longestWord = 3, 64
	return !n.ragged && n.all >= shortest && n.bad <= n.ascii/256 && n.ascii > 0 &&
		(n.breaks > 0 || n.all <= longestWord && n.ascii > shortest) &&
		n.ascii+n.everyday >= n.all-n.all/6
}

// countWide counts a block of UTF-16 or UTF-32.
func (s *blockStats) countWide(enc *codec.Encoding, block []byte) {
	s.endings = codec.CountEndings(enc, block)
	unit := enc.Unit()
	for i := 0; i < len(block); i += unit {
		s.units++
		if i+unit <= len(block) {
			if r := unitAt(enc, block[i:]); r > 0 && r < 0xD800 {
				continue
			}
		}
		r, size := enc.DecodeRune(block[i:])
		if size < unit || isBad(r) {
			s.badUnits++
		} else {
			i += size - unit
			if r == 0 && i > 0 && unitAt(enc, block[i-unit:]) != 0 {
				s.nulRuns++
			}
		}
	}
	s.binary = s.badUnits+s.nulRuns > 8+s.units/32
}
