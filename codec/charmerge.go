package codec

import (
	"slices"
	"unicode/utf8"
)

// A mark says how an old character was stored, and passes to the new character that
// continues it. It is the character's code if that is an unusual one, or else one of
// these. No such code is this small.
const (
	unclaimed code = iota // new text, or old text that has been carried over
	usualCode
	inUTF8Line
)

// The lengths of the runs of characters that anchor a comparison.
const longGram, shortGram = 12, 4

// A charMerge compares, character by character, the lines that a merge could not pair.
type charMerge struct {
	old, new chars
	origins  []origin // for each new line
	kinds    []code   // for each old line, its characters' usual mark; unclaimed if it is ASCII
}

// chars holds the characters of the unpaired lines, each line's with its LF.
type chars struct {
	runes  []rune
	marks  []code
	starts []int // for each line, paired or not, and for the end
}

func (c *chars) lineLen(i int) int { return c.starts[i+1] - c.starts[i] }

// An origin is the old line that a new line mostly comes from.
type origin struct {
	line   int // or none
	shared int // characters
}

func (m *merge) collect(l lines, paired func(int) bool) chars {
	c := chars{starts: make([]int, l.count()+1)}
	room := 0
	for i := range l.count() {
		if !paired(i) {
			room += len(l.at(i))
		}
	}
	c.runes = make([]rune, 0, room)
	for i := range l.count() {
		if !paired(i) {
			ln := m.line(l, i)
			for text := ln.content; len(text) > 0; {
				r, size := utf8.DecodeRune(text)
				c.runes, text = append(c.runes, r), text[size:]
			}
			if ln.lf {
				c.runes = append(c.runes, '\n')
			}
		}
		c.starts[i+1] = len(c.runes)
	}
	c.marks = make([]code, len(c.runes))
	return c
}

func (m *merge) compareRest(gaps []gap) *charMerge {
	e := &charMerge{
		old:     m.collect(m.old, func(i int) bool { return m.taken[i] }),
		new:     m.collect(m.new, func(j int) bool { return m.source[j] != none }),
		origins: slices.Repeat([]origin{{line: none}}, m.new.count()),
		kinds:   make([]code, m.old.count()),
	}
	for i, taken := range m.taken {
		if !taken {
			content, _ := m.storedLine(i)
			e.kinds[i] = m.mark(e.old.marks[e.old.starts[i]:], content)
		}
	}
	a := newAligner(len(e.old.runes)+len(e.new.runes), longGram, longGram, longGram, shortGram)
	for _, g := range gaps {
		e.compare(a, g)
	}
	e.claimMoved()
	return e
}

// mark notes how each character of an old line is stored, and returns the line's kind.
func (m *merge) mark(marks []code, stored []byte) (kind code) {
	enc, mark := m.Encoding, usualCode
	if m.mixed() && enc.ReadsAsUTF8(stored) {
		enc, mark = UTF8, inUTF8Line
	}
	var char sink
	for len(stored) > 0 {
		if stored[0] < utf8.RuneSelf && enc.unit == 1 && !enc.mayCompose(stored) {
			stored, marks = stored[1:], marks[1:]
			continue
		}
		char.text = char.text[:0]
		size := enc.decodeChar(&char, stored, false)
		marks[0], kind = mark, mark
		if usual, _, _ := enc.encodeChar(char.text); enc.unit == 1 && usual != codeOf(stored[:size]) {
			marks[0] = codeOf(stored[:size])
		}
		stored, marks = stored[size:], marks[utf8.RuneCount(char.text):]
	}
	return kind
}

// compare finds the origins of a gap's new lines, and moves the marks of the
// characters that they share with its old lines.
func (e *charMerge) compare(a *aligner, g gap) {
	var runs []run
	e.align(a, g, func(r run) { runs = append(runs, r) })
	// Where deleted lines resemble an edited one, it may have matched parts of
	// several. Its own original has the first claim.
	for _, j := range e.findOrigins(g, runs) {
		i := e.origins[j].line
		e.align(a, gap{span{i, i + 1}, span{j, j + 1}}, e.claim)
	}
	for _, r := range runs {
		e.claim(r)
	}
}

func (e *charMerge) align(a *aligner, g gap, match func(run)) {
	x, y := e.old.starts[g.old.lo], e.new.starts[g.new.lo]
	a.align(e.old.runes[x:e.old.starts[g.old.hi]], e.new.runes[y:e.new.starts[g.new.hi]], func(i, j, n int) {
		match(run{x + i, y + j, n})
	})
}

