//go:build linux

package fusefs

import (
	"bytes"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/normalize"
	"github.com/utf8fs/utf8fs/records"
)

// encoded is text as it is to be stored.
type encoded struct {
	data []byte
	// form is to be remembered, unless its Encoding is nil.
	form  codec.Form
	folds []normalize.Change
	copy  bool
}

// readsBack reports whether the view is certain to be the text, byte for byte.
func (e *encoded) readsBack(text []byte) bool {
	return e.form.Encoding != nil && len(e.folds) == 0 && e.form.Syntax == codec.NoSyntax &&
		(e.form.EOL == codec.Keep || !hasCR(text)) && !bytes.HasPrefix(text, byteOrderMark)
}

// formOf returns the form that text beginning with head takes at the origin's path.
func (m *mount) formOf(o *origin, head []byte) codec.Form {
	switch {
	case !o.converted() && bytes.HasPrefix(head, byteOrderMark):
		return records.AsWritten
	case o.record == nil:
		return m.src.Forms.ForNew(o.path, head)
	}
	return m.src.Forms.ForEdit(o.path, o.record, head)
}

// fit narrows a form to the text. A plain or new file keeps the CRs that were
// written, and a file that is still ASCII has not taken an encoding yet.
func fit(form codec.Form, r *records.Record, text []byte) codec.Form {
	if (r == nil || !r.Converted()) && hasCR(text) {
		form.EOL = codec.Keep
	}
	if (r == nil || r.ASCII()) && form.Encoding.Unit() == 1 && !form.BOM && isASCII(text) {
		form.Encoding, form.Syntax = codec.ASCII, codec.NoSyntax
	}
	return form
}

func (st *stage) editorFor(form codec.Form) *codec.Editor {
	if st.editor == nil || st.editorForm != form {
		st.editor, st.editorForm = form.Edit(st.stored), form
	}
	return st.editor
}

func (m *mount) fold(text []byte, editor *codec.Editor) ([]byte, []normalize.Change) {
	if !m.options.Fold {
		return text, nil
	}
	return normalize.Fold(text, editor.Can)
}

// encode returns the stored bytes for the whole text.
func (m *mount) encode(f *file, st *stage, text []byte) (e encoded, err error) {
	if st.creator != nil && !st.raw {
		if o := m.findOriginal(f, st.path, st.creator, bytes.NewReader(text), int64(len(text)), false); o != nil {
			if stored, ok := m.storedBytes(o); ok {
				return encoded{data: stored, form: o.form(), copy: true}, nil
			}
		}
	}
	if st.raw || st.loose() && !isText(text) {
		return encoded{data: bytes.Clone(text)}, nil
	}
	e.form = fit(m.formOf(&st.origin, text), st.record, text)
	if e.form.Plain() && !st.converted() {
		e.data = bytes.Clone(text)
		return e, nil
	}
	editor := st.editorFor(e.form)
	text, e.folds = m.fold(text, editor)
	e.data, err = editor.Splice(text)
	if len(e.data) > 0 && len(text) > 0 && &e.data[0] == &text[0] {
		e.data = bytes.Clone(e.data) // the stage goes on changing its text
	}
	return e, err
}

// encodeAddition returns the bytes to add to the file that r describes.
func (m *mount) encodeAddition(f *file, st *stage, r *records.Record, text []byte) (e encoded, err error) {
	if !r.Converted() && !isText(text) {
		return encoded{data: text}, nil
	}
	e.form = fit(m.formForAddition(f, st, r), r, text)
	if !r.Converted() && (e.form.Plain() || e.form.Encoding == codec.ASCII) {
		e.data = text
		return e, nil
	}
	text, e.folds = m.fold(text, e.form.Edit(nil))
	e.data, err = r.Append(f.data, e.form, text)
	return e, err
}

func (m *mount) formForAddition(f *file, st *stage, r *records.Record) codec.Form {
	var head []byte
	if r.ASCII() && r.Declares() {
		head, _ = records.ReadAll(f.data, min(r.Version.Size, codec.HeadSize)) // a change is found when storing
	}
	return m.src.Forms.ForEdit(st.path, r, head)
}
