package codec

import (
	"bytes"
	"cmp"
)

const (
	// A line longer than longLine is narrowed down within itself.
	longLine = 4096
	// cutMargin keeps such a cut clear of any character that the change touches.
	cutMargin = 32
	// Past largeChange, comparing every character costs too much time and memory.
	largeChange = 1 << 20
)

// A span is a range of offsets.
type span struct{ lo, hi int }

func (s span) len() int { return s.hi - s.lo }

func (s span) of(p []byte) []byte { return p[s.lo:s.hi] }

func (s span) moved(by int) span { return span{s.lo + by, s.hi + by} }

// A change is the part of a file outside of which an edit changed nothing.
type change struct {
	stored, old, text span
}

// splice returns the file for text, and how much of text it could encode.
func (e *Editor) splice(text []byte) ([]byte, int) {
	f := e.form.body()
	c := f.narrow(e.body, e.decoded(), text)
	stored, old, changed := c.stored.of(e.body), c.old.of(e.decoded()), c.text.of(text)
	ending := f.endingAt(e.body, c.stored)

	kept := len(e.stored) - len(stored)
	room := max(len(changed), len(old)) * f.Encoding.unit
	out := make([]byte, 0, kept+room+room/16+8*wordSize)
	out = append(append(out, e.bom...), e.body[:c.stored.lo]...)
	var n int
	own := e.ownCodesFor(changed)
	if len(own) == 0 && f.reencodes(out[len(out):], stored, old, ending) {
		out, n = f.encodeLines(out, changed, ending)
	} else if n = e.storable(changed); n == len(changed) {
		out, n = f.merge(out, versions{stored, old, changed}, own, ending)
	}
	if n < len(changed) {
		return nil, c.text.lo + n
	}
	return append(out, e.body[c.stored.hi:]...), len(text)
}

// versions holds one stretch of a file three times: as it is stored, as that reads, and as it is to read.
type versions struct{ stored, old, text []byte }

// merge appends the bytes for the new text, keeping what it can of the stored
// ones. It returns how much of the text it could encode.
func (f Form) merge(out []byte, v versions, own ownCodes, ending EOL) ([]byte, int) {
	if len(v.old) > largeChange {
		if merged, ok := f.mergeLineByLine(out, v, own, ending); ok {
			return merged, len(v.text)
		}
	}
	return newMerge(f, v, own).write(out, ending)
}

// reencodes reports whether stored is just what encoding its view gives. Then
// whatever an edit keeps of it encodes to the same bytes again.
func (f Form) reencodes(scratch, stored, view []byte, ending EOL) bool {
	if f.mixed() {
		return false
	}
	again, n := f.encodeLines(scratch, view, ending)
	return n == len(view) && bytes.Equal(again, stored)
}

// narrow leaves out the lines with which old and text both start and end.
func (f Form) narrow(stored, old, text []byte) change {
	d := decoder{Form: f}
	var c change

	same := commonPrefix(old, text)
	start := lineStart(old[:same])
	if same-start > longLine && !f.mixed() {
		start = same - cutMargin
	}
	c.stored.lo, start = d.skip(stored, start)

	same = commonSuffix(old[start:], text[start:])
	end := len(old) - same
	if !startsLine(old[start:end]) || !startsLine(text[start:len(text)-same]) {
		rest := Form{Encoding: UTF8}.lineLen(old[end:])
		if rest > longLine && !f.mixed() {
			rest = cutMargin
		}
		end += rest
	}
	c.stored.hi = len(stored)
	if end < len(old) {
		storedLen, viewLen := d.skip(stored[c.stored.lo:], end-start)
		c.stored.hi, end = c.stored.lo+storedLen, start+viewLen
	}
	c.old, c.text = span{start, end}, span{start, end + len(text) - len(old)}
	return c
}

// startsLine reports whether a line starts after text, which starts one itself.
func startsLine(text []byte) bool { return len(text) == 0 || text[len(text)-1] == '\n' }

// endingAt returns the ending for new lines that replace a part of stored: that
// of the first line replaced, else of the line before, else of the line after.
func (f Form) endingAt(stored []byte, part span) EOL {
	if f.EOL <= LF {
		return LF
	}
	_, before := f.cutEnding(stored[:part.lo])
	_, first := f.cutEnding(stored[:part.lo+f.lineLen(stored[part.lo:])])
	if part.lo == part.hi {
		return cmp.Or(before, first, f.EOL)
	}
	return cmp.Or(first, before, f.EOL)
}

// compareStep is how many bytes commonPrefix and commonSuffix give to the
// runtime's vector code at a time.
const compareStep = 256

func commonPrefix(a, b []byte) int {
	n, end := 0, min(len(a), len(b))
	for n+compareStep <= end && bytes.Equal(a[n:n+compareStep], b[n:n+compareStep]) {
		n += compareStep
	}
	for n < end && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) int {
	i, j := len(a), len(b)
	for min(i, j) >= compareStep && bytes.Equal(a[i-compareStep:i], b[j-compareStep:j]) {
		i, j = i-compareStep, j-compareStep
	}
	for min(i, j) > 0 && a[i-1] == b[j-1] {
		i, j = i-1, j-1
	}
	return len(a) - i
}
