package detect

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

// Sample returns a short stretch of the line with data's first non-ASCII text,
// read as enc. What is not printable shows as a space or as U+FFFD, so the
// result is safe in a terminal.
func Sample(data []byte, enc *codec.Encoding) string {
	const before, after, window = 12, 28, 1024
	start := firstForeign(data, enc)
	if start == len(data) {
		start = 0
	}
	start = max(0, start-before*enc.Unit())
	text := bytes.TrimPrefix(enc.Decode(data[start:min(len(data), start+window)]), utf8BOM)
	if first := nextHigh(text, 0); first < len(text) {
		text = text[bytes.LastIndexAny(text[:first], "\r\n")+1:]
	}
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		text = text[:end]
	}
	runes := bytes.Runes(text)
	runes = runes[:min(len(runes), before+after)]
	for i, r := range runes {
		if r < utf8.RuneSelf && !unicode.IsPrint(r) {
			runes[i] = ' '
		} else if !unicode.IsGraphic(r) {
			runes[i] = utf8.RuneError
		}
	}
	return strings.TrimSpace(string(runes))
}

// firstForeign returns where the first non-ASCII character starts, a BOM aside,
// or len(data).
func firstForeign(data []byte, enc *codec.Encoding) int {
	switch {
	case enc == codec.ISO2022JP:
		return max(0, bytes.Index(data, []byte("\x1b$")))
	case enc == codec.UTF8:
		return nextHigh(data, len(data)-len(bytes.TrimPrefix(data, utf8BOM)))
	case enc.Unit() == 1:
		return nextHigh(data, 0)
	}
	for i := 0; i+enc.Unit() <= len(data); i += enc.Unit() {
		if r := unitAt(enc, data[i:]); r >= utf8.RuneSelf && r != '\ufeff' {
			return i
		}
	}
	return len(data)
}
