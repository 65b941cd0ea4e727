package codec

import (
	"bytes"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// An Editor turns new text for a file into its new stored bytes. It is safe for
// concurrent use.
type Editor struct {
	form   Form
	stored []byte
	bom    []byte // what goes before the body
	body   []byte // stored, without its BOM

	fragment bool // the end of a file, where U+FEFF is no BOM

	decoded func() []byte // the view, with declarations as stored
	view    func() []byte
	foreign func() map[rune]bool // the view's characters that the encoding lacks
	leeway  func() leeway
	// sample gives the stored text whose choice of codes new text follows: the body, or more than a fragment.
	sample func() []byte

	checked atomic.Int64 // where in the view the last part that Check found there ended
}

// Edit returns an Editor for a file that holds stored, which must not change
// while the Editor is in use. An empty file gets its BOM with its first text.
func (f Form) Edit(stored []byte) *Editor {
	e := &Editor{form: f, stored: stored, bom: f.bom()}
	var found bool
	if e.body, found = bytes.CutPrefix(stored, e.bom); !found && len(stored) > 0 {
		e.bom = nil
	}
	e.decoded = sync.OnceValue(func() []byte { return f.body().Decode(e.body) })
	e.view = e.decoded
	if f.declares() {
		e.view = sync.OnceValue(func() []byte { return f.Decode(stored) })
	}
	e.foreign = sync.OnceValue(e.findForeign)
	e.leeway = sync.OnceValue(e.findLeeway)
	e.sample = func() []byte { return e.body }
	return e
}

// View returns the view of the old bytes. The caller must not change it.
func (e *Editor) View() []byte { return e.view() }

func (e *Editor) findForeign() map[rune]bool {
	enc := e.form.Encoding
	if !e.form.mixed() && !enc.ReadOnly() && enc != Big5HKSCS {
		return nil
	}
	foreign := map[rune]bool{}
	for _, r := range string(e.decoded()) {
		if r >= utf8.RuneSelf && !enc.Has(r) {
			foreign[r] = true
		}
	}
	return foreign
}

// Can reports whether new text may hold r: the encoding and the subset have
// it, it is an escape, or the old view holds it.
func (e *Editor) Can(r rune) bool {
	_, escaped := Unescape(r)
	return escaped || e.form.Encoding.Has(r) && e.permits(r) || e.foreign()[r]
}

// isReadOnly reports whether the file takes no change at all. One that is ASCII so
// far takes more ASCII, even in a read-only encoding.
func (e *Editor) isReadOnly() bool {
	return e.form.Encoding.ReadOnly() && bytes.IndexByte(e.body, shiftStart) >= 0
}

// Check tests one part of new text, cut between characters, and returns an
// [*Error] for the first thing in it that can never be stored. A BOM at its
// start passes.
func (e *Editor) Check(text []byte) error {
	enc := e.form.Encoding
	i := len(text) - len(bytes.TrimPrefix(text, []byte(byteOrderMark)))
	if e.isReadOnly() {
		if !e.findInView(text[i:]) {
			return enc.refuse(ReadOnlyEncoding, text, i)
		}
		return nil
	}
	if enc == Big5HKSCS {
		// The accent's letter may have ended the part before.
		i = max(i, len(text)-len(bytes.TrimLeft(text, "\u0304\u030C")))
	}
	i += e.storable(text[i:])
	if n := e.permitted(text[:i]); n < i {
		return e.form.refuse(OutsideLabel, text, n)
	}
	if i < len(text) {
		return enc.refuse(Unmappable, text, i)
	}
	return nil
}

// findInView reports whether part is part of the view. It looks first where a
// program that writes the file in order would be.
func (e *Editor) findInView(part []byte) bool {
	for _, from := range []int{int(e.checked.Load()), 0} {
		if i := bytes.Index(e.View()[from:], part); i >= 0 {
			e.checked.Store(int64(from + i + len(part)))
			return true
		}
	}
	return false
}

// storable returns the length of the longest prefix of text that passes Can.
func (e *Editor) storable(text []byte) int {
	enc, i := e.form.Encoding, 0
	scratch := make([]byte, min(len(text), 1024)+2*len(window{}))
	for i < len(text) {
		_, n := enc.scheme().encodeRun(scratch, text[i:], false)
		if n == 0 {
			var size int
			if _, size, n = enc.encodeChar(text[i:]); n == 0 {
				break
			}
			if r, _ := utf8.DecodeRune(text[i:]); size == 0 && !e.foreign()[r] {
				break
			}
		}
		i += n
	}
	return i
}

// Splice returns the stored bytes for text, which replaces the whole view. Text
// that is unchanged or only moved keeps its bytes. The result has been decoded
// and found to give text, apart from the form's own line endings, BOM,
// declarations, joining of tone marks and a final Ctrl-Z, which stays last;
// otherwise Splice returns an [*Error]. An unedited label keeps its stored spelling
// even where it no longer declares, and then reads back so.
//
// If text is the view, the result is the slice that was given to [Form.Edit].
func (e *Editor) Splice(text []byte) ([]byte, error) {
	f, old := e.form, e.decoded()
	var edits replacements
	if !f.Plain() && !e.fragment && leadingBOMs(text) > leadingBOMs(old) {
		edits = append(edits, replacement{span: span{0, len(byteOrderMark)}})
	}
	if f.declares() {
		edits = e.restoreDeclarations(text, edits)
	}
	if mark, misplaced := misplacedEndMark(old, text); misplaced {
		edits = edits.and(replacement{span: mark}).and(replacement{span{len(text), len(text)}, string(mark.of(text))})
	}
	restored := edits.apply(text)
	var tones replacements
	if !f.mixed() { // a UTF-8 line keeps its marks apart
		tones = f.Encoding.composeTones(restored)
		restored = tones.apply(restored)
	}
	if bytes.Equal(restored, old) {
		return e.stored, nil
	}
	refuse := func(reason Reason, offset int) ([]byte, error) {
		return nil, f.refuse(reason, text, edits.origin(tones.origin(offset)))
	}
	if e.isReadOnly() {
		return refuse(ReadOnlyEncoding, charStart(restored, commonPrefix(restored, old)))
	}
	out, n := e.splice(restored)
	same := charStart(restored, min(n, commonPrefix(restored, old)))
	if outside := same + e.permitted(restored[same:n]); outside < n {
		return refuse(OutsideLabel, outside)
	}
	if n < len(restored) {
		return refuse(Unmappable, n)
	}
	if n, ok := e.verify(out, restored); !ok {
		return refuse(Unfaithful, charStart(restored, n))
	}
	return out, nil
}

// MayRearrange reports whether a declaration or a final Ctrl-Z could make text read back otherwise.
func (e *Editor) MayRearrange(text []byte) bool {
	if _, misplaced := misplacedEndMark(e.decoded(), text); misplaced {
		return true
	}
	return e.form.declares() && len(e.form.Syntax.labels(e.decoded()))+len(e.form.Syntax.labels(text)) > 0
}

func leadingBOMs(text []byte) int { return len(text) - len(bytes.TrimLeft(text, byteOrderMark)) }

// charStart moves offset back to the start of its character.
func charStart(text []byte, offset int) int {
	for offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}

// verify decodes stored and compares it with text. It returns how far they agree.
func (e *Editor) verify(stored, text []byte) (n int, ok bool) {
	stored = bytes.TrimPrefix(stored, e.form.bom())
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	for d := (decoder{Form: e.form}); len(stored) > 0; {
		out := sink{text: buf.text[:0]}
		stored = stored[d.next(&out, stored, min(len(stored), blockSize)):]
		if n, ok = e.form.agree(out.text, text, n); !ok {
			return n, false
		}
	}
	return n, n == len(text)
}

// agree compares got with the text from offset n on, allowing for the line
// endings that the form folds, and returns the offset that it reached.
func (f Form) agree(got, text []byte, n int) (int, bool) {
	for {
		same := commonPrefix(got, text[n:])
		if got, n = got[same:], n+same; len(got) == 0 {
			return n, true
		}
		rest := text[n:]
		if f.EOL == Keep || got[0] != '\n' || len(rest) == 0 || rest[0] != '\r' {
			return n, false
		}
		if f.EOL == CR && !bytes.HasPrefix(rest, []byte("\r\n")) {
			got, n = got[1:], n+1
		} else {
			n = len(text) - len(bytes.TrimLeft(rest, "\r"))
		}
	}
}
