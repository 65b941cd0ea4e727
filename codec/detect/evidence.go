package detect

import (
	"github.com/utf8fs/utf8fs/codec"
)

// A kind is the sort of content that a file has.
type kind uint8

const (
	asciiText    kind = iota
	binaryData        // not text
	unicodeText       // has a BOM or wide code units, or is UTF-8 beyond doubt
	jisText           // ISO-2022-JP
	eightBitText      // needs statistics; may be valid UTF-8
)

// Evidence is what one file's bytes say by themselves. It is a small,
// comparable value with no reference to the data.
type Evidence struct {
	endings codec.Endings
	unicode *codec.Encoding // of unicodeText and jisText

	// Of eightBitText:
	high     byteSet // the bytes over 7F that occur
	possible set     // the candidates that their structure does not rule out
	extended set     // the extensions whose extra codes the file uses
	readable set     // the candidates in which all of it reads well enough
	alike    set     // multi-byte candidates that give one and the same reading
	// The multi-byte candidates with some damage, slight damage, and at most one bad byte:
	damaged, fitting, nearlyWhole set
	prices                        [candidateCount]uint16 // over that of the best

	kind           kind
	textness       textness
	noControls     bool // it has no NUL and no control character
	endsLine       bool
	rawBytesInUTF8 bool // it is real UTF-8 but for bytes that are text in no encoding
	empty          bool
	bom            bool
	validUTF8      bool
	badUnicode     bool // unicodeText with units that do not decode
	mixed          bool // some lines are real UTF-8, and the rest is about the others
	misspelt       bool // the best reading has words, but many odd ones
	garbled        bool // no reading looks like text
}

// Binary reports whether the file's own bytes fail to show that it is text.
func (e Evidence) Binary() bool { return e.textness >= maybeText }

// MayBeText reports whether the file is text, or would be if its name, its
// declaration or its neighbours said so. [Decide] weighs those.
func (e Evidence) MayBeText() bool { return e.textness <= maybeText }

// ASCII reports whether the file is text with no byte over 7F, and not UTF-16,
// UTF-32 or ISO-2022-JP. The empty file is ASCII.
func (e Evidence) ASCII() bool { return e.kind == asciiText }

// ValidUTF8 reports whether the file is text and valid UTF-8, even by accident.
func (e Evidence) ValidUTF8() bool { return e.validUTF8 }

// Endings returns the line endings, counted in the file's own code units.
func (e Evidence) Endings() codec.Endings { return e.endings }

// Form returns the file's form, were it read as enc. Its Syntax is unset.
func (e Evidence) Form(enc *codec.Encoding) codec.Form {
	return codec.Form{
		Encoding: enc,
		BOM:      e.bom && enc == e.unicode,
		EOL:      e.endings.EOL(),
		Mixed:    e.mixed && !enc.IsUnicode(),
	}
}

// Fits reports whether the bytes fit enc, allowing for slight damage.
func (e Evidence) Fits(enc *codec.Encoding) bool {
	switch {
	case enc == codec.Binary:
		return false
	case e.kind == asciiText:
		return enc.Unit() == 1 || e.empty
	case e.kind != eightBitText:
		return enc == e.unicode
	case enc == codec.UTF8 && !e.validUTF8:
		return e.fitting.has(idUTF8) && e.prices[idUTF8] == 0
	}
	if c, ok := idOf(enc); ok && c < firstSingleByte {
		// The better the rest reads, the more damage is allowed.
		return !e.damaged.has(c) || e.fitting.has(c) && e.prices[c] < certainLead ||
			e.possible.has(c) && e.prices[c] == 0 && !e.garbled
	}
	const bytesPerHole = 16
	return isSingleByte(enc) && e.holes(enc)*bytesPerHole <= e.high.size()
}

// nearlyFits is Fits with the benefit of the doubt for a file whose few
// non-ASCII bytes are mostly damage, or that reads badly.
func (e Evidence) nearlyFits(enc *codec.Encoding) bool {
	if e.Fits(enc) {
		return true
	}
	if c, ok := idOf(enc); ok && c < firstSingleByte {
		return (e.nearlyWhole | e.fitting).has(c) && c != idUTF8
	}
	return e.kind == eightBitText && isSingleByte(enc) && e.holes(enc) <= 2
}

// Contradicts reports whether the content clearly is not in enc: it is binary,
// has another BOM, is UTF-8 beyond doubt, or has another structure.
func (e Evidence) Contradicts(enc *codec.Encoding) bool {
	switch {
	case enc == codec.Binary, e.nearlyFits(enc):
		return false
	case e.kind != eightBitText || enc.Unit() > 1:
		return true
	}
	// Heavy damage contradicts enc only if something else reads far better.
	c, ok := idOf(enc)
	return ok && !e.garbled && e.prices[c] > certainLead
}

// Damaged reports whether some bytes do not decode in enc. It takes that for
// granted of binary files, and of Unicode files in any other encoding. In an
// encoding that reads as nonsense, only the start of the text is checked.
func (e Evidence) Damaged(enc *codec.Encoding) bool {
	switch {
	case e.kind == asciiText:
		return !e.Fits(enc)
	case e.kind != eightBitText:
		return enc != e.unicode || e.badUnicode
	}
	if c, ok := idOf(enc); ok && c < firstSingleByte {
		return e.damaged.has(c)
	}
	return !isSingleByte(enc) || e.high.count(func(b byte) bool {
		_, escaped := codec.Unescape(runeOf(enc, b))
		return escaped
	}) > 0
}

// isSingleByte tells the single-byte encodings among those that are not multi-byte candidates.
func isSingleByte(enc *codec.Encoding) bool {
	return enc.Unit() == 1 && enc != codec.ISO2022JP && enc != codec.ASCII && enc != codec.Binary
}

// holes counts the file's distinct bytes that are no character in a single-byte encoding.
func (e Evidence) holes(enc *codec.Encoding) int {
	return e.high.count(func(b byte) bool { return isBad(runeOf(enc, b)) })
}

// lead returns how much cheaper c is than every other possible candidate.
func (e *Evidence) lead(c id) int {
	rival := unpriced
	for other := range (e.possible &^ only(c)).all() {
		rival = min(rival, int(e.prices[other]))
	}
	return rival - int(e.prices[c])
}

// sameReading reports whether a and b show the file as the same text.
func (e *Evidence) sameReading(a, b id) bool {
	a, b = min(a, b), max(a, b)
	if a < firstSingleByte {
		return a == b || e.alike.has(a) && e.alike.has(b)
	}
	return e.high.within(agreements()[a][b])
}
