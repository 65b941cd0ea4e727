package normalize

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// needs reports whether r, which is at the context's place, does a job there
// that removing it would break.
func (c *context) needs(r rune, size int) bool {
	before, _ := utf8.DecodeLastRune(c.text[:c.offset])
	after, _ := utf8.DecodeRune(c.text[c.offset+size:])
	switch {
	case r == joiner && isEmoji(before) && isEmoji(after):
		return true
	case r == joiner || r == nonJoiner:
		return isShaped(before) || isShaped(after)
	case r == '\u200B':
		return unicode.In(before, unspaced...) && unicode.In(after, unspaced...)
	case r == '\u202F':
		return unicode.Is(unicode.Mongolian, after) // it attaches a suffix
	case isDirectional(r):
		return c.lineIsRightToLeft()
	}
	return false
}

// emoji holds the blocks of the characters that sequences join, and the
// variation selector that may follow them.
var emoji = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x2190, Hi: 0x2BFF, Stride: 1}, {Lo: 0xFE0F, Hi: 0xFE0F, Stride: 1}},
	R32: []unicode.Range32{{Lo: 0x1F000, Hi: 0x1FAFF, Stride: 1}},
}

func isEmoji(r rune) bool { return unicode.Is(emoji, r) }

// unshaped are the scripts whose spelling never depends on a joiner.
var unshaped = []*unicode.RangeTable{
	unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
}

func isShaped(r rune) bool {
	const tatweel, firstShaped = '\u0640', '\u0590'
	if r == tatweel || '\u064B' <= r && r <= '\u065F' { // Arabic, though not of that script in Unicode
		return true
	}
	return r >= firstShaped && (unicode.IsLetter(r) || unicode.IsMark(r)) &&
		!unicode.In(r, unicode.Common, unicode.Inherited) && !unicode.In(r, unshaped...)
}

// unspaced are the scripts that mark word breaks with a zero-width space.
var unspaced = []*unicode.RangeTable{unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

func (c *context) lineIsRightToLeft() bool {
	if c.checkedLine != c.line {
		line, _, _ := bytes.Cut(c.text[c.lineStart:], []byte{'\n'})
		c.checkedLine, c.rightToLeft = c.line, bytes.ContainsFunc(line, func(r rune) bool {
			return unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
		})
	}
	return c.rightToLeft
}
