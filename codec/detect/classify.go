package detect

import (
	"slices"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

// A Class says what bytes are that a program wrote, and that are not valid UTF-8.
type Class uint8

const (
	// DamagedUTF8 is UTF-8 with a bad or cut byte in it, or with legacy lines among its own.
	DamagedUTF8 Class = iota
	// OwnEncoding is text that is wholly in the file's encoding.
	OwnEncoding
	// OtherEncoding is text that is wholly in some other encoding, UTF-16 included.
	OtherEncoding
	// NotText is binary data.
	NotText
)

// String returns the class in words.
func (c Class) String() string {
	return [...]string{"damaged UTF-8", "the file's own encoding", "another encoding", "not text"}[c]
}

// Classify judges data, which is not valid UTF-8, as the content of a file in the
// encoding own, or an addition to it. own is nil for a file that has none.
// Where data could be damaged UTF-8 or legacy text, it is the former: a caller
// refuses that, which is the loud way to be wrong.
func Classify(data []byte, own *codec.Encoding) Class {
	if own != nil && own.Unit() > 1 && isWideText(data, own) {
		return OwnEncoding
	}
	e := Examine(data)
	switch {
	case !e.MayBeText() && !hasOneStray(data) || e.kind == binaryData:
		return NotText
	case e.unicode != nil && e.unicode != codec.UTF8:
		return OtherEncoding
	case e.kind != eightBitText, e.mixed, e.possible.has(idUTF8) && e.prices[idUTF8] < mixedLead, isCutUTF8(data), holdsUTF8Words(data, slices.Collect(highLines(data[:min(len(data), blockSize)]))):
		return DamagedUTF8
	case own != nil && own != codec.UTF8 && e.Plausible(own):
		return OwnEncoding
	case hasOneStray(data):
		return DamagedUTF8
	case e.Binary():
		return NotText
	}
	return OtherEncoding
}

// isWideText reports whether data is text in enc, which is UTF-16 or UTF-32.
// Any even number of bytes decodes as UTF-16, so it takes a BOM or some ASCII too.
func isWideText(data []byte, enc *codec.Encoding) bool {
	head := data[:min(len(data), headSize)]
	if found, _ := wideEncoding(head); found != nil {
		return found == enc
	}
	n := wideStatsOf(enc, head)
	return !n.ragged && n.bad == 0 && n.ascii > 0 && n.strange == 0
}

// isCutUTF8 reports whether data is UTF-8, not all of it ASCII, that ends inside a character.
func isCutUTF8(data []byte) bool {
	last := len(data) - 1
	for last > 0 && last > len(data)-utf8.UTFMax && !utf8.RuneStart(data[last]) {
		last--
	}
	return nextHigh(data, 0) < last && !utf8.FullRune(data[last:]) && utf8.Valid(data[:last])
}

// hasOneStray reports whether data is ASCII but for one byte, or one cut UTF-8 character at its end.
func hasOneStray(data []byte) bool {
	first := nextHigh(data, 0)
	return !utf8.FullRune(data[first:]) || nextHigh(data, first+1) == len(data)
}
