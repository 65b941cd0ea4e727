package detect

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect/language"
)

// A charInfo is a character as the pricing sees it.
type charInfo struct {
	r         rune
	letter    language.Letter
	category  category
	placement placement // of a symbol
	price     uint8     // of a symbol, in bits
}

func (g *charInfo) isLetter() bool { return g.letter != language.Gap }

// isAlphabetic reports whether g is a non-ASCII letter of an alphabet.
func (g *charInfo) isAlphabetic() bool { return g.letter >= utf8.RuneSelf && g.category != ideograph }

// A category is the sort of a character.
type category uint8

const (
	space category = iota
	digit
	punct
	lower
	upper
	caseless
	ideograph // CJK text, which puts no spaces around symbols
	symbol    // anything else outside ASCII
)

// A placement says what a symbol usually stands next to.
type placement uint8

const (
	apart placement = iota
	apostrophe
	opening
	closing
	quote
	dash
	degree
	power
	unitPrefix
	numeric
	fraction
	drawing
	anywhere
)

// sidePrices prices the character on one side of a symbol, in bits.
type sidePrices struct{ space, digit, punct, letter, symbol int8 }

func (s sidePrices) price(next category) int {
	switch next {
	case space:
		return int(s.space) * bit
	case digit:
		return int(s.digit) * bit
	case punct:
		return int(s.punct) * bit
	case symbol:
		return int(s.symbol) * bit
	case ideograph:
		return 0
	default:
		return int(s.letter) * bit
	}
}

var placementPrices = [...]struct{ before, after sidePrices }{
	apart:      {sidePrices{-1, 1, 0, 5, 2}, sidePrices{-1, 0, 1, 4, 1}},
	apostrophe: {sidePrices{6, 1, 2, -1, 3}, sidePrices{1, 2, 1, -1, 2}},
	opening:    {sidePrices{-1, 4, 0, 6, 2}, sidePrices{2, 0, 1, 0, 2}},
	closing:    {sidePrices{2, 0, 0, 0, 2}, sidePrices{-1, 4, 0, 6, 2}},
	quote:      {sidePrices{-1, 1, 0, 2, 2}, sidePrices{0, 0, 0, 1, 1}},
	dash:       {sidePrices{-1, 0, 1, 2, 2}, sidePrices{-1, 0, 1, 2, 1}},
	degree:     {sidePrices{2, -3, 1, 2, 3}, sidePrices{-1, 0, 0, 3, 2}},
	power:      {sidePrices{4, -1, 1, 1, 3}, sidePrices{-1, 3, -1, 7, 2}},
	unitPrefix: {sidePrices{0, -2, 0, 6, 3}, sidePrices{2, 4, 2, -1, 3}},
	numeric:    {sidePrices{0, -2, 0, 5, 2}, sidePrices{0, -2, 0, 4, 2}},
	fraction:   {sidePrices{0, -2, 0, 8, 2}, sidePrices{0, 2, 0, 11, 2}},
	drawing:    {sidePrices{-1, 2, 0, 5, 1}, sidePrices{-1, 2, 0, 5, 1}},
	anywhere:   {},
}

// The prices of what the table of symbols lacks, in bits.
const (
	otherSymbolPrice = 13
	badBytePrice     = 16
	holePrice        = 26 // a single-byte encoding has no characters to cut
	privateUsePrice  = 24
	unassignedPrice  = 28
)

// symbols prices the symbols of source code and plain text, in bits. They are
// set by hand because translations use symbols in quite another way.
var symbols = sync.OnceValue(func() map[rune]charInfo {
	table := map[rune]charInfo{}
	for _, group := range []struct {
		runes     string
		placement placement
		price     uint8
	}{
		{"’", apostrophe, 4}, {"´", apostrophe, 9},
		{"“", quote, 5}, {"«»", quote, 6}, {"‹›", quote, 12},
		{"‘„", opening, 7}, {"¿¡", opening, 8}, {"‚", opening, 12},
		{"”", closing, 5}, {"…®", closing, 6}, {"™", closing, 7},
		{"–", dash, 5}, {"·―", dash, 8}, {"\u00ad", dash, 11},
		{"©", apart, 5}, {"•", apart, 7}, {"§№→※", apart, 8}, {"←↑↓●○◆◇□★☆▲△▼▽◎√", apart, 9},
		{"°", degree, 5}, {"º", degree, 7}, {"ª℃", degree, 8},
		{"²", power, 7}, {"³", power, 9}, {"¹", power, 11},
		{"µ", unitPrefix, 6},
		{"€", numeric, 6}, {"£±×", numeric, 7}, {"¥¢÷‰≤≥", numeric, 11}, {"¤", numeric, 15},
		{"½", fraction, 9}, {"¼¾", fraction, 11},
		{"\u00a0", anywhere, 4}, {"\u3000—", anywhere, 6}, {"،؛؟־׳״", anywhere, 5}, {"\u200c\u200e\u200f", anywhere, 9},
		{"─│═║█■", drawing, 7}, {"┌┐└┘├┤┬┴┼╔╗╚╝╠╣╦╩╬░▒▓▄▀━┃", drawing, 9},
		{"\ufffd\ufeff", anywhere, 9},
	} {
		for _, r := range group.runes {
			table[r] = charInfo{r: r, category: symbol, placement: group.placement, price: group.price}
		}
	}
	return table
})

