package detect

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

const (
	// The prices of an everyday character by itself: at most, and on average in a line.
	dearestEveryday = 16 * bit
	usualEveryday   = 21 * bit / 2
)

// A priceTable gives the price of the everyday character with two given bytes,
// the first in the low half, or 0.
type priceTable [1 << 16]uint8

var priceTables = perMultiByte(func(c id) *priceTable {
	table := new(priceTable)
	for pair, size := range sizeTables[c]() {
		if size == 2 {
			r, _ := c.encoding().DecodeRune([]byte{byte(pair), byte(pair >> 8)})
			table[pair] = uint8(c.everydayPrice(r))
		}
	}
	return table
})

// everydayPrice returns the price of r by itself in c's first language, or 0 if it is not an everyday character.
func (c id) everydayPrice(r rune) int {
	g := charInfoOf(r)
	if g.category != ideograph {
		return 0
	}
	price, own := readers()[c].languages[0].model.Own(g.letter)
	switch {
	case !own || price+bit > dearestEveryday:
		return 0
	case !unicode.IsLetter(r): // punctuation alone is common in every encoding
		return max(price+bit, usualEveryday+bit)
	}
	return price + bit
}

// isObvious reports whether lines from all over the block begin with so many
// different everyday characters of c that no other encoding need be priced.
func (c id) isObvious(block []byte, lines []span) bool {
	const sampled, perLine, leastDistinct, mostOdd = 16, 4, 24, 3
	var seen [sampled * perLine]rune
	distinct, odd, excess := 0, 0, 0
	for i := range min(sampled, len(lines)) {
		text := lines[i*len(lines)/min(sampled, len(lines))].of(block)
		text = text[nextHigh(text, 0):]
		for n := 0; n < perLine && len(text) > 0 && text[0] >= utf8.RuneSelf; n++ {
			r, size := c.encoding().DecodeRune(text)
			text = text[size:]
			price := c.everydayPrice(r)
			if price == 0 || size != 2 {
				if odd++; odd > mostOdd {
					return false
				}
				continue
			}
			if excess += price - usualEveryday; !slices.Contains(seen[:distinct], r) {
				seen[distinct] = r
				distinct++
			}
		}
	}
	return distinct >= leastDistinct && excess <= 0
}

// perMultiByte returns, for each multi-byte candidate, a value that is built at first use.
func perMultiByte[T any](build func(id) T) (values [firstSingleByte]func() T) {
	for c := range values {
		values[c] = sync.OnceValue(func() T { return build(id(c)) })
	}
	return values
}

// EverydayLines returns the length of the leading whole lines of text that are
// ASCII, or so plainly in enc that [ReadsWell] need not be asked: their other
// characters are common ones of two bytes, and no run of them is valid UTF-8.
func EverydayLines(text []byte, enc *codec.Encoding) int {
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	c, known := idOf(enc)
	for i := nextHigh(text, 0); i < len(text); {
		end := i + bytes.IndexByte(text[i:], '\n') + 1
		if !known || c == idUTF8 || c >= firstSingleByte || !priceTables[c]().everyday(text[i:end]) {
			return bytes.LastIndexByte(text[:i], '\n') + 1
		}
		i = nextHigh(text, end)
	}
	return len(text)
}

// everyday judges the rest of a line, from a byte over 7F to the LF.
func (t *priceTable) everyday(rest []byte) bool {
	excess := 0
	for i := 0; i < len(rest); i = nextHigh(rest, i) {
		start := i
		for ; rest[i] >= utf8.RuneSelf; i += 2 {
			price := t[binary.LittleEndian.Uint16(rest[i:])]
			if price == 0 {
				return false
			}
			excess += int(price) - usualEveryday
		}
		if utf8.Valid(rest[start:i]) {
			return false
		}
	}
	return excess <= 0
}
