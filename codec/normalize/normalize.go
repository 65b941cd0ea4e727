// Package normalize replaces typographic characters with plain ones.
//
// [Text] turns whole families of them into ASCII. [Fold] replaces only those that
// an encoding lacks. Both leave everything else as it is, including escapes and
// bytes that are not UTF-8, and keep the invisible characters that emoji and
// some scripts need.
package normalize

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"
)

// A Change is one replaced character.
type Change struct {
	Family Family
	Line   int // from 1
	Column int // from 1, in characters of the original text
	From   rune
	To     string
}

// Options narrow what [Text] does.
type Options struct {
	Only []Family // none means all
	Dash string   // what a dash becomes; "" means "-". Hyphens and minus signs always become "-".
}

// Text returns text with its typographic characters in ASCII, and the changes
// made. If there are none, it returns text itself.
func Text(text []byte, o Options) ([]byte, []Change) {
	return replace(text, func(r rune) (string, bool) {
		family, plain, ok := ascii(r)
		if family == Dashes && !slices.Contains([]rune("‐‑−⁃﹣"), r) {
			plain = cmp.Or(o.Dash, plain)
		}
		return plain, ok && (len(o.Only) == 0 || slices.Contains(o.Only, family))
	})
}

// Fold replaces each character that can rejects with its [LookAlike], if it has
// one. If nothing changes, it returns text itself.
func Fold(text []byte, can func(rune) bool) ([]byte, []Change) {
	return replace(text, func(r rune) (string, bool) {
		if can(r) {
			return "", false
		}
		return LookAlike(r, can)
	})
}

func replace(text []byte, substitute func(rune) (string, bool)) ([]byte, []Change) {
	var (
		out     []byte
		changes []Change
		done    int // how much of text is in out
	)
	at := context{text: text, line: 1}
	var size int
	for i := 0; i < len(text); i += size {
		if size = 1; text[i] < utf8.RuneSelf {
			continue
		}
		var r rune
		r, size = utf8.DecodeRune(text[i:])
		to, ok := substitute(r)
		if !ok || size == 1 {
			continue
		}
		if at.advance(i); at.needs(r, size) {
			continue
		}
		if out == nil {
			out = make([]byte, 0, len(text))
		}
		family, _, _ := ascii(r)
		changes = append(changes, Change{Family: family, Line: at.line, Column: at.chars + 1, From: r, To: to})
		out, done = append(append(out, text[done:i]...), to...), i+size
	}
	if changes == nil {
		return text, nil
	}
	return append(out, text[done:]...), changes
}

// A context is a place in a text that only moves forward.
type context struct {
	text      []byte
	offset    int
	line      int
	lineStart int
	chars     int // between lineStart and offset

	checkedLine int  // the line that rightToLeft is known for
	rightToLeft bool // whether it holds such a script
}

func (c *context) advance(offset int) {
	passed := c.text[c.offset:offset]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		c.line += bytes.Count(passed, []byte{'\n'})
		c.lineStart, c.chars, passed = c.offset+last+1, 0, passed[last+1:]
	}
	c.offset, c.chars = offset, c.chars+utf8.RuneCount(passed)
}
