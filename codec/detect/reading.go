package detect

import (
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec/detect/language"
)

// A reading is a segment as one encoding shows it.
type reading struct {
	letters [longestSegment + 2]language.Letter
	count   int
	symbols int
	bound   bool // it touches a digit, or is damaged
	price   int  // of all that does not depend on the language: case, symbols, damage
}

// The prices that do not depend on the language.
const (
	capitalPrice        = 2 * bit
	innerCapitalPrice   = 7 * bit // a capital after a small letter
	innerSmallPrice     = 8 * bit // a small letter after two capitals
	loneApostrophePrice = 5 * bit // at the start of a word, where Windows-1253 has Ά
	repeatPrice         = 1 * bit
	joinPrice           = 4 * bit
	narrowEuroPrice     = 12 * bit // GBK has it, but next to no GBK file does
	touchPrice          = 3 * bit  // of a symbol or digit against a non-ASCII letter, whose model saw a gap
	asciiTrailRefund    = 6 * bit  // what other readings pay for that byte as ASCII
)

// read fills out with p's reading. A symbol whose bytes are in seen costs less,
// since a file that uses a symbol tends to use it again.
func (r *reader) read(p segment, seen byteSet, out *reading) { r.readUpTo(p, seen, unpriced, out) }

// readUpTo is read, but may stop once the price is over limit.
func (r *reader) readUpTo(p segment, seen byteSet, limit int, out *reading) {
	var decoded [2]charInfo
	previous := &asciiInfo[p.before]
	out.letters[0], out.count, out.price = previous.letter, 1, 0
	out.symbols, out.bound = 0, false
	capitals := 0
	if previous.category == upper {
		capitals = 1
	}
	for i := 0; i < p.size; {
		var g *charInfo
		size := 1
		switch b := p.text[i]; {
		case b < utf8.RuneSelf:
			g = &asciiInfo[b]
		case r.bytes != nil:
			g = &r.bytes[b&0x7F]
		default:
			var char rune
			char, size = r.enc.DecodeRune(p.text[i:])
			g = &decoded[out.count%2]
			*g = charInfoOf(char)
			if size > 1 && p.text[i+size-1] < utf8.RuneSelf {
				out.price -= asciiTrailRefund * size / 2
			} else if size == 1 && char == '€' {
				out.price += narrowEuroPrice
			}
		}
		// Most steps are from one small letter or ideograph to the next, and free.
		if g.r|previous.r >= utf8.RuneSelf && (g.category != previous.category || g.category == upper || g.category == symbol) {
			out.price += stepPrice(previous, g, capitals, seen.has(p.text[i]) && seen.has(p.text[i+size-1]))
			if out.noteStep(previous, g); out.price > limit {
				return
			}
		}
		i += size
		if capitals++; g.category != upper {
			capitals = 0
		}
		out.letters[out.count] = g.letter
		out.count++
		previous = g
	}
	if p.size == len(p.text) { // The end of the line closes the word.
		out.price += stepPrice(previous, &asciiInfo[' '], capitals, false)
		out.letters[out.count] = language.Gap
		out.count++
	}
}

// noteStep counts the symbols, and prices an apostrophe that turns out to open a word.
func (t *reading) noteStep(a, b *charInfo) {
	t.bound = t.bound || a.category == digit || b.category == digit || isBad(b.r)
	switch {
	case b.category == symbol:
		t.symbols++
	case a.placement == apostrophe && b.isLetter() && t.letters[t.count-2] == language.Gap:
		t.price += loneApostrophePrice
	}
}

// bare reports whether the segment is one letter or only symbols, undamaged and apart from any word or number.
func (t *reading) bare() bool {
	letters := 0
	for _, l := range t.letters[:t.count] {
		if l == language.Gap {
			continue
		}
		if letters++; l < utf8.RuneSelf || letters+t.symbols > 1 {
			return false
		}
	}
	return !t.bound
}

// stepPrice prices b after a, which ends a row of so many capitals.
func stepPrice(a, b *charInfo, capitals int, familiar bool) int {
	price := 0
	if a.category == symbol {
		switch {
		case a.r == b.r && a.price < badBytePrice:
			return repeatPrice
		case joins(a.r, b.r):
			return joinPrice
		}
		price = placementPrices[a.placement].after.price(b.category)
	}
	if (a.category == symbol || a.category == digit) && b.isAlphabetic() || (b.category == symbol || b.category == digit) && a.isAlphabetic() {
		price += touchPrice
	}
	switch b.category {
	case symbol:
		price += int(b.price)*bit + placementPrices[b.placement].before.price(a.category)
		if familiar && b.price < badBytePrice {
			price -= int(b.price) * bit / 2
		}
	case upper:
		if a.category == lower {
			price += innerCapitalPrice
		} else if capitals < 2 && (capitals == 1 || b.r >= utf8.RuneSelf) {
			price += capitalPrice
		}
	case lower:
		if capitals >= 2 {
			price += innerSmallPrice
		}
	default:
	}
	return price
}

// cheapest returns the price of p in the language that suits it best, or in the
// first that makes it no more than enough.
func (r *reader) cheapest(p segment, enough int) int {
	var text reading
	r.read(p, byteSet{}, &text)
	best := unpriced
	for _, t := range r.languages {
		if best = min(best, text.price+t.rarity+t.model.Price(text.letters[:text.count])); best <= enough {
			break
		}
	}
	return best
}
