package language

import "math/bits"

// A Model prices text in one language. It is safe for concurrent use.
type Model struct {
	classes int
	steps   []int8
	alone   []int8
	letters []entry // by Letter
	pairs   []pair  // an open-addressed hash table, or nil
}

type entry struct {
	class Class
	price uint8
	own   bool
}

type pair struct {
	key   uint32
	price uint8
}

// UnusualPair is what a CJK character costs extra after one with which it
// makes no common pair.
const UnusualPair = 1 * Bit

// NewModel unpacks t.
func NewModel(t Table) *Model {
	last := Letter(0)
	for _, distance := range t.Letters {
		last += Letter(distance)
	}
	m := &Model{classes: t.Classes, steps: t.Steps, alone: t.Alone, letters: make([]entry, int(max(last, 'z'))+1)}
	m.letters[Gap].own = true
	for l := Letter('a'); l <= 'z'; l++ {
		m.letters[l] = entry{class: ASCIIClass(l), own: true}
	}
	l := Letter(0)
	for i, distance := range t.Letters {
		l += Letter(distance)
		m.letters[l] = entry{t.Class[i], t.Price[i], true}
	}
	if len(t.Pairs) > 0 {
		m.pairs = make([]pair, 1<<bits.Len(uint(2*len(t.Pairs))))
	}
	key := uint32(0)
	for i, distance := range t.Pairs {
		key += distance
		*m.slot(key) = pair{key, t.PairPrice[i]}
	}
	return m
}

// slot returns key's place in the table of pairs, or the free place for it.
func (m *Model) slot(key uint32) *pair {
	for i := int(key * 0x9E3779B1 >> 16); ; i++ {
		if p := &m.pairs[i&(len(m.pairs)-1)]; p.key == key || p.key == 0 {
			return p
		}
	}
}

// Own returns the price of l within its class, if l is a letter of the language.
func (m *Model) Own(l Letter) (price int, ok bool) {
	if int(l) >= len(m.letters) {
		return 0, false
	}
	return int(m.letters[l].price), m.letters[l].own
}

// Price returns the price of text, which follows a Gap. Text that is all ASCII
// costs nothing.
func (m *Model) Price(text []Letter) int {
	total, previous, class, wordSize := 0, Gap, GapClass, 0
	for _, l := range text {
		var e entry
		if int(l) < len(m.letters) {
			e = m.letters[l]
		}
		if !e.own {
			e = entry{class: ForeignClass, price: foreignPrice(previous, l)}
		}
		price := int(m.steps[int(class)*m.classes+int(e.class)]) + int(e.price)
		if wordSize++; l == Gap {
			if wordSize == 2 {
				price += int(m.alone[class])
			}
			wordSize = 0
		}
		if m.pairs != nil && previous >= FirstCJK && l >= FirstCJK {
			price += UnusualPair
			if p := m.slot(uint32(previous)<<16 | uint32(l)); p.key != 0 {
				price = min(price, int(p.price))
			}
		}
		total += price
		previous, class = l, e.class
	}
	return total
}

// FirstCJK is the lowest Letter of Chinese, Japanese and Korean text.
const FirstCJK Letter = 0x3000

// ForeignPrice prices a letter by the size and use of its part of Unicode.
func ForeignPrice(l Letter) int { return int(foreignPrice(Gap, l)) }

// foreignPrice prices a letter among those that a language does not use.
func foreignPrice(previous, l Letter) uint8 {
	const changeOfScript = 6 * Bit
	script, price := scriptOf(l)
	if before, _ := scriptOf(previous); previous != Gap && before != script {
		return price + changeOfScript
	}
	return price
}

// scriptOf numbers l's script and prices l by the size and use of its part of
// Unicode.
func scriptOf(l Letter) (script int, price uint8) {
	const latin, cjk = 0, int(FirstCJK >> 7)
	switch {
	case l < 0x100:
		return latin, 5 * Bit
	case l < 0x180, l >= 0x1E00 && l < 0x1F00, l == 'ə', l == 'ʻ', l == 'ʼ':
		return latin, 7 * Bit
	case l < 0x370: // phonetic letters and combining marks
		return latin, 11 * Bit
	case l >= FirstCJK:
		return cjk, 13 * Bit
	case l >= 0x3AC && l <= 0x3CE, // Greek
		l >= 0x430 && l <= 0x45F, // Cyrillic
		l >= 0x5B0 && l <= 0x5EA, // Hebrew
		l >= 0x621 && l <= 0x652: // Arabic
		return int(l >> 7), 7 * Bit
	case l >= 0x561 && l <= 0x586: // Armenian
		return 0x561 >> 7, 6 * Bit
	case l >= 0x480 && l < 0x500: // Cyrillic beyond Slavic
		return 0x430 >> 7, 10 * Bit
	case l < 0x780:
		return int(l >> 7), 12 * Bit
	}
	return int(l >> 7), 7 * Bit
}
