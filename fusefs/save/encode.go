package save

import (
	"bytes"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/format"
	"github.com/utf8fs/utf8fs/records"
)

// Base is the file that new text replaces.
type Base struct {
	Path string
	// Record is nil if there is no such file.
	Record *records.Record
	Stored []byte
}

// converted reports whether new text must follow the base's line ending and BOM.
func (b *Base) converted() bool { return b.Record != nil && b.Record.Converted() }

// Encoded is text as it is to be stored.
type Encoded struct {
	format.Result
	// Form is to be remembered, unless its Encoding is nil. After an error it is the one that was tried.
	Form codec.Form
	// Copy says that the bytes are those of another file with this text.
	Copy bool
}

// Encode returns what is stored when text replaces the whole view of a file.
// With fold, a look-alike stands for a character that the encoding lacks.
func Encode(forms *records.Forms, base Base, text []byte, fold bool) (Encoded, error) {
	return (&encoder{Base: base, forms: forms, fold: fold}).encode(text)
}

// encoder keeps its editor from one text to the next, as making one decodes the base.
type encoder struct {
	Base
	forms *records.Forms
	fold  bool

	editor     format.Editor
	editorForm codec.Form
}

// formFor returns the form that text beginning with head takes at the path.
func (e *encoder) formFor(head []byte) codec.Form {
	switch {
	case !e.converted() && bytes.HasPrefix(head, byteOrderMark):
		return records.AsWritten
	case e.Record == nil:
		return e.forms.ForNew(e.Path, head)
	}
	return e.forms.ForEdit(e.Path, e.Record, head)
}

// narrow fits a form to the text. A plain or new file keeps the CRs that were
// written, and a file that is still ASCII has not taken an encoding yet.
func narrow(form codec.Form, r *records.Record, text []byte) codec.Form {
	if (r == nil || !r.Converted()) && hasCR(text) {
		form.EOL = codec.Keep
	}
	if (r == nil && !form.BOM || r != nil && r.ASCII()) && form.Encoding.Unit() == 1 && isASCII(text) {
		form = codec.Form{Encoding: codec.ASCII, EOL: form.EOL}
	}
	return form
}

func (e *encoder) format(form codec.Form) format.Text {
	// An undecided file lacks every character, and that is no reason to change one.
	return format.Text{Form: form, Fold: e.fold && (e.Record == nil || !e.Record.Undecided())}
}

func (e *encoder) editorFor(form codec.Form) (_ format.Editor, err error) {
	if e.editor == nil || e.editorForm != form {
		e.editor, err = e.format(form).Edit(e.Stored)
		e.editorForm = form
	}
	return e.editor, err
}

func asWritten(data []byte, form codec.Form) Encoded {
	return Encoded{Result: format.Result{Stored: bytes.Clone(data), Exact: form.Plain()}, Form: form}
}

func (e *encoder) encode(text []byte) (out Encoded, err error) {
	if !e.converted() && (!isUTF8(text) || e.Record == nil && hasNUL(text)) {
		return Encoded{Result: format.Result{Stored: bytes.Clone(text)}}, nil
	}
	form := narrow(e.formFor(text), e.Record, text)
	out.Form = form.WithoutSubset()
	if out.Form.Plain() && !e.converted() {
		return asWritten(text, out.Form), nil
	}
	editor, err := e.editorFor(form)
	if err == nil {
		out.Result, err = editor.Apply(text)
	}
	return out, err
}

// Guards reports whether a plain file's saves must be held and checked, as new text might give it a form.
func Guards(forms *records.Forms, path string, r *records.Record) bool {
	return r.ASCII() && (r.Declares() || !forms.ForEdit(path, r, nil).Plain())
}