var asciiInfo = func() (table [utf8.RuneSelf]charInfo) {
	for i := range table {
		r := rune(i)
		g := charInfo{r: r, letter: language.Fold(r), category: punct}
		switch {
		case r <= ' ':
			g.category = space
		case unicode.IsDigit(r):
			g.category = digit
		case unicode.IsLower(r):
			g.category = lower
		case unicode.IsUpper(r):
			g.category = upper
		}
		table[i] = g
	}
	return table
}()

func charInfoOf(r rune) charInfo {
	switch {
	case r < utf8.RuneSelf:
		return asciiInfo[r]
	case r >= 0x4E00 && r <= 0x9FFF, r >= 0xAC00 && r <= 0xD7A3, r >= 0x3001 && r <= 0x30FF:
		return charInfo{r: r, letter: language.Letter(r), category: ideograph}
	case isBad(r):
		return charInfo{r: r, category: symbol, placement: anywhere, price: badBytePrice}
	case isPrivate(r):
		return charInfo{r: r, category: symbol, placement: anywhere, price: privateUsePrice}
	}
	g := charInfo{r: r, letter: language.Fold(r)}
	switch {
	case g.letter == language.Gap:
		return symbolInfo(r)
	case g.letter >= language.FirstCJK: // an Arabic letter's shapes fold to below that
		g.category = ideograph
	case unicode.IsUpper(r):
		g.category = upper
	case unicode.IsLower(r) && r != 'ß': // ß also stands among capitals
		g.category = lower
	default:
		g.category = caseless
	}
	return g
}

func symbolInfo(r rune) charInfo {
	if g, ok := symbols()[r]; ok {
		return g
	}
	g := charInfo{r: r, category: symbol, placement: apart, price: otherSymbolPrice}
	switch {
	case isDrawing(r):
		g.placement, g.price = drawing, 11
	case r > 0xFFFF && unicode.IsLetter(r):
		g.placement, g.price = anywhere, 22
	case !unicode.IsGraphic(r) && !unicode.Is(unicode.Cf, r) && (r < 0x1F000 || r > 0x1FAFF): // emoji outrun Go's tables
		g.placement, g.price = anywhere, unassignedPrice
	}
	return g
}

// isBad reports whether r stands for a byte that does not decode, or is a C1
// control, which no text holds on purpose.
func isBad(r rune) bool {
	_, escaped := codec.Unescape(r)
	return escaped || r >= 0x80 && r < 0xA0
}

func isPrivate(r rune) bool { return r >= 0xE000 && r <= 0xF8FF }

func isDrawing(r rune) bool { return r >= 0x2500 && r <= 0x259F }

// strokes says how a drawing character meets what is to its left and its right.
var strokes = func() (table [0xA0]struct{ left, right uint8 }) {
	for i, kind := range []struct{ left, right string }{
		{"─┐┘┤┬┴┼╖╜╢╥╨╫╮╯", "─┌└├┬┴┼╓╙╟╥╨╫╭╰"},
		{"═╗╝╣╦╩╬╕╛╡╤╧╪", "═╔╚╠╦╩╬╒╘╞╤╧╪"},
		{"━┓┛┫┳┻╋", "━┏┗┣┳┻╋"},
		{"█▄▀▌▐░▒▓▁▂▃▅▆▇▉▊▋▍▎▏", "█▄▀▌▐░▒▓▁▂▃▅▆▇▉▊▋▍▎▏"},
	} {
		for j := range table {
			if strings.ContainsRune(kind.left, rune(0x2500+j)) {
				table[j].left = uint8(i + 1)
			}
			if strings.ContainsRune(kind.right, rune(0x2500+j)) {
				table[j].right = uint8(i + 1)
			}
		}
	}
	return table
}()

// joins reports whether b carries on the line or the shading of a.
func joins(a, b rune) bool {
	return isDrawing(a) && isDrawing(b) && strokes[a-0x2500].right != 0 && strokes[a-0x2500].right == strokes[b-0x2500].left
}
