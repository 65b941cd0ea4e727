package markdown

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// wraps tells whether a line that was wrapped beside Chinese or Japanese had a
// space there. Those scripts wrap anywhere, so it asks the view that was edited.
type wraps struct {
	view []byte
	// spaced has the surroundings of each such place in the view, and whether a space is there.
	spaced map[[4]rune]bool
}

// IsUnspaced reports whether a character is of a script that puts no spaces between words.
func IsUnspaced(r rune) bool {
	switch {
	case r < 0x0E00:
		return false
	case 0x3000 <= r && r <= 0x30FF, 0x4E00 <= r && r <= 0x9FFF, 0xFF00 <= r && r <= 0xFF9F: // with their punctuation
		return true
	}
	return unicode.In(r, unicode.Han, unicode.Katakana, unicode.Bopomofo, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// isSpace is asked about the line's end that follows an offset.
func (w *wraps) isSpace(source []byte, at int) bool {
	if w == nil {
		return true
	}
	_, next, _ := bytes.Cut(source[at:], []byte("\n"))
	around := surroundings(bytes.TrimRight(source[:at], " \t"), bytes.TrimLeft(next, " \t>"))
	if !IsUnspaced(around[1]) && !IsUnspaced(around[2]) {
		return true
	}
	if w.spaced == nil {
		w.index()
	}
	if spaced, known := w.spaced[around]; known {
		return spaced
	}
	return !IsUnspaced(around[1]) || !IsUnspaced(around[2])
}

func (w *wraps) index() {
	w.spaced = map[[4]rune]bool{}
	view := hideOpeners(w.view)
	for at := 0; at < len(view); {
		r, size := utf8.DecodeRune(view[at:])
		after := view[at:]
		if r == ' ' {
			after = after[size:]
		}
		around := surroundings(view[:at], after)
		// Between two such characters no space is assumed anyway.
		if left, right := IsUnspaced(around[1]), IsUnspaced(around[2]); r == ' ' && (left || right) || left != right && around[1] != ' ' {
			w.spaced[around] = r == ' '
		}
		at += size
	}
}

// surroundings returns the two characters on each side of a place.
func surroundings(before, after []byte) (around [4]rune) {
	var size int
	around[1], size = utf8.DecodeLastRune(before)
	around[0], _ = utf8.DecodeLastRune(before[:len(before)-size])
	around[2], size = utf8.DecodeRune(after)
	around[3], _ = utf8.DecodeRune(after[size:])
	return around
}
