package stream

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// The prices of dividing a line, in bits, beside [detect.Rarity].
const (
	unknownBytePrice = 6 // of a legacy byte while its encoding is unknown
	strayPrice       = 8 // more, for a two-byte character of UTF-8 that is part of no word
	cutPrice         = 12
	switchPrice      = 12 // between two non-ASCII characters
	easySwitchPrice  = 4  // after ASCII, and next to a quotation mark

	common = 15 // the highest rarity of an everyday character
)

// A reading is one of the two ways to take a character.
type reading uint8

const (
	asUTF8 reading = iota
	asLegacy
)

// A node is the cheapest way to a place in the line, with a given last reading.
type node struct {
	price  int32
	size   uint8   // of the last character
	before reading // of the one before that
}

// A part is a stretch of a line with one reading.
type part struct {
	start, end int
	reading    reading
}

// A mixer divides a line between UTF-8 and a legacy encoding, as when a compiler
// quotes a line of source. It holds only memory to reuse.
type mixer struct {
	nodes [][2]node
	parts []part
	text  []byte
}

// hintsAtUTF8 reports whether line may hold real UTF-8: an everyday character
// of three bytes or more, or any that starts a word or follows ASCII.
func hintsAtUTF8(line []byte) bool {
	for i := 0; i+1 < len(line); i++ {
		b := line[i]
		if b < 0xC2 || line[i+1]&0xC0 != 0x80 || b < 0xE0 && i > 0 && line[i-1] >= utf8.RuneSelf {
			continue
		}
		if r, size := utf8.DecodeRune(line[i:]); size > 1 && detect.Rarity(r) <= common {
			return true
		}
	}
	return false
}

// divide returns the cheapest division of line. A nil enc is one not yet known.
func (m *mixer) divide(line []byte, enc *codec.Encoding) []part {
	const unreached = math.MaxInt32
	if enc == codec.UTF8 || !hintsAtUTF8(line) {
		m.parts = append(m.parts[:0], part{0, len(line), asLegacy})
		return m.parts
	}
	m.nodes = slices.Grow(m.nodes[:0], len(line)+1)[:len(line)+1]
	for i := range m.nodes {
		m.nodes[i] = [2]node{{price: unreached}, {price: unreached}}
	}
	m.nodes[0] = [2]node{}
	for i := range line {
		for next, c := range [2]character{utf8At(line, i), legacyAt(line[i:], enc)} {
			for last, from := range m.nodes[i] {
				if c.size == 0 || from.price == unreached {
					continue
				}
				price := from.price + int32(c.price)
				if last != next {
					price += switchPriceAt(line, i)
				}
				if to := &m.nodes[i+c.size][next]; price < to.price {
					*to = node{price, uint8(c.size), reading(last)}
				}
			}
		}
	}
	return m.traceBack(len(line))
}

func (m *mixer) traceBack(end int) []part {
	m.parts = m.parts[:0]
	r := asUTF8
	if m.nodes[end][asLegacy].price <= m.nodes[end][asUTF8].price {
		r = asLegacy
	}
	for i := end; i > 0; {
		n := m.nodes[i][r]
		if i -= int(n.size); n.before != r || i == 0 {
			m.parts = append(m.parts, part{i, end, r})
			end, r = i, n.before
		}
	}
	slices.Reverse(m.parts)
	return m.parts
}

func switchPriceAt(line []byte, i int) int32 {
	isQuote := func(r rune) bool { return strings.ContainsRune("‘’“”«»「」：", r) }
	before, _ := utf8.DecodeLastRune(line[:i])
	after, _ := utf8.DecodeRune(line[i:])
	if before < utf8.RuneSelf || isQuote(before) || isQuote(after) {
		return easySwitchPrice
	}
	return switchPrice
}

// A character is a way to read on from some place. Its size is 0 if there is none.
type character struct{ size, price int }

func utf8At(line []byte, i int) character {
	r, size := utf8.DecodeRune(line[i:])
	switch {
	case r < utf8.RuneSelf:
		return character{size: 1}
	case size == 2 && isStray(line[:i], r, line[i+size:]):
		return character{size, detect.Rarity(r) + strayPrice}
	case size > 1:
		return character{size, detect.Rarity(r)}
	}
	// UTF-8 text that was shortened by bytes ends in the start of a character.
	if before, _ := utf8.DecodeLastRune(line[:i]); before >= utf8.RuneSelf && unicode.IsLetter(before) {
		for end := i + 1; end <= len(line) && !utf8.FullRune(line[i:end]); end++ {
			if end == len(line) || line[end] < '@' {
				return character{end - i, cutPrice}
			}
		}
	}
	return character{}
}

// isStray reports whether r lacks the company that it has in real text: a Latin
// letter an ASCII one, another letter one of its alphabet, a symbol any ASCII.
func isStray(before []byte, r rune, after []byte) bool {
	a, _ := utf8.DecodeLastRune(before)
	b, _ := utf8.DecodeRune(after)
	suits := func(next rune) bool {
		switch {
		case !unicode.IsLetter(r) || r == 'µ':
			return next < utf8.RuneSelf
		case unicode.Is(unicode.Latin, r):
			return next < utf8.RuneSelf && unicode.IsLetter(next)
		}
		return next>>7 == r>>7
	}
	return !suits(a) && !suits(b)
}

func legacyAt(rest []byte, enc *codec.Encoding) character {
	switch {
	case rest[0] < utf8.RuneSelf:
		return character{size: 1}
	case enc == nil:
		return character{1, unknownBytePrice}
	}
	r, size := enc.DecodeRune(rest)
	return character{size, detect.Rarity(r)}
}

// legacyText returns line with its UTF-8 and its control characters blanked
// out, for the detector. The result is good until the next call.
func (m *mixer) legacyText(line []byte, parts []part) []byte {
	// The first byte keeps the line from passing for a BOM or a file's signature.
	m.text = append(append(m.text[:0], '\t'), line...)
	for _, p := range parts {
		for i, b := range line[p.start:p.end] {
			if b < ' ' || b >= utf8.RuneSelf && p.reading == asUTF8 {
				m.text[1+p.start+i] = ' '
			}
		}
	}
	return m.text
}

// appendParts appends the text of a line whose legacy parts are in enc.
func appendParts(dst, line []byte, parts []part, enc *codec.Encoding) []byte {
	forms := [...]codec.Form{asUTF8: {Encoding: codec.UTF8}, asLegacy: {Encoding: enc}}
	for _, p := range parts {
		dst = forms[p.reading].AppendDecode(dst, line[p.start:p.end])
	}
	return dst
}
