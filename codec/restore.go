package codec

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// restoreDeclarations is the inverse of conceal. It adds the edits that give each
// label in text that reads as UTF-8 its stored spelling: the old one if it has any,
// or else a true one.
func (e *Editor) restoreDeclarations(text []byte, edits replacements) replacements {
	f, old := e.form, e.decoded()
	before := f.Syntax.labels(old)
	view, shift := f.conceal(slices.Clone(before), old), 0
	for _, l := range f.concealed(slices.Clone(before), old) {
		inView := l.kind.dialect.inView
		shown := word{view, span{l.lo, l.lo + len(inView)}.moved(shift)}
		shift += len(inView) - l.len()
		if now, ok := shown.follow(text); ok {
			edits = edits.and(replacement{now.span, string(l.of(old))})
		}
	}
	return f.restoreWritten(old, before, text, edits)
}

// restoreWritten adds the edits for the declarations in text that have none yet.
// before holds the labels of old.
func (f Form) restoreWritten(old []byte, before labels, text []byte, edits replacements) replacements {
	// Labels change length, so one that is in the stored head may lie past it in text.
	const reach = 2 * HeadSize
	head := text[:min(len(text), reach)]
	if f.EOL == CR {
		// A written CR will end a line. Keeping each CRLF keeps the offsets.
		head = []byte(strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(string(head)))
	}
	inHead := f.Syntax.headLabels(head, reach)
	written := f.Syntax.addTailLabels(inHead, text)
	for n, l := range written {
		var stored string
		if i := slices.IndexFunc(before, func(b label) bool { return b.kind == l.kind }); i >= 0 {
			if f.spells(before[i], old) {
				stored = string(before[i].of(old))
			}
			before = slices.Delete(before, i, i+1)
		}
		restored := slices.ContainsFunc(edits, func(r replacement) bool { return r.lo < l.hi && l.lo < r.hi })
		if restored || l.kind.dialect.inView == "" || l.charset(text).Encoding != UTF8 {
			continue
		}
		// It may have been there all along, out of place.
		if was, ok := (word{text, l.span}).mostLike(f.spellings(l.kind, old)); ok {
			stored = string(was.of(old))
		}
		if stored == "" && !written.describesOutput(n) {
			stored = l.kind.dialect.spellFor(f.Encoding, text)
		}
		if stored == "" || l.kind.dialect.read(stored).Encoding == UTF8 {
			continue // it is not about this file, or was false already
		}
		// A label that would not be concealed again must be stored as it is written.
		with := edits.and(replacement{l.span, stored})
		early := slices.DeleteFunc(slices.Clone(with), func(r replacement) bool { return r.hi > len(head) })
		if n >= len(inHead) || len(f.Syntax.headLabels(early.apply(head), HeadSize)) > n {
			edits = with
		}
	}
	return edits
}

// spells reports whether l is a label that a program may know as UTF-8.
func (f Form) spells(l label, decoded []byte) bool {
	named := l.charset(decoded).Encoding
	return named == UTF8 || related(named, f.Encoding)
}

// spellings yields such labels near the ends of a decoded file, whether or not
// they are in declarations.
func (f Form) spellings(k *kind, decoded []byte) iter.Seq[word] {
	const reach, longest = 16 * HeadSize, 32
	return func(yield func(word) bool) {
		for i := 0; i < len(decoded); i++ {
			if i >= reach {
				i = max(i, len(decoded)-HeadSize)
			}
			l := label{span{i, i}, k}
			for l.hi < len(decoded) && inLabel(decoded[l.hi]) {
				l.hi++
			}
			if i = l.hi; l.len() > 0 && l.len() <= longest && f.spells(l, decoded) && !yield(word{decoded, l.span}) {
				return
			}
		}
	}
}

func inLabel(b byte) bool {
	return isASCIILetter(rune(b)) || isASCIIDigit(rune(b)) || b == '-' || b == '_'
}

// A word is a label in its text.
type word struct {
	text []byte
	span
}

func (w word) before() []byte { return w.text[:w.lo] }

func (w word) after() []byte { return w.text[w.hi:] }

// follow finds w in an edit of its text, unless w itself was edited.
func (w word) follow(text []byte) (word, bool) {
	now, ok := w.mostLike(w.repeats(text))
	if !ok || w.likeness(now) == unmoved {
		return now, ok
	}
	// What resembles w may have been another word all along.
	was, _ := now.mostLike(w.repeats(w.text))
	return now, was.span == w.span
}

// repeats yields the first places where text has w, but not as part of a longer label.
func (w word) repeats(text []byte) iter.Seq[word] {
	const most = 4096
	return func(yield func(word) bool) {
		for r, n := (word{text: text}), 0; n < most; n++ {
			i := bytes.Index(r.after(), w.of(w.text))
			if i < 0 {
				return
			}
			r.span = span{r.hi + i, r.hi + i + w.len()}
			grown := r.lo > 0 && inLabel(text[r.lo-1]) && !bytes.HasSuffix(w.before(), text[r.lo-1:r.lo]) ||
				r.hi < len(text) && inLabel(text[r.hi]) && !bytes.HasPrefix(w.after(), text[r.hi:r.hi+1])
			if !grown && !yield(r) {
				return
			}
		}
	}
}

// mostLike returns the word whose context is most like that of w, if any is.
func (w word) mostLike(others iter.Seq[word]) (best word, found bool) {
	most := 0
	for other := range others {
		if n := w.likeness(other); n > most {
			if best, most = other, n; n == unmoved {
				break
			}
		}
	}
	return best, most > 0
}

const (
	// context is how many bytes on each side of a word tell it from others.
	context = 128
	// unmoved is the likeness of words with no edit before them, or none after.
	unmoved = 1 << 16
)

// likeness compares the text around two words. It is 0 if chance could explain it.
func (w word) likeness(other word) int {
	if bytes.Equal(w.before(), other.before()) || bytes.Equal(w.after(), other.after()) {
		return unmoved
	}
	const beyondChance = 32
	left, right := w.sides()
	otherLeft, otherRight := other.sides()
	intact := commonSuffix(left, otherLeft) + commonPrefix(right, otherRight)

	a, b, shared := restOfLine(left, right), restOfLine(otherLeft, otherRight), 0
	newAligner(len(a)+len(b)).align(a, b, func(_, _, n int) { shared += n })
	if intact < beyondChance && 3*shared < len(a)+len(b) {
		return 0
	}
	return intact + 2*context*shared/(len(a)+len(b))
}

func (w word) sides() (left, right []byte) {
	return w.text[max(0, w.lo-context):w.lo], w.text[w.hi:min(len(w.text), w.hi+context)]
}

// restOfLine returns a word's line, with one token in the word's place.
func restOfLine(left, right []byte) []token {
	right, _, _ = bytes.Cut(right, newline)
	return slices.Concat(bytes.Runes(left[lineStart(left):]), []token{0}, bytes.Runes(right))
}
