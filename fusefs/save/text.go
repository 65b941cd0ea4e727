package save

import (
	"bytes"
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"
	simd "github.com/segmentio/asm/utf8"
)

var byteOrderMark = []byte("\uFEFF")

func isASCII(p []byte) bool { return ascii.Valid(p) }

func isUTF8(p []byte) bool { return simd.Valid(p) }

// isText reports whether p is UTF-8 with no NUL.
func isText(p []byte) bool { return !hasNUL(p) && isUTF8(p) }

func hasCR(p []byte) bool { return bytes.IndexByte(p, '\r') >= 0 }

// whole returns p without the start of a character that its end cuts off.
func whole(p []byte) []byte {
	for i := len(p) - 1; i >= max(0, len(p)-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(p[i]) {
			if !utf8.FullRune(p[i:]) {
				return p[:i]
			}
			break
		}
	}
	return p
}

// restOfCharacter counts the bytes at p's start that end a character begun before it.
func restOfCharacter(p []byte) (n int) {
	for n < min(len(p), utf8.UTFMax-1) && !utf8.RuneStart(p[n]) {
		n++
	}
	return n
}

func hasNUL(p []byte) bool { return bytes.IndexByte(p, 0) >= 0 }
