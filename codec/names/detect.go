package names

import (
	"bytes"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// sampleNames is how many names are examined.
const sampleNames = 512

// Detect returns the encoding of the legacy names among stored, judged together and in
// any order: h.Flag if they fit it, else the best guess, since a name must show somehow.
// The answer is never a Unicode encoding: where nothing fits it is [codec.ASCII], which
// shows escapes.
func Detect(stored []string, h detect.Hints) *codec.Encoding {
	text := sample(stored)
	if forNames(h.Flag) && fits(text, h.Flag) {
		return h.Flag
	}
	h.Guess, h.Expect = true, detect.KnownText
	if enc := detect.Decide(detect.Examine(text), h).Encoding; forNames(enc) {
		return enc
	}
	return codec.ASCII
}

func forNames(enc *codec.Encoding) bool {
	return enc != nil && !enc.IsUnicode() && !enc.ReadOnly()
}

// fits reports whether at least half of the names decode whole. The bar is lower than for a
// file's text, since archivers and old file systems cut names inside a character.
func fits(sample []byte, enc *codec.Encoding) bool {
	lead := 0
	for name := range bytes.Lines(enc.Decode(sample[1:])) {
		if bytes.ContainsFunc(name, isEscape) {
			lead--
		} else {
			lead++
		}
	}
	return lead >= 0
}

func isEscape(r rune) bool {
	_, ok := codec.Unescape(r)
	return ok
}

// sample lays out an even spread of the legacy names as a text, one name a line.
func sample(stored []string) []byte {
	legacy := slices.DeleteFunc(slices.Clone(stored), func(name string) bool { return !Legacy(name) })
	slices.Sort(legacy)
	legacy = slices.Compact(legacy)

	// The leading line keeps a name from being taken for a BOM or a file signature.
	text := []byte("\n")
	for i := 0; i < len(legacy); i += len(legacy)/sampleNames + 1 {
		for _, b := range []byte(legacy[i][:min(len(legacy[i]), MaxLength)]) {
			text = append(text, max(b, ' ')) // control bytes would make it a binary file
		}
		text = append(text, '\n')
	}
	return text
}
