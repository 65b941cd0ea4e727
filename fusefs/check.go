//go:build linux

package fusefs

import (
	"bytes"
	"errors"
	"os"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

// checker is a stage's progress in checking text as it is written.
type checker struct {
	// next is where the last write ended in text; from unchecked on it is still to be checked.
	next, unchecked int
	// excused says that the text needs no check before it is stored.
	excused bool

	editor     *codec.Editor
	editorForm codec.Form
}

// check refuses inside write what would fail later, since shells ignore errors
// from close. It looks at text[off:end] and at what earlier writes left open.
func (m *mount) check(h *handle, st *stage, off, end int) error {
	f := h.node.file
	if off != st.next {
		if st.unchecked = off; off > 0 {
			st.unchecked += restOfCharacter(st.text[off:end])
		}
	}
	part := whole(st.text[min(st.unchecked, end):end])
	if st.next = end; st.loose() && !isText(part) {
		return m.goDirect(h, st)
	}
	// A full block is rarely the last, and what follows may show that this is not text.
	if size := end - off; st.excused || st.loose() && (size > maxWrite-2*os.Getpagesize() || size >= 32<<10 && size%4096 == 0) {
		return nil
	}
	st.unchecked += len(part)
	if m.accepts(f, st, part) {
		return nil
	}
	// The full rules give the place of the fault, or find that there is none.
	text := st.text[:st.unchecked]
	var err error
	if st.tail {
		if _, err = m.encodeAddition(f, st, st.base, text); errors.Is(err, codec.ErrNeedsRewrite) {
			if err = st.widen(st.size()); err == nil {
				_, err = m.encode(f, st, whole(st.text))
			}
		}
	} else if st.creator == nil || m.findOriginal(f, st.path, st.creator, bytes.NewReader(text), int64(len(text)), true) == nil {
		_, err = m.encode(f, st, text)
	}
	if records.IsTextError(err) {
		return err
	}
	// Checking the whole for every piece would be quadratic.
	st.excused = !st.tail || len(text) > len(part)
	return nil
}

// accepts is the quick test of one piece.
func (m *mount) accepts(f *file, st *stage, part []byte) bool {
	if st.copied {
		return false // what was excused in a copy must now fit the file's own form
	}
	if r := st.base; st.tail && st.unchecked == len(part) && r.Converted() && (r.Form.Encoding.ReadOnly() || r.Evidence().Damaged(r.Form.Encoding)) {
		return false // the file may end in a byte that would join the new text
	}
	// No form refuses ASCII, except one that cannot be written at all.
	if isASCII(part) && (st.record == nil || !st.record.Form.Encoding.ReadOnly()) {
		return true
	}
	var editor *codec.Editor
	switch {
	case st.editor != nil && (st.tail || st.unchecked-len(part) > codec.HeadSize):
		editor = st.editor
	case st.tail:
		editor = st.editorFor(m.formForAddition(f, st, st.base))
	default:
		editor = st.editorFor(m.formOf(&st.origin, st.text))
	}
	part, _ = m.fold(part, editor)
	return editor.Check(part) == nil
}

// goDirect stores a file that has turned out not to be text, and passes the rest straight through.
func (m *mount) goDirect(h *handle, st *stage) error {
	f := h.node.file
	st.raw = true
	if err := m.commit(f, commit{last: true, firm: true}); err != nil {
		return err
	}
	m.endStage(f)
	m.startDirect(h, st.path, records.Opaque(f.info.Version))
	f.direct.opaque, f.direct.dirty = true, true
	for _, writer := range st.writers {
		writer.direct = true
	}
	return nil
}
