package wire

import (
	"bytes"
	"iter"
	"strings"
	"unicode/utf8"
)

// Unescape undoes what a Unicode archiver on Unix does to a legacy name: each byte that is
// not UTF-8 is stored as the private character base + byte.
func Unescape(name string, base rune) string {
	isEscape := func(r rune) bool { return r >= base+0x80 && r <= base+0xff }
	if !strings.ContainsFunc(name, isEscape) {
		return name
	}
	var stored []byte
	for _, r := range name {
		if isEscape(r) {
			stored = append(stored, byte(r-base))
		} else {
			stored = utf8.AppendRune(stored, r)
		}
	}
	return string(stored)
}

// Matches yields each offset at which a signature occurs in data.
func Matches(data []byte, signature string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			i := bytes.Index(data[from:], []byte(signature))
			if i < 0 || !yield(from+i) {
				return
			}
			from += i + 1
		}
	}
}

// Starts returns a test for any of the given signatures at the start of a file.
func Starts(signatures ...string) func(head []byte) bool {
	return func(head []byte) bool {
		for _, signature := range signatures {
			if bytes.HasPrefix(head, []byte(signature)) {
				return true
			}
		}
		return false
	}
}
