package codec

import (
	"math/bits"
	"strings"
	"sync"
	"unicode/utf8"
)

// An Encoding maps stored bytes to characters and back. Encodings are compared
// by pointer, build their tables at first use, and are safe for concurrent use.
type Encoding struct {
	name    string
	aliases []string
	unit    int
	scheme  func() scheme
	reader  func() runeDecoder // the scheme, perhaps not yet finished

	findsDuplicates sync.Once
	otherCodes      map[rune][]code // see duplicates
}

// A scheme is the stateless part of an encoding.
//
// Its run methods are the fast paths. Each converts the easy characters at the
// start of its input and may stop at any character boundary, so that damage,
// rare codes and the ends of buffers are handled once, by the caller. They may
// overwrite dst beyond the length that they report.
type scheme interface {
	runeDecoder
	encodeRune(r rune) (c code, size int) // size is 0 if there is no code

	// With crlf set, a stored CRLF stands for LF.
	decodeRun(dst, src []byte, crlf bool) (nDst, nSrc int)
	sizeRun(src []byte, crlf bool) (size, nSrc int)
	encodeRun(dst, text []byte, crlf bool) (nDst, nText int)
}

type runeDecoder interface {
	decodeRune(p []byte) (r rune, size int)
}

// A finisher is a scheme that at first has only the tables for decodeRune, since
// detection asks no more of most encodings.
type finisher interface{ finish() }

// A code is the stored bytes of one character, read as a big-endian number.
type code uint32

func codeOf(p []byte) (c code) {
	for _, b := range p {
		c = c<<8 | code(b)
	}
	return c
}

// size returns the length of a code that does not start with a zero byte.
func (c code) size() int { return (bits.Len32(uint32(c)) + 7) / 8 }

func appendCode(dst []byte, c code, size int) []byte {
	for size--; size >= 0; size-- {
		dst = append(dst, byte(c>>(8*size)))
	}
	return dst
}

// all holds the encodings in the order of their definition.
var all []*Encoding

// define adds an encoding. Its aliases have spaces between them.
func define(name string, unit int, build func() scheme, aliases string) *Encoding {
	build = sync.OnceValue(build)
	e := &Encoding{name: name, aliases: strings.Fields(aliases), unit: unit}
	e.reader = sync.OnceValue(func() runeDecoder { return build() })
	e.scheme = sync.OnceValue(func() scheme {
		if s, ok := build().(finisher); ok {
			s.finish()
		}
		return build()
	})
	all = append(all, e)
	return e
}

// Name returns the lower-case WHATWG name where one exists, else the usual name.
func (e *Encoding) Name() string { return e.name }

// String returns the encoding's name.
func (e *Encoding) String() string { return e.name }

// MarshalText returns the encoding's name.
func (e *Encoding) MarshalText() ([]byte, error) { return []byte(e.name), nil }

// Unit returns the number of bytes in a code unit: 1, 2 or 4.
func (e *Encoding) Unit() int { return e.unit }

// IsUnicode reports whether e is UTF-8, UTF-16 or UTF-32.
func (e *Encoding) IsUnicode() bool { return e == UTF8 || e.unit > 1 }

// ReadOnly reports whether e can be decoded but not written.
func (e *Encoding) ReadOnly() bool { return e == ISO2022JP }

// Has reports whether e has a code for r. No encoding has one for an escape.
func (e *Encoding) Has(r rune) bool {
	if _, escaped := Unescape(r); escaped || !utf8.ValidRune(r) {
		return false
	}
	_, size := e.scheme().encodeRune(r)
	return size > 0
}

// keepsASCII reports whether a byte below 80 that starts a character is all of it.
func (e *Encoding) keepsASCII() bool { return e.unit == 1 && !e.composes() }

// DecodeRune decodes the first character of p. A byte that does not decode
// gives its escape and size 1; in UTF-16 and UTF-32 the rest of that code unit
// is damaged too. An empty p gives size 0.
//
// DecodeRune keeps no state, so it reads ISO-2022-JP as ASCII. For the four
// Big5-HKSCS codes that stand for a letter and an accent it gives the letter. In
// Windows-1258 a vowel and the tone mark after it are one character.
func (e *Encoding) DecodeRune(p []byte) (r rune, size int) {
	switch {
	case len(p) == 0:
		return utf8.RuneError, 0
	case p[0] < utf8.RuneSelf && e.keepsASCII():
		return rune(p[0]), 1
	}
	return e.reader().decodeRune(p)
}

// Decode returns p as UTF-8, with its BOM and line endings as they are.
func (e *Encoding) Decode(p []byte) []byte { return Form{Encoding: e}.Decode(p) }

// Encode returns text in e, as [Form.Encode] does. Escapes become their bytes.
func (e *Encoding) Encode(text []byte) ([]byte, error) { return Form{Encoding: e}.Encode(text) }

// AppendEncode appends text to dst character by character. Unlike Encode, it
// keeps a BOM and does not verify that the bytes read back, which they always do
// for text without escapes or ESC. It may overwrite all of dst's spare capacity.
func (e *Encoding) AppendEncode(dst, text []byte) ([]byte, error) {
	out, n := e.encode(dst, text, false)
	if n < len(text) {
		return dst, e.refuse(Unmappable, text, n)
	}
	return out, nil
}

// escapeBase starts the last 256-aligned block of private-use plane 16 that
// holds no noncharacter.
const escapeBase = 0x10FE00

// Escape returns the character that shows an undecodable byte.
func Escape(b byte) rune { return escapeBase + rune(b) }

// Unescape returns the byte that r shows, if r is an escape.
func Unescape(r rune) (byte, bool) {
	if r&^0xFF != escapeBase {
		return 0, false
	}
	return byte(r), true
}

// notEscape passes on a decoded character, unless it could be taken for an
// escape. Then its bytes are escaped in turn, which keeps the two apart.
func notEscape(r rune, size int, p []byte) (rune, int) {
	if _, escaped := Unescape(r); escaped {
		return Escape(p[0]), 1
	}
	return r, size
}
