package codec

import (
	"unicode"
	"unicode/utf8"
)

// mixedWindow is how much of a line, from its first byte over 7F, decides how
// the whole line reads.
const mixedWindow = 1024

// While a line of a Mixed form is all ASCII, its state is its latest byte. Then
// it becomes one of these.
const (
	lineLegacy lineState = utf8.RuneSelf + iota
	lineUTF8
)

func (d *decoder) mixedLines(out *sink, src []byte, limit int) int {
	i := 0
	for i < limit {
		e := d.Encoding
		var n int
		switch {
		case d.state == lineLegacy:
			n = d.lineLen(src[i:limit])
		case d.state == lineUTF8:
			e, n = UTF8, d.lineLen(src[i:limit])
		case src[i] < utf8.RuneSelf && !e.mayCompose(src[i:]):
			// A last letter waits until it is known how the byte after it reads.
			if n = asciiLen(src[i:limit]); e.mayCompose(src[i+n-1:]) {
				n--
			}
		default:
			rest, before := src[i:min(len(src), i+lookahead)], rune(d.state)
			if rest[0] < utf8.RuneSelf {
				rest, before = rest[1:], rune(rest[0])
			}
			if d.state = lineLegacy; e.restReadsAsUTF8(before, rest[:d.lineLen(rest)]) {
				d.state = lineUTF8
			}
			continue
		}
		i += e.decode(out, src[i:], n, d.EOL == CRLF)
		if _, ending := d.cutEnding(src[:i]); ending != Keep {
			d.state = 0
		} else if d.state < lineLegacy {
			d.state = lineState(src[i-1])
		}
	}
	return i
}

// ReadsAsUTF8 reports whether a line of a file in e is really UTF-8. Being valid
// is not enough, since short legacy words often are by accident: the line must
// also look like text as UTF-8, or fail to as e. The decision rests on the first
// kilobyte from the line's first byte over 7F.
func (e *Encoding) ReadsAsUTF8(line []byte) bool {
	n, before := asciiLen(line), rune(0)
	if n > 0 {
		before = rune(line[n-1])
	}
	return n < len(line) && e.restReadsAsUTF8(before, line[n:])
}

func (e *Encoding) restReadsAsUTF8(before rune, rest []byte) bool {
	if len(rest) > mixedWindow {
		end := mixedWindow
		for end > mixedWindow-utf8.UTFMax && !utf8.RuneStart(rest[end]) {
			end--
		}
		rest = rest[:end]
	}
	if !utf8.Valid(rest) {
		return false
	}
	damaged, word := e.legacyReading(rest)
	needed := 1
	_, single := e.scheme().(*singleByte)
	if single = single || e.composes(); single && word {
		needed = 2
	} else if single {
		needed = 0 // a capital with a symbol stuck to it, such as Ã©
	}
	return damaged || utf8Evidence(before, rest) >= needed
}

// legacyReading reports whether line is damaged in e, and whether its bytes over
// 7F are all non-Latin letters, whose words can be UTF-8 by chance.
func (e *Encoding) legacyReading(line []byte) (damaged, word bool) {
	word = true
	for len(line) > 0 {
		r, size := e.DecodeRune(line)
		line = line[size:]
		if r >= utf8.RuneSelf {
			if unicode.IsControl(r) || unicode.Is(unicode.Co, r) {
				return true, false
			}
			word = word && unicode.IsLetter(r) && !unicode.In(r, unicode.Latin, unicode.Common)
		}
	}
	return false, word
}
