package codec

import (
	"slices"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/japanese"
)

// eucJP adds JIS X 0212, whose codes are 8F and two more bytes.
type eucJP struct {
	*multiByte
	triples *multiByte
}

const eucJPTripleLead = 0x8F

// eucJPVendorRows are NEC's and IBM's additions.
var eucJPVendorRows = ranges("ADA1-ADFE F9A1-FCFE")

func buildEUCJP() scheme {
	m, triples := derive(japanese.EUCJP, eucTrails), newMultiByte()
	p := probe{decoder: japanese.EUCJP.NewDecoder()}
	for c := range eucTrails.codes(0xA1A1, 0xFEFE) {
		triples.pairs[codeSlot(c)] = p.decode(eucJPTripleLead, byte(c>>8), byte(c))
	}
	m.userArea(eucTrails.codes(0xF5A1, 0xFEFE), 0xE000)
	triples.userArea(eucTrails.codes(0xF5A1, 0xFEFE), 0xE3AC)
	return eucJP{m, triples}
}

func (e eucJP) finish() {
	e.multiByte.finish()
	for i, r := range e.triples.pairs {
		if r == 0 {
			continue
		}
		if eucJPVendorRows.has(code(e.short[r])) {
			e.short[r] = 0 // few programs outside Windows read those
		}
		e.offer(r, code(eucJPTripleLead<<16|0x8000|i))
	}
}

func (e eucJP) decodeRune(p []byte) (rune, int) {
	if p[0] == eucJPTripleLead && len(p) > 2 {
		if r, size := e.triples.decodeRune(p[1:]); size == 2 {
			return r, 3
		}
	}
	return e.multiByte.decodeRune(p)
}

// gb18030 adds four-byte codes to GBK. They number, in order, every character
// that has no shorter code.
type gb18030 struct {
	*multiByte
	numbering func() *numbering
}

// A numbering is that of the four-byte codes in the BMP.
type numbering struct {
	runes   []uint16 // by number
	numbers [1 << 16]uint16
}

// gb18030Astral is the number of U+10000.
const gb18030Astral = 189000

func buildGB18030() scheme {
	m := baseGBK().clone()
	m.prefer(slices.Values([]code{0xA2E3})) // the euro, for which 80 is Windows' addition to GBK
	for c, r := range gb18030Revisions {
		m.pairs[codeSlot(c)] = r
	}
	return gb18030{m, sync.OnceValue(numberGB18030)}
}

// gb18030Revisions are the two-byte codes that were private in the first edition,
// with the characters that the editions of 2005 and 2022 give them.
var gb18030Revisions = map[code]rune{
	0xA8BC: 0x1E3F,
	0xA6D9: 0xFE10, 0xA6DA: 0xFE12, 0xA6DB: 0xFE11, 0xA6DC: 0xFE13, 0xA6DD: 0xFE14,
	0xA6DE: 0xFE15, 0xA6DF: 0xFE16, 0xA6EC: 0xFE17, 0xA6ED: 0xFE18, 0xA6F3: 0xFE19,
	0xFE59: 0x9FB4, 0xFE61: 0x9FB5, 0xFE66: 0x9FB6, 0xFE67: 0x9FB7,
	0xFE6D: 0x9FB8, 0xFE7E: 0x9FB9, 0xFE90: 0x9FBA, 0xFEA0: 0x9FBB,
}

func numberGB18030() *numbering {
	firstEdition := baseGBK().pairs
	var skip [1 << 16]bool
	for _, r := range firstEdition {
		skip[uint16(r)] = true
	}
	n := new(numbering)
	for r := rune(utf8.RuneSelf); r <= 0xFFFF; r++ {
		if !skip[r] && !utf16.IsSurrogate(r) {
			n.numbers[r] = uint16(len(n.runes))
			n.runes = append(n.runes, uint16(r))
		}
	}
	// Each revised character left its four-byte code to the private one that it replaced.
	for c, r := range gb18030Revisions {
		private := firstEdition[codeSlot(c)]
		n.numbers[private], n.runes[n.numbers[r]] = n.numbers[r], uint16(private)
	}
	return n
}

func (g gb18030) decodeRune(p []byte) (rune, int) {
	if len(p) >= 4 && p[0]-0x81 < 126 && p[1]-'0' < 10 && p[2]-0x81 < 126 && p[3]-'0' < 10 {
		n := ((int(p[0]-0x81)*10+int(p[1]-'0'))*126+int(p[2]-0x81))*10 + int(p[3]-'0')
		if bmp := g.numbering().runes; n < len(bmp) {
			return rune(bmp[n]), 4
		}
		if r := rune(n - gb18030Astral + 0x10000); n >= gb18030Astral && r <= utf8.MaxRune {
			return notEscape(r, 4, p)
		}
	}
	return g.multiByte.decodeRune(p)
}

func (g gb18030) encodeRune(r rune) (code, int) {
	if c, size := g.multiByte.encodeRune(r); size > 0 {
		return c, size
	}
	n := code(r) - 0x10000 + gb18030Astral
	if r <= 0xFFFF {
		n = code(g.numbering().numbers[r])
	}
	return 0x81308130 + n/12600<<24 + n/1260%10<<16 + n/10%126<<8 + n%10, 4
}
