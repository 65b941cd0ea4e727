package codec

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// Encode returns the stored bytes of a new file that holds text. Like
// [Editor.Splice], it fails with an [*Error] unless they read back as text.
func (f Form) Encode(text []byte) ([]byte, error) { return f.Edit(nil).Splice(text) }

// encodeLines appends text to dst with the given ending for each LF. Unless the
// form keeps CR as data, it does the same for each CRLF. It returns how much of
// text it could encode.
func (f Form) encodeLines(dst, text []byte, ending EOL) ([]byte, int) {
	for done := 0; ; done++ {
		part := text[done:]
		if f.EOL != Keep {
			part, _, _ = bytes.Cut(part, []byte("\r\n"))
		}
		if ending == CR {
			part = bytes.ReplaceAll(part, newline, []byte{'\r'})
		}
		var n int
		dst, n = f.Encoding.encode(dst, part, ending == CRLF)
		if done += n; n < len(part) || done == len(text) {
			return dst, done
		}
	}
}

// encode appends text to dst, and returns how much of it could be encoded.
func (e *Encoding) encode(dst, text []byte, crlf bool) ([]byte, int) {
	s, i := e.scheme(), 0
	for i < len(text) {
		dst = slices.Grow(dst, 1)
		made, used := s.encodeRun(dst[len(dst):cap(dst)], text[i:], crlf)
		dst = dst[:len(dst)+made]
		if i += used; i == len(text) {
			break
		}
		if crlf && text[i] == '\n' {
			dst = e.appendASCII(dst, '\r')
		}
		c, size, n := e.encodeChar(text[i:])
		if size == 0 {
			break
		}
		dst = appendCode(dst, c, size)
		i += n
	}
	return dst, i
}

// encodeChar returns the code for the first n bytes of text. Its size is 0 if
// there is none.
func (e *Encoding) encodeChar(text []byte) (c code, size, n int) {
	r, n := utf8.DecodeRune(text)
	if r == utf8.RuneError && n == 1 {
		return 0, 0, 0
	}
	if b, escaped := Unescape(r); escaped {
		return code(b), 1, n
	}
	if e == Big5HKSCS {
		next, m := utf8.DecodeRune(text[n:])
		for _, c := range composedCodes {
			if r == c.letter && next == c.accent {
				return c.code, 2, n + m
			}
		}
	}
	c, size = e.scheme().encodeRune(r)
	return c, size, n
}

func (e *Encoding) appendASCII(dst []byte, r rune) []byte {
	if e.unit == 1 {
		return append(dst, byte(r))
	}
	c, size := e.scheme().encodeRune(r)
	return appendCode(dst, c, size)
}
