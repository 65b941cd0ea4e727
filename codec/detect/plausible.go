package detect

import (
	"sync/atomic"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect/language"
)

// rarities remembers Rarity for the Basic Multilingual Plane, a row at a time.
var rarities [256]atomic.Pointer[[256]uint8]

// Rarity says how surprising the non-ASCII character r is, in bits, in the
// language that uses it most: about 5 for é, 10 for 温, and over 20 for one that
// hardly any text holds.
func Rarity(r rune) int {
	if uint32(r) > 0xFFFF {
		return rarity(r)
	}
	row := rarities[r>>8].Load()
	if row == nil {
		row = new([256]uint8)
		for i := range row {
			row[i] = uint8(rarity(r&^0xFF | rune(i)))
		}
		rarities[r>>8].Store(row)
	}
	return int(row[byte(r)])
}

func rarity(r rune) int {
	const unheardOf = 22 * bit
	switch g := charInfoOf(r); g.category {
	case symbol:
		if r >= 0x2800 && r <= 0xFFFF && g.price == otherSymbolPrice { // radicals, squared words and the like
			return unheardOf / bit
		}
		return int(g.price)
	case ideograph:
		best := unheardOf
		for _, c := range []id{idGBK, idBig5, idShiftJIS, idEUCKR} {
			if price, ok := readers()[c].languages[0].model.Own(g.letter); ok {
				best = min(best, price+bit)
			}
		}
		return best / bit
	default:
		return letterRarity(g)
	}
}

func letterRarity(g charInfo) int {
	const capital = 2
	bits := language.ForeignPrice(g.letter) / bit
	switch r := g.letter; {
	case r >= 'а' && r <= 'я':
		bits = 5
	case r >= 0x900 && r < 0xE80: // India and Thailand
		bits = 12
	case r >= 0x700 && r < 0x1E00, r >= 0x1F00: // small and historic scripts
		bits = 18
	}
	if g.category == upper {
		bits += capital
	}
	return bits
}

// ReadsWell reports whether the first few non-ASCII words of line are ordinary
// text in enc. It is much quicker than [Examine], for a caller that has a good
// guess already.
func ReadsWell(line []byte, enc *codec.Encoding) bool {
	const enoughBytes, perByte = 16, 23 * bit / 4
	c, ok := idOf(enc)
	if !ok {
		return false
	}
	r, high, price := &readers()[c], 0, 0
	for p := range segments(line) {
		p.size = min(p.size, enoughBytes)
		n := p.highBytes()
		price += r.cheapest(p, n*perByte)
		if high += n; high >= enoughBytes/2 {
			break
		}
	}
	return price <= high*perByte
}

// Plausible reports whether the bytes fit enc and nothing reads far better.
func (e Evidence) Plausible(enc *codec.Encoding) bool {
	c, ok := idOf(enc)
	return e.Fits(enc) && (!ok || e.prices[c] < certainLead)
}
