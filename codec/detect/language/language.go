// Package language holds the character statistics by which package detect
// tells a likely reading from an unlikely one.
//
// A model prices the non-ASCII letters of a text and the steps between them
// and their ASCII neighbours. A price is the negative logarithm of a
// probability, taken relative to ordinary ASCII text, so that readings which
// cut the same bytes into different characters can be compared.
//
// scripts/genstats writes the tables and names their sources.
package language

import "unicode"

//go:generate go run ../../../scripts/genstats -o tables.bin

// Bit is the price of halving a probability.
const Bit = 4

// A Letter is a letter of any script in lower case, or Gap.
type Letter uint16

// Gap stands for everything that is not a letter.
const Gap Letter = 0

// A Class is a set of letters that behave alike. In an alphabet each letter
// has its own; all Han characters share one.
type Class uint8

// The classes that every model has. Those of a to z are 1 to 26.
const (
	GapClass     Class = 0
	ForeignClass Class = 27 // the letters that the language does not use
	OwnClasses   Class = 28 // the first class of the language's own
)

// Fold returns the Letter for r. Combining marks and the punctuation of CJK
// text count as letters, since they follow a language's habits.
func Fold(r rune) Letter {
	switch r {
	case 'ª', 'µ', 'º', 'ƒ', 'ˆ', 'ˇ', 'ˉ', 'ˊ', 'ˋ':
		return Gap
	case 'ș', 'Ș': // Older code pages write these with a cedilla.
		return 'ş'
	case 'ț', 'Ț':
		return 'ţ'
	case 'İ':
		return 'ı'
	}
	switch {
	case r > 0xFFFF:
		return Gap
	case r >= firstArabicShape && r <= lastArabicShape:
		return arabicLetter(r)
	case unicode.IsLetter(r), unicode.IsMark(r), r >= 0x3001 && r <= 0x30FF, r >= 0xFF01 && r <= 0xFF9F:
		return Letter(unicode.ToLower(r))
	}
	return Gap
}

// Code page 864 holds the shapes that Arabic letters take in a word, not the letters.
const firstArabicShape, lastArabicShape = 0xFE80, 0xFEFC

// arabicLetter returns the letter of which r is a shape. Unicode lists the shapes letter by letter, in order.
func arabicLetter(r rune) Letter {
	const shapes = "122224242444442222444444440000004444444224" // of each letter from hamza on
	const hamza, lam = 0x621, 0x644
	r -= firstArabicShape
	for i, n := range shapes {
		if r -= n - '0'; r < 0 {
			return Letter(hamza + i)
		}
	}
	return lam // with alef
}

// ASCIIClass returns the class of Gap or of a letter from a to z.
func ASCIIClass(l Letter) Class {
	if l == Gap {
		return GapClass
	}
	return Class(l-'a') + 1
}
