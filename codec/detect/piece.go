package detect

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec/detect/language"
)

// A piece is a stretch of non-ASCII text with a character of context on each
// side. It begins on a character boundary in every candidate encoding.
type piece struct {
	before byte
	text   []byte // from the first high byte to the end of the line
	size   int    // the characters that start in text[:size] are the piece
}

const longestPiece = 20

// nextHigh returns the index of the first byte over 7F in p[i:], or len(p).
func nextHigh(p []byte, i int) int {
	const highBits = 0x8080808080808080
	for ; i+16 <= len(p); i += 16 {
		q := p[i : i+16]
		if a, b := binary.LittleEndian.Uint64(q)&highBits, binary.LittleEndian.Uint64(q[8:])&highBits; a != 0 {
			return i + bits.TrailingZeros64(a)/8
		} else if b != 0 {
			return i + 8 + bits.TrailingZeros64(b)/8
		}
	}
	for i < len(p) && p[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// pieces cuts text into pieces. Of a long run without spaces, it yields the start.
func pieces(text []byte) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for start := nextHigh(text, 0); start < len(text); {
			end := pieceEnd(text, start)
			p := piece{before: ' ', text: text[start:], size: min(end-start, longestPiece)}
			if start > 0 && !endsInEscape(text[:start]) {
				p.before = text[start-1]
			}
			if !yield(p) {
				return
			}
			start = nextHigh(text, end)
		}
	}
}

// spreadPieces yields pieces from all over the lines. Each pass takes so many from the start of each line.
func spreadPieces(block []byte, lines []span, passes ...int) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		width := bits.Len(uint(len(lines)))
		for i := range uint(len(passes)) << width {
			// Counting with the bits reversed visits the middle, the quarters, the eighths.
			n, left := int(bits.Reverse(i)>>(bits.UintSize-width)), passes[i>>width]
			if n >= len(lines) {
				continue
			}
			for p := range pieces(lines[n].of(block)) {
				if !yield(p) {
					return
				}
				if left--; left == 0 {
					break
				}
			}
		}
	}
}

// endsInEscape reports whether text's last letter is no part of a word: the n of
// \n, or the m that ends a terminal's colour code.
func endsInEscape(text []byte) bool {
	if len(text) < 2 {
		return false
	}
	a, b := text[len(text)-2], text[len(text)-1]
	return a == '\\' || b == 'm' && (a == '[' || a >= '0' && a <= '9')
}

// pieceEnd finds the second ASCII byte in a row, since the first may be a trail
// byte, or a byte that is never a trail byte.
func pieceEnd(text []byte, start int) int {
	for i := start + 1; i < len(text); i++ {
		b := text[i]
		if b < utf8.RuneSelf && (text[i-1] < utf8.RuneSelf || b <= ' ') {
			return i + 1
		}
	}
	return len(text)
}

// A key tells pieces apart: by all their bytes, and by those over 7F alone.
type key struct{ whole, high uint32 }

func (p piece) key() key {
	const prime = 0x01000193 // FNV's
	k := key{whole: uint32(p.before)}
	for _, b := range p.text[:p.size] {
		k.whole = k.whole*prime ^ uint32(b)
		if b >= utf8.RuneSelf {
			k.high = k.high*prime ^ uint32(b)
		}
	}
	return k
}

// A memory holds the keys of the pieces so far.
type memory []key

// admit records p unless it is no news: a repeat, or the same non-ASCII text in
// yet another setting, which would only multiply an error in its price.
func (m *memory) admit(p piece) bool {
	const mostSettings = 3
	k, settings := p.key(), 0
	for _, old := range *m {
		if old.high == k.high {
			if settings++; old.whole == k.whole || settings == mostSettings {
				return false
			}
		}
	}
	*m = append(*m, k)
	return true
}

// highBytes counts the piece's bytes over 7F.
func (p piece) highBytes() int { return countHigh(p.text[:p.size]) }

func countHigh(text []byte) int {
	n := 0
	for _, b := range text {
		n += int(b >> 7)
	}
	return n
}

// A reading is a piece as one encoding shows it.
type reading struct {
	letters [longestPiece + 2]language.Letter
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
func (r *reader) read(p piece, seen byteSet, out *reading) { r.readUpTo(p, seen, unpriced, out) }

// readUpTo is read, but may stop once the price is over limit.
func (r *reader) readUpTo(p piece, seen byteSet, limit int, out *reading) {
	var decoded [2]glyph
	previous := &asciiGlyphs[p.before]
	out.letters[0], out.count, out.price = previous.letter, 1, 0
	out.symbols, out.bound = 0, false
	capitals := 0
	if previous.shape == upper {
		capitals = 1
	}
	for i := 0; i < p.size; {
		var g *glyph
		size := 1
		switch b := p.text[i]; {
		case b < utf8.RuneSelf:
			g = &asciiGlyphs[b]
		case r.bytes != nil:
			g = &r.bytes[b]
		default:
			var char rune
			char, size = r.enc.DecodeRune(p.text[i:])
			g = &decoded[out.count%2]
			*g = glyphOf(char)
			if size > 1 && p.text[i+size-1] < utf8.RuneSelf {
				out.price -= asciiTrailRefund * size / 2
			} else if size == 1 && char == '€' {
				out.price += narrowEuroPrice
			}
		}
		// Most steps are from one small letter or ideograph to the next, and free.
		if g.r|previous.r >= utf8.RuneSelf && (g.shape != previous.shape || g.shape == upper || g.shape == symbol) {
			out.price += stepPrice(previous, g, capitals, seen.has(p.text[i]) && seen.has(p.text[i+size-1]))
			if out.noteStep(previous, g); out.price > limit {
				return
			}
		}
		i += size
		if capitals++; g.shape != upper {
			capitals = 0
		}
		out.letters[out.count] = g.letter
		out.count++
		previous = g
	}
	if p.size == len(p.text) { // The end of the line closes the word.
		out.price += stepPrice(previous, &asciiGlyphs[' '], capitals, false)
		out.letters[out.count] = language.Gap
		out.count++
	}
}

// noteStep counts the symbols, and prices an apostrophe that turns out to open a word.
func (t *reading) noteStep(a, b *glyph) {
	t.bound = t.bound || a.shape == digit || b.shape == digit || isBad(b.r)
	switch {
	case b.shape == symbol:
		t.symbols++
	case a.habit == apostrophe && b.isLetter() && t.letters[t.count-2] == language.Gap:
		t.price += loneApostrophePrice
	}
}

// bare reports whether the piece is one letter or only symbols, undamaged and apart from any word or number.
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
func stepPrice(a, b *glyph, capitals int, familiar bool) int {
	price := 0
	if a.shape == symbol {
		switch {
		case a.r == b.r && a.price < badBytePrice:
			return repeatPrice
		case joins(a.r, b.r):
			return joinPrice
		}
		price = habits[a.habit].after.price(b.shape)
	}
	if (a.shape == symbol || a.shape == digit) && b.isAlphabetic() || (b.shape == symbol || b.shape == digit) && a.isAlphabetic() {
		price += touchPrice
	}
	switch b.shape {
	case symbol:
		price += int(b.price)*bit + habits[b.habit].before.price(a.shape)
		if familiar && b.price < badBytePrice {
			price -= int(b.price) * bit / 2
		}
	case upper:
		if a.shape == lower {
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
func (r *reader) cheapest(p piece, enough int) int {
	var text reading
	r.read(p, byteSet{}, &text)
	best := unpriced
	for _, t := range r.tongues {
		if best = min(best, text.price+t.rarity+t.model.Price(text.letters[:text.count])); best <= enough {
			break
		}
	}
	return best
}
