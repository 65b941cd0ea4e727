package codec

import (
	"iter"
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// The tables start from x/text's decoders, which follow the web. They are then
// corrected to what Windows reads and writes, since it made most legacy files.

// trails lists the ranges of bytes that can end a two-byte code.
type trails [][2]code

var (
	eucTrails    = trails{{0xA1, 0xFE}}
	gbkTrails    = trails{{0x40, 0x7E}, {0x80, 0xFE}}
	gbkLowTrails = trails{{0x40, 0x7E}, {0x80, 0xA0}}
	big5Trails   = trails{{0x40, 0x7E}, {0xA1, 0xFE}}
	sjisTrails   = trails{{0x40, 0x7E}, {0x80, 0xFC}}
)

// codes yields the two-byte codes from first to last.
func (t trails) codes(first, last code) iter.Seq[code] {
	return func(yield func(code) bool) {
		for row := first &^ 0xFF; row <= last; row += 0x100 {
			for _, span := range t {
				for c := max(first, row|span[0]); c <= min(last, row|span[1]); c++ {
					if !yield(c) {
						return
					}
				}
			}
		}
	}
}

// A probe asks an x/text decoder what single codes mean.
type probe struct {
	decoder *encoding.Decoder
	in      [4]byte
	out     [16]byte
}

// decode returns the one character that c stands for, or 0.
func (p *probe) decode(c ...byte) rune {
	n, _, err := p.decoder.Transform(p.out[:], append(p.in[:0], c...), true)
	r, size := utf8.DecodeRune(p.out[:n])
	if err != nil || size != n || r == utf8.RuneError {
		return 0
	}
	return r
}

// newMultiByte returns a scheme that has only ASCII.
func newMultiByte() *multiByte {
	m := &multiByte{pairs: new([1 << 15]rune)}
	for b := range m.singles {
		if m.singles[b] = rune(b); b >= utf8.RuneSelf {
			m.singles[b] = Escape(byte(b))
		}
	}
	return m
}

func derive(from encoding.Encoding, t trails) *multiByte {
	m, p := newMultiByte(), probe{decoder: from.NewDecoder()}
	for lead := code(0x80); lead <= 0xFF; lead++ {
		if r := p.decode(byte(lead)); r != 0 {
			m.singles[lead] = r
			continue
		}
		for c := range t.codes(lead<<8, lead<<8|0xFF) {
			m.pairs[codeSlot(c)] = p.decode(byte(lead), byte(c))
		}
	}
	return m
}

// clone copies an unfinished scheme.
func (m multiByte) clone() *multiByte {
	m.pairs = new(*m.pairs)
	return &m
}

// userArea numbers an area's codes from r, and gives those that are free their
// number as a private-use character.
func (m *multiByte) userArea(area iter.Seq[code], r rune) {
	for c := range area {
		if m.pairs[codeSlot(c)] == 0 {
			m.pairs[codeSlot(c)] = r
		}
		r++
	}
}

func (m *multiByte) clear(area iter.Seq[code]) {
	for c := range area {
		m.pairs[codeSlot(c)] = 0
	}
}

// prefer makes an area's codes win over later duplicates.
func (m *multiByte) prefer(area iter.Seq[code]) { m.preferred = append(m.preferred, area) }

// Each of these is the start of two encodings.
var (
	baseGBK  = sync.OnceValue(deriveGBK)
	baseBig5 = sync.OnceValue(func() *multiByte { return derive(traditionalchinese.Big5, big5Trails) })
)

func deriveGBK() *multiByte {
	m := derive(simplifiedchinese.GBK, gbkTrails)
	m.pairs[codeSlot(0xA3A0)] = 0 // a user-defined c that the web reads as a space
	m.userArea(eucTrails.codes(0xAAA1, 0xAFFE), 0xE000)
	m.userArea(eucTrails.codes(0xF8A1, 0xFEFE), 0xE234)
	m.userArea(gbkLowTrails.codes(0xA140, 0xA7A0), 0xE4C6)
	// Windows numbers the remaining gaps of code page 936 in order. Some have
	// been filled since, and still use up their number.
	r := rune(0xE766)
	for c := range gbkTrails.codes(0xA1A1, 0xFEA0) {
		switch {
		case m.pairs[codeSlot(c)] == 0:
			m.pairs[codeSlot(c)] = r
			r++
		case c == 0xA2E3, c == 0xA8BF, 0xA989 <= c && c <= 0xA995, c >= 0xFE50:
			r++
		}
	}
	return m
}

func buildGBK() scheme { return baseGBK().clone() }

func buildShiftJIS() scheme {
	m := derive(japanese.ShiftJIS, sjisTrails)
	m.userArea(sjisTrails.codes(0xF040, 0xF9FC), 0xE000)
	// Rows ED and EE are NEC's copy of the IBM rows, which Windows never writes.
	m.prefer(sjisTrails.codes(0x8140, 0xEAFC))
	m.prefer(sjisTrails.codes(0xFA40, 0xFCFC))
	return m
}

func buildEUCKR() scheme {
	m := derive(korean.EUCKR, gbkTrails)
	m.userArea(eucTrails.codes(0xC9A1, 0xC9FE), 0xE000)
	m.userArea(eucTrails.codes(0xFEA1, 0xFEFE), 0xE05E)
	return &spaced{multiByte: m}
}

// big5UserAreas are user-defined in code page 950. HKSCS fills most of them.
var big5UserAreas = []struct {
	first, last code
	r           rune
}{
	{0xFA40, 0xFEFE, 0xE000},
	{0x8E40, 0xA0FE, 0xE311},
	{0x8140, 0x8DFE, 0xEEB8},
	{0xC6A1, 0xC8FE, 0xF6B1},
}

func buildBig5() scheme {
	m := baseBig5().clone()
	for _, area := range big5UserAreas {
		m.clear(big5Trails.codes(area.first, area.last))
	}
	m.clear(big5Trails.codes(0xA3C0, 0xA3E0)) // control pictures
	m.pairs[codeSlot(0xF9FE)] = '▓'
	return m.withBig5Rules()
}

// hkscs adds the composed codes to its pairs.
type hkscs struct{ *multiByte }

func buildBig5HKSCS() scheme {
	m := baseBig5().clone().withBig5Rules()
	for _, c := range composedCodes {
		m.pairs[codeSlot(c.code)] = 0
	}
	return hkscs{m}
}

func (h hkscs) decodeRune(p []byte) (rune, int) {
	r, size := h.multiByte.decodeRune(p)
	if size == 1 && len(p) > 1 {
		for _, c := range composedCodes {
			if c.code == codeOf(p[:2]) {
				return c.letter, 2
			}
		}
	}
	return r, size
}

func (h hkscs) finish() {
	h.multiByte.finish()
	// The letters that may begin a composed code stay off the fast paths.
	for _, c := range composedCodes {
		h.long[c.letter], _ = h.encodeRune(c.letter)
		h.short[c.letter] = 0
	}
}

func (m *multiByte) withBig5Rules() *multiByte {
	for _, area := range big5UserAreas {
		m.userArea(big5Trails.codes(area.first, area.last), area.r)
	}
	// For six characters Windows writes the later of two codes.
	m.prefer(slices.Values([]code{0xA451, 0xA4CA, 0xF9E9, 0xF9EA, 0xF9EB, 0xF9F9}))
	// HKSCS repeats everyday characters at codes that other readers lack.
	m.prefer(big5Trails.codes(0xA140, 0xC67E))
	m.prefer(big5Trails.codes(0xC940, 0xF9FE))
	return m
}

func isComposed(c code) bool {
	for _, composed := range composedCodes {
		if composed.code == c {
			return true
		}
	}
	return false
}

// composedCodes are the Big5-HKSCS codes that stand for two code points.
var composedCodes = [...]struct {
	code           code
	letter, accent rune
}{
	{0x8862, 'Ê', '\u0304'},
	{0x8864, 'Ê', '\u030C'},
	{0x88A3, 'ê', '\u0304'},
	{0x88A5, 'ê', '\u030C'},
}
