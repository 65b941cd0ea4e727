package codec

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// What a character says about the text that it is in.
const (
	odd     = -1 // people hardly write this, or not here
	neutral = 0  // as likely by chance as on purpose
	telling = 1
)

// utf8Evidence weighs whether valid UTF-8, which follows the character before,
// is something that a person wrote.
func utf8Evidence(before rune, text []byte) int {
	sum := 0
	r, size := utf8.DecodeRune(text)
	for size > 0 {
		text = text[size:]
		after, n := utf8.DecodeRune(text)
		if r >= utf8.RuneSelf {
			sum += weigh(before, r, after)
		}
		before, r, size = r, after, n
	}
	return sum
}

// everyday holds characters that stand in any context and take three bytes or
// more, which legacy text rarely gives by chance: punctuation, symbols, kana,
// ideographs, hangul, full-width forms and emoji.
var everyday = &unicode.RangeTable{
	R16: []unicode.Range16{
		{0x2000, 0x27BF, 1}, {0x2B00, 0x2B55, 1}, {0x3000, 0x30FF, 1}, {0x4E00, 0x9FFF, 1},
		{0xAC00, 0xD7A3, 1}, {0xFE0F, 0xFE0F, 1}, {0xFEFF, 0xFFFD, 1},
	},
	R32: []unicode.Range32{{0x1F000, 0x1FAFF, 1}},
}

// alphabets lists the everyday letters of the scripts whose words are runs of
// non-ASCII characters.
var alphabets = [][2]rune{
	{0x0386, 0x03CE}, // Greek
	{0x0401, 0x045F}, // Cyrillic
	{0x0531, 0x0586}, // Armenian
	{0x05D0, 0x05EA}, // Hebrew
	{0x0621, 0x06D2}, // Arabic
	{0x0900, 0x10FF}, // India, South-East Asia and Georgia
}

func weigh(before, r, after rune) int {
	switch {
	case unicode.Is(everyday, r):
		return telling
	case r < 0xA0:
		return odd
	case r < 'À' || r == '×' || r == '÷':
		return tellingIf(symbolFits(before, r, after))
	case r <= 'ž' || 'Ơ' <= r && r <= 'ư' || 'Ș' <= r && r <= 'ț' || 'Ạ' <= r && r <= 'ỹ':
		// Capitals and rare letters beside ASCII are what GBK's 目 and 模 look like.
		inWord := isASCIILetter(before) || isASCIILetter(after)
		capital := unicode.IsUpper(r) && !unicode.IsLower(before)
		return tellingIf(inWord && (capital || unicode.IsLower(r)) && !strings.ContainsRune(rareLatin, r))
	}
	for _, letters := range alphabets {
		if within := func(r rune) bool { return letters[0] <= r && r <= letters[1] }; within(r) {
			// One or two letters are common accidents: GBK's 小写 reads as Сд.
			return tellingIf(within(before) && within(after) && !unicode.IsUpper(after) == !unicode.IsUpper(r))
		}
	}
	return odd
}

// rareLatin holds the letters of Latin Extended-A that few texts use.
const rareLatin = "ĈĉĊċĔĕĜĝĠġĢģĤĥĦħĬĭĲĳĴĵĶķĸĻļĿŀŅŉŊŋŎŏŖŗŜŝŦŧŬŭŴŵŶŷŸÿ"

// symbolFits reports whether a Latin-1 symbol stands where it usually does.
func symbolFits(before, r, after rune) bool {
	switch r {
	case 'µ', '¿', '¡', '«':
		return isASCIILetter(after)
	case '°', '²', '³', '®', '»', 'º', 'ª':
		return isASCIILetter(before) || isASCIIDigit(before)
	case '±', '£', '§', '×', '÷':
		return isASCIIDigit(after)
	case '©':
		return after == ' ' || isASCIIDigit(after)
	}
	return false
}

func tellingIf(fits bool) int {
	if fits {
		return telling
	}
	return neutral
}

func isASCIILetter(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' }

func isASCIIDigit(r rune) bool { return '0' <= r && r <= '9' }