func (e *charMerge) claim(r run) {
	from, to := e.old.marks[r.i:r.i+r.n], e.new.marks[r.j:r.j+r.n]
	for k, mark := range from {
		if mark != unclaimed && to[k] == unclaimed {
			to[k], from[k] = mark, unclaimed
		}
	}
}

// findOrigins returns the new lines that matched more than one old line.
func (e *charMerge) findOrigins(g gap, runs []run) (patched []int) {
	oldLine, newLine, shared := g.old.lo, g.new.lo, 0
	for _, r := range runs {
		for r.n > 0 {
			for ; e.old.starts[oldLine+1] <= r.i; oldLine++ {
				shared = 0
			}
			for ; e.new.starts[newLine+1] <= r.j; newLine++ {
				shared = 0
			}
			o := &e.origins[newLine]
			if shared == 0 && o.line != none && (patched == nil || patched[len(patched)-1] != newLine) {
				patched = append(patched, newLine)
			}
			n := min(r.n, e.new.starts[newLine+1]-r.j)
			r, shared = run{r.i + n, r.j + n, r.n - n}, shared+n
			// Of two joined lines, the second gives the ending, however short it is.
			joined := e.new.runes[r.j-1] == '\n' && shared > 1 && 2*shared > e.old.lineLen(oldLine)
			if joined || shared > o.shared {
				*o = origin{oldLine, shared}
			}
		}
	}
	return patched
}

// claimMoved hands the marks of deleted characters to the same characters where
// they were inserted. That covers text that was both moved and edited.
func (e *charMerge) claimMoved() {
	spare := map[rune][]code{}
	for i, mark := range e.old.marks {
		if mark != unclaimed {
			spare[e.old.runes[i]] = append(spare[e.old.runes[i]], mark)
		}
	}
	for j, r := range e.new.runes {
		if e.new.marks[j] != unclaimed || r < utf8.RuneSelf {
			continue
		}
		if marks := spare[r]; len(marks) > 0 {
			e.new.marks[j], spare[r] = marks[0], marks[1:]
		}
	}
}

// writeEdited appends the content of new line j, which has no source, and returns
// how much of it could be encoded.
func (m *merge) writeEdited(out []byte, j int, content []byte) ([]byte, int) {
	start, marks := len(out), m.edited.new.marks[m.edited.new.starts[j]:]
	out, n := m.Encoding.encodeMarked(out, content, marks, m.own)
	if !m.mixed() {
		return out, n
	}
	legacyReads := n == len(content) && !m.Encoding.ReadsAsUTF8(out[start:])
	if legacyReads && !m.wasUTF8(j) {
		return out, n
	}
	if asUTF8, k := UTF8.encode(nil, content, false); m.Encoding.ReadsAsUTF8(asUTF8) {
		return append(out[:start], asUTF8...), k
	}
	return out, n
}

// wasUTF8 reports whether new line j is an edit of a UTF-8 line.
func (m *merge) wasUTF8(j int) bool {
	e := m.edited
	var fromUTF8, fromLegacy, fresh int
	for k := e.new.starts[j]; k < e.new.starts[j+1]; k++ {
		switch mark := e.new.marks[k]; {
		case mark == inUTF8Line:
			fromUTF8++
		case mark != unclaimed:
			fromLegacy++
		case e.new.runes[k] >= utf8.RuneSelf:
			fresh++
		}
	}
	if o := e.origins[j]; o.shared > 1 && 2*o.shared >= min(e.old.lineLen(o.line), e.new.lineLen(j)) {
		if kind := e.kinds[o.line]; kind != unclaimed {
			return kind == inUTF8Line
		}
	}
	return fromUTF8 > fromLegacy && fromUTF8 >= fresh
}

// encodeMarked is encode, but gives each character with a duplicate code that
// code. A new character gets the file's own.
func (e *Encoding) encodeMarked(dst, text []byte, marks []code, own ownCodes) ([]byte, int) {
	done := 0
	for i := 0; i < len(text); marks = marks[1:] {
		r, size := utf8.DecodeRune(text[i:])
		c := marks[0]
		if c == unclaimed {
			c = own[r]
		}
		if c > inUTF8Line {
			var n int
			if dst, n = e.encode(dst, text[done:i], false); done+n < i {
				return dst, done + n
			}
			dst, done = appendCode(dst, c, c.size()), i+size
		}
		i += size
	}
	dst, n := e.encode(dst, text[done:], false)
	return dst, done + n
}
