package stream

import (
	"bytes"
	"math/bits"
	"unicode/utf8"

	simd "github.com/segmentio/asm/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

// window is the most that one decision looks at. A longer line is decoded in parts.
const window = 2048

// A flow says whether more bytes are on their way.
type flow uint8

const (
	flowing flow = iota
	paused       // not soon: hold back only half a character
	ended
)

// A decoder splits a stream into lines of 8-bit text and of UTF-16. While the
// stream flows, it decides nothing until it has seen all that could change the
// decision, so the result does not depend on where writes cut it.
type decoder struct {
	wide     *codec.Encoding // of the last line, if that was UTF-16
	midLine  bool
	lone     bool // the line so far is one ASCII byte, let out in a pause
	legacy   guesser
	mixer    mixer
	splitter splitter
}

// decode appends the text of as much of src as it can, and returns how much that was.
func (d *decoder) decode(dst, src []byte, f flow) (_ []byte, n int) {
	if d.lone && len(src) > 0 {
		if d.lone = false; src[0] == 0 { // That byte was half of a UTF-16 unit.
			d.wide, n = codec.UTF16LE, 1
		}
	}
	for nul := -1; n < len(src); {
		if nul < n {
			nul = n + indexOrLen(src[n:], 0)
		}
		size := 0
		if d.wide == nil {
			dst, size = d.appendEasy(dst, src[n:max(n, nul-window)])
			d.midLine = d.midLine && size == 0
		}
		if size == 0 {
			view := src[n:min(len(src), n+window)]
			viewFlow := f
			if len(view) == window {
				viewFlow = flowing
			}
			if dst, size = d.step(dst, view, nul < n+len(view), viewFlow); size == 0 {
				break
			}
		}
		n += size
	}
	return dst, n
}

func indexOrLen(p []byte, b byte) int {
	if i := bytes.IndexByte(p, b); i >= 0 {
		return i
	}
	return len(p)
}

// appendEasy decodes some leading lines of p that need no decision, and returns
// their length.
func (d *decoder) appendEasy(dst, p []byte) (_ []byte, n int) {
	// Each of these lines is short enough for step to have taken it whole.
	p = p[:min(len(p), window)]
	if d.legacy.current != nil {
		n = d.legacy.everydayLines(p)
		return codec.Form{Encoding: d.legacy.current}.AppendDecode(dst, p[:n]), n
	}
	if p = p[:bytes.LastIndexByte(p, '\n')+1]; !simd.Valid(p) {
		return dst, 0
	}
	return append(dst, p...), len(p)
}

// step decodes the first line of view, or takes nothing if it must see more.
func (d *decoder) step(dst, view []byte, hasNUL bool, f flow) (_ []byte, n int) {
	complete := f != flowing || len(view) == window
	if d.wide != nil {
		if n = plainWideLine(view, d.wide); n > 0 {
			return d.appendWide(dst, view[:n], d.wide), n
		}
	}
	line := view[:min(indexOrLen(view, '\n')+1, len(view))]
	whole := line[len(line)-1] == '\n'
	mayBeWide := hasNUL || d.wide != nil || startsWithBOM(view)
	switch {
	case whole && complete && !mayBeWide, whole && plainlyNarrow(line):
		return d.appendNarrow(dst, line), len(line)
	case !complete:
		return dst, 0
	}
	if mayBeWide {
		near := view[:min(len(view), len(line)+lookahead)]
		size, enc := d.splitter.first(near, d.wide, d.midLine, f)
		if size == 0 {
			return dst, 0
		}
		if enc != nil {
			return d.appendWide(dst, view[:size], enc), size
		}
		if size < len(line) {
			return d.appendNarrow(dst, line[:size]), size
		}
	}
	if !whole && f != ended {
		line = line[:d.wholeCharacters(line, f)]
		d.lone = f == paused && len(view) == 1 && len(line) == 1 && !d.midLine && line[0] < utf8.RuneSelf
	}
	return d.appendNarrow(dst, line), len(line)
}

// wholeCharacters returns how much of an unfinished line can go out.
func (d *decoder) wholeCharacters(line []byte, f flow) int {
	if f == flowing {
		// No encoding has a trail byte below the digits.
		for i := len(line) - 1; i >= len(line)/2; i-- {
			if line[i] < '0' && line[i] != 0 {
				return i + 1
			}
		}
	}
	n := len(line) - unfinishedUTF8(line)
	if last := len(line) - 1; line[last] >= utf8.RuneSelf && d.legacy.current == nil && utf8.RuneCount(line) == len(line) && utf8.Valid(line[:last]) {
		return last // One byte says nothing of its encoding, and may be half a BOM.
	}
	if utf8.Valid(line[:n]) && (n < len(line) || line[n-1] < utf8.RuneSelf || d.legacy.current == nil) {
		return n
	}
	return len(line) - d.legacy.unfinished(line)
}

// unfinishedUTF8 returns the length of the start of a character at the end of p.
func unfinishedUTF8(p []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(p); n++ {
		if tail := p[len(p)-n:]; utf8.RuneStart(tail[0]) {
			if utf8.FullRune(tail) {
				break
			}
			return n
		}
	}
	return 0
}

func (d *decoder) appendWide(dst, text []byte, enc *codec.Encoding) []byte {
	d.wide, d.midLine = enc, unitAt(text, len(text)-2, enc) != '\n'
	if unitAt(text, 0, enc) == bom {
		text = text[2:]
	}
	return codec.Form{Encoding: enc}.AppendDecode(dst, text)
}

// isNoise reports whether line is a piece of binary data, which is not worth a
// guess and must not teach one. Text has few kinds of control character.
func isNoise(line []byte) bool {
	const mostKinds = 2
	var kinds uint32
	for _, b := range line {
		if !isText(rune(b)) {
			kinds |= 1 << b
		}
	}
	return bits.OnesCount32(kinds) > mostKinds
}

func (d *decoder) appendNarrow(dst, line []byte) []byte {
	if len(line) == 0 {
		return dst
	}
	d.wide, d.midLine = nil, line[len(line)-1] != '\n'
	if utf8.Valid(line) {
		if enc := d.legacy.behindUTF8(line); enc != nil {
			return codec.Form{Encoding: enc}.AppendDecode(dst, line)
		}
		return append(dst, line...)
	}
	if d.legacy.everydayLines(line) == len(line) {
		return codec.Form{Encoding: d.legacy.current}.AppendDecode(dst, line)
	}
	if isNoise(line) {
		return codec.Form{Encoding: codec.UTF8}.AppendDecode(dst, line)
	}
	if enc := d.legacy.current; enc != nil {
		if parts := d.mixer.divide(line, enc); d.legacy.carriesOn(d.mixer.legacyText(line, parts)) {
			return appendParts(dst, line, parts, enc)
		}
	}
	enc := d.legacy.guess(d.mixer.legacyText(line, d.mixer.divide(line, nil)))
	return appendParts(dst, line, d.mixer.divide(line, enc), enc)
}
