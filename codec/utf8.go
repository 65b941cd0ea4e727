package codec

import (
	"bytes"
	"unicode/utf8"
)

// utf8Scheme passes valid UTF-8 through.
type utf8Scheme struct{}

func (utf8Scheme) decodeRune(p []byte) (rune, int) {
	r, size := utf8.DecodeRune(p)
	if r == utf8.RuneError && size == 1 {
		return Escape(p[0]), 1
	}
	return notEscape(r, size, p)
}

func (utf8Scheme) encodeRune(r rune) (code, int) {
	var buf [utf8.UTFMax]byte
	size := utf8.EncodeRune(buf[:], r)
	return codeOf(buf[:size]), size
}

// validLen returns the length of a prefix of p that is valid UTF-8 with no
// character from the last plane, where the escapes are.
func validLen(p []byte) int {
	i := 0
	for i+len(window{}) <= len(p) {
		w := load(p, i)
		switch {
		case w&highBits == 0:
			i += wordSize
		case w&0x80 == 0:
			i += unmarked(w & highBits)
		default:
			_, n, size := decodeLanes((*window)(p[i:]))
			if n == 0 {
				return i
			}
			i += n * size
		}
	}
	return i
}

// roomFor cuts src to what a run may look at, given that its output is at most
// growth times as long.
func roomFor(src, dst []byte, growth int) []byte { return src[:min(len(src), len(dst)/growth)] }

func (utf8Scheme) decodeRun(dst, src []byte, crlf bool) (j, i int) {
	src = src[:validLen(roomFor(src, dst, 1))]
	for crlf {
		n := bytes.IndexByte(src[i:], '\r')
		if n < 0 {
			break
		}
		j += copy(dst[j:], src[i:i+n])
		if i += n; i+1 == len(src) {
			return j, i
		}
		if src[i+1] == '\n' {
			i++
		}
		dst[j] = src[i]
		i, j = i+1, j+1
	}
	return j + copy(dst[j:], src[i:]), len(src)
}

func (utf8Scheme) sizeRun(src []byte, crlf bool) (int, int) {
	n := validLen(src)
	return foldedSize(src, n, n, crlf)
}

func (utf8Scheme) encodeRun(dst, text []byte, crlf bool) (j, i int) {
	if !crlf {
		n := copy(dst, text[:validLen(roomFor(text, dst, 1))])
		return n, n
	}
	text = text[:validLen(roomFor(text, dst, 2))]
	for line := range bytes.Lines(text) {
		if j += copy(dst[j:], line); dst[j-1] == '\n' {
			j += copy(dst[j-1:], "\r\n") - 1
		}
	}
	return j, len(text)
}
