package stream

import (
	"bytes"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// UTF-16 is found by its gain: how many bits less surprising two bytes are as
// one code unit than as 8-bit text.
const (
	bom = '\ufeff'

	asciiGain = 14 // 8-bit text has next to no NULs
	// One NUL after a character is as likely a separator, as in "find -print0".
	loneASCIIGain = 4
	newlineGain   = 18
	bomGain       = 24
	badGain       = -32

	enterPrice   = 10
	leavePrice   = 4
	midLinePrice = 9 // more, for either inside a line

	// lookahead is how far past a line its neighbours have a say.
	lookahead = 256
)

var orders = [...]*codec.Encoding{codec.UTF16LE, codec.UTF16BE}

func unitAt(p []byte, i int, enc *codec.Encoding) rune {
	if enc == codec.UTF16BE {
		return rune(p[i])<<8 | rune(p[i+1])
	}
	return rune(p[i+1])<<8 | rune(p[i])
}

func startsWithBOM(p []byte) bool {
	return len(p) >= 2 && (unitAt(p, 0, codec.UTF16LE) == bom || unitAt(p, 0, codec.UTF16BE) == bom)
}

// splitsPair reports whether the unit before end is the first of a surrogate pair.
func splitsPair(p []byte, end int, enc *codec.Encoding) bool {
	return unitAt(p, end-2, enc)&0xFC00 == 0xD800
}

func isText(r rune) bool { return r >= ' ' || r >= '\a' && r <= '\r' || r == 0x1B }

// narrowPrice is the surprise of a byte in 8-bit text, in bits.
func narrowPrice(b byte) int {
	switch {
	case b >= utf8.RuneSelf:
		return 8
	case b == ' ' || b == '\n':
		return 3
	case b >= 'a' && b <= 'z':
		return 5
	case isText(rune(b)):
		return 7
	}
	return 12
}

// gainAt returns the gain and the size of the character at p[i:].
func gainAt(p []byte, i int, enc *codec.Encoding) (gain, size int) {
	switch r := unitAt(p, i, enc); {
	case r < utf8.RuneSelf && isText(r):
		if r > ' ' && i >= 2 && unitAt(p, i-2, enc) >= utf8.RuneSelf {
			return loneASCIIGain, 2
		}
		if r == '\n' {
			return newlineGain, 2
		}
		return asciiGain, 2
	case r < utf8.RuneSelf:
		return badGain, 2
	case r == bom:
		return bomGain, 2
	case !utf16.IsSurrogate(r):
		return narrowPrice(p[i]) + narrowPrice(p[i+1]) - detect.Rarity(r) - 1, 2
	case i+4 <= len(p) && utf16.DecodeRune(r, unitAt(p, i+2, enc)) != utf8.RuneError:
		return asciiGain, 4
	}
	return badGain, 2
}

// plainlyNarrow reports whether a line is 8-bit text whatever follows it.
func plainlyNarrow(line []byte) bool {
	const plain = -32
	if bytes.IndexByte(line, 0) >= 0 || startsWithBOM(line) {
		return false
	}
	for _, enc := range orders {
		total := 0
		for i := 0; i+2 <= len(line) && total > plain; {
			gain, size := gainAt(line, i, enc)
			total, i = total+gain, i+size
		}
		if total > plain {
			return false
		}
	}
	return true
}

// plainWideLine returns the length of view's first line if that plainly carries
// on in enc, or 0.
func plainWideLine(view []byte, enc *codec.Encoding) int {
	for i, total := 0, 0; i+2 <= len(view) && total > -enterPrice-leavePrice; {
		if unitAt(view, i, enc) == '\n' {
			return i + 2
		}
		if view[i] == '\n' && view[i+1] != 0x4E || view[i+1] == '\n' && view[i] != 0x4E {
			return 0 // more likely the end of an 8-bit line than any character but 上
		}
		gain, size := gainAt(view, i, enc)
		total, i = total+gain, i+size
	}
	return 0
}

// A width is a way to read bytes: as UTF-16 in one of the orders, or as 8-bit text.
type width uint8

const narrow = width(len(orders))

// A waypoint is the best way to a place in the stream, with a given last width.
type waypoint struct {
	gain   int32
	size   uint8 // of the last character; 0 if there is no way
	before width
}

// A splitter divides bytes between 8-bit text and UTF-16. It holds only memory to reuse.
type splitter struct{ points [][narrow + 1]waypoint }

// first returns the first stretch of the division of view that has the most
// gain: its size, and its encoding if it is UTF-16. The stretch is a line at
// most. Before view came last, and the end of a line unless midLine.
func (s *splitter) first(view []byte, last *codec.Encoding, midLine bool, f flow) (size int, enc *codec.Encoding) {
	s.points = slices.Grow(s.points[:0], len(view)+1)[:len(view)+1]
	clear(s.points)
	start := narrow
	if i := slices.Index(orders[:], last); i >= 0 {
		start = width(i)
	}
	s.points[0][start].size = 1
	for i := range view {
		s.advance(view, i, midLine)
	}
	end, w := s.bestEnd(view, f)
	for i := end; i > 0; {
		p := s.points[i][w]
		if endsLine(view[:i], w) {
			end = i
		}
		if i -= int(p.size); i > 0 && p.before != w {
			end, w = i, p.before
		}
	}
	if w == narrow {
		return end, nil
	}
	return end, orders[w]
}

func endsLine(p []byte, w width) bool {
	if w == narrow {
		return p[len(p)-1] == '\n'
	}
	return unitAt(p, len(p)-2, orders[w]) == '\n'
}

// advance reads one character on from place i, in each width.
func (s *splitter) advance(view []byte, i int, midLine bool) {
	for next := range narrow + 1 {
		gain, size := 0, 1
		if next != narrow {
			if i+2 > len(view) {
				continue
			}
			gain, size = gainAt(view, i, orders[next])
		}
		for last := range narrow + 1 {
			from := s.points[i][last]
			if from.size == 0 {
				continue
			}
			total := from.gain + int32(gain)
			if next != last {
				total -= int32(changePrice(last, next, i == 0 && !midLine || i > 0 && endsLine(view[:i], last)))
			}
			if to := &s.points[i+size][next]; to.size == 0 || total > to.gain {
				*to = waypoint{total, uint8(size), last}
			}
		}
	}
}

func changePrice(last, next width, lineStart bool) (price int) {
	if last != narrow {
		price += leavePrice
	}
	if next != narrow {
		price += enterPrice
	}
	if !lineStart {
		price += midLinePrice
	}
	return price
}

// bestEnd returns where the best division ends. While more may come, UTF-16 can
// stop short of a character that is not all there.
func (s *splitter) bestEnd(view []byte, f flow) (end int, w width) {
	end, w = len(view), narrow
	for order, enc := range orders {
		for i := len(view); i >= max(len(view)-3, 0); i-- {
			rest := len(view) - i
			cut := f != ended && (rest == 1 || rest > 1 && splitsPair(view, i+2, enc))
			if p := s.points[i][order]; (rest == 0 || cut) && p.size != 0 && p.gain > s.points[end][w].gain {
				end, w = i, width(order)
			}
		}
	}
	return end, w
}
