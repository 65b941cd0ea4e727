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

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/gob"
	"fmt"
	"io"
	"sync"
	"unicode"
)

//go:generate go run ../../../scripts/genstats -o tables.gob.gz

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

// A Table is the stored form of a Model.
type Table struct {
	Name    string
	Classes int
	Steps   []int8 // the price of class b after class a, at a*Classes+b
	Alone   []int8 // what each class costs more as a word of one letter

	// The language's non-ASCII letters in order, each as its distance from the
	// one before, with its class and its price within the class.
	Letters []uint16
	Class   []Class
	Price   []uint8

	// Common pairs of CJK characters, first<<16|second, stored like Letters,
	// with the price of the second after the first.
	Pairs     []uint32
	PairPrice []uint8
}

// Write stores tables in the format that this package embeds.
func Write(w io.Writer, tables []Table) error {
	z, err := gzip.NewWriterLevel(w, gzip.NoCompression) // inflating would delay the first file
	if err != nil {
		return err
	}
	if err := gob.NewEncoder(z).Encode(tables); err != nil {
		return err
	}
	return z.Close()
}

//go:embed tables.gob.gz
var stored []byte

var models = sync.OnceValue(func() map[string]*Model {
	var tables []Table
	z, err := gzip.NewReader(bytes.NewReader(stored))
	if err == nil {
		err = gob.NewDecoder(z).Decode(&tables)
	}
	if err != nil {
		panic(fmt.Errorf("language: embedded tables: %w", err))
	}
	byName := make(map[string]*Model, len(tables))
	for _, t := range tables {
		byName[t.Name] = NewModel(t)
	}
	return byName
})

// Named returns the model of a language such as "pl" or "zh-cn", or nil.
// The first call unpacks the tables.
func Named(name string) *Model { return models()[name] }
