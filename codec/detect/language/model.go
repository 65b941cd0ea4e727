package language

// A Model prices text in one language. It is safe for concurrent use.
type Model struct {
	steps   string // as in a [Table], a byte each
	alone   string // likewise
	letters string // an [Entry] of two bytes for each Letter, up to the language's last
	pairs   string // an open-addressed hash table, or empty
}

// pairSize is that of a slot in the table of pairs: a key, which is 0 in a free slot, and a price.
const pairSize = 5

// unusualPair is what a CJK character costs extra after one with which it makes no common pair.
const unusualPair = 1 * Bit

// firstSlot says where the search for key starts. slots is a power of two.
func firstSlot(key uint32, slots int) int { return int(key*0x9E3779B1>>16) & (slots - 1) }

// pairPrice returns the price of b after a, which is at most usual.
func (m *Model) pairPrice(a, b Letter, usual int) int {
	key, slots := uint32(a)<<16|uint32(b), len(m.pairs)/pairSize
	for slot := firstSlot(key, slots); ; slot = (slot + 1) & (slots - 1) {
		switch uint32At(m.pairs, pairSize*slot) {
		case 0:
			return usual
		case key:
			return min(usual, int(m.pairs[pairSize*slot+4]))
		}
	}
}

func (m *Model) entry(l Letter) Entry {
	if at := 2 * int(l); at+1 < len(m.letters) {
		return Entry{Class(m.letters[at]), m.letters[at+1]}
	}
	return Entry{Class: ForeignClass}
}

// Own returns the price of l within its class, if l is a letter of the language.
func (m *Model) Own(l Letter) (price int, ok bool) {
	e := m.entry(l)
	return int(e.Price), e.Class != ForeignClass
}

// Price returns the price of text, which follows a Gap. Text that is all ASCII
// costs nothing.
func (m *Model) Price(text []Letter) int {
	total, previous, class, wordSize := 0, Gap, GapClass, 0
	for _, l := range text {
		e := m.entry(l)
		if e.Class == ForeignClass {
			e.Price = foreignPrice(previous, l)
		}
		price := int(int8(m.steps[int(class)*len(m.alone)+int(e.Class)])) + int(e.Price)
		if wordSize++; l == Gap {
			if wordSize == 2 {
				price += int(int8(m.alone[class]))
			}
			wordSize = 0
		}
		if m.pairs != "" && previous >= FirstCJK && l >= FirstCJK {
			price = m.pairPrice(previous, l, price+unusualPair)
		}
		total += price
		previous, class = l, e.Class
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
