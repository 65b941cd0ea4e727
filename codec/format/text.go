package format

import (
	"bytes"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/normalize"
)

// Text is the format of a text file.
type Text struct {
	Form codec.Form
	// Fold stores a look-alike for a character that the encoding lacks.
	Fold bool
}

var _ Appender = Text{}

// Name implements [Format].
func (t Text) Name() string { return t.Form.String() }

// Open implements [Format].
func (t Text) Open(stored io.ReaderAt, size int64) (Content, error) {
	index, err := t.Form.Measure(stored, size)
	if err != nil {
		return nil, err
	}
	return index, nil
}

// Edit implements [Format].
func (t Text) Edit(stored []byte) (Editor, error) {
	if t.gainsBOM(stored) {
		stored = slices.Concat(byteOrderMark, stored)
	}
	return &textEditor{t, t.Form.Edit(stored)}, nil
}

var byteOrderMark = []byte("\uFEFF")

// gainsBOM reports whether a file that starts with head lacks its form's BOM, as an ASCII file under a rule does.
func (t Text) gainsBOM(head []byte) bool {
	return t.Form.BOM && t.Form.Encoding == codec.UTF8 && len(head) > 0 && !bytes.HasPrefix(head, byteOrderMark)
}

// Append implements [Appender].
func (t Text) Append(stored io.ReaderAt, size int64, opened Content, text []byte) (Result, error) {
	if t.Form.BOM {
		head := make([]byte, len(byteOrderMark))
		if n, _ := stored.ReadAt(head, 0); t.gainsBOM(head[:n]) { // the next read meets any error again
			return Result{}, codec.ErrNeedsRewrite
		}
	}
	index, isIndex := opened.(*codec.Index)
	if !isIndex {
		var err error
		if index, err = t.Form.Measure(stored, size); err != nil {
			return Result{}, err
		}
	}
	return t.encode(text, t.Form.Edit(nil), func(text []byte) ([]byte, error) { return index.Within(t.Form.Subset).Append(stored, text) })
}

func (t Text) fold(text []byte, editor *codec.Editor) ([]byte, []normalize.Change) {
	if !t.Fold || !utf8.Valid(text) {
		return text, nil
	}
	return normalize.Fold(text, editor.Can)
}

func (t Text) encode(text []byte, editor *codec.Editor, encode func([]byte) ([]byte, error)) (r Result, err error) {
	text, r.Folds = t.fold(text, editor)
	if r.Stored, err = encode(text); len(r.Stored) > 0 && len(text) > 0 && &r.Stored[0] == &text[0] {
		r.Stored = bytes.Clone(r.Stored)
	}
	keepsEndings := t.Form.EOL == codec.Keep || bytes.IndexByte(text, '\r') < 0
	r.Exact = len(r.Folds) == 0 && keepsEndings && !bytes.HasPrefix(text, byteOrderMark)
	return r, err
}

type textEditor struct {
	format Text
	editor *codec.Editor
}

func (e *textEditor) Check(part []byte) error {
	part, _ = e.format.fold(part, e.editor)
	return e.editor.Check(part)
}

func (e *textEditor) Apply(text []byte) (Result, error) {
	r, err := e.format.encode(text, e.editor, e.editor.Splice)
	r.Exact = r.Exact && !e.editor.MayRearrange(text)
	return r, err
}
