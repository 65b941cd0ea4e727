package format

import (
	"bytes"
	"io"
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
func (t Text) Edit(stored []byte) (Editor, error) { return &textEditor{t, t.Form.Edit(stored)}, nil }

// Append implements [Appender].
func (t Text) Append(stored io.ReaderAt, size int64, opened Content, text []byte) (Result, error) {
	index, isIndex := opened.(*codec.Index)
	if !isIndex {
		var err error
		if index, err = t.Form.Measure(stored, size); err != nil {
			return Result{}, err
		}
	}
	return t.encode(text, t.Form.Edit(nil), func(text []byte) ([]byte, error) { return index.Append(stored, text) })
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
	r.Exact = len(r.Folds) == 0 && t.Form.Syntax == codec.NoSyntax && keepsEndings && !bytes.HasPrefix(text, []byte("\uFEFF"))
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
	return e.format.encode(text, e.editor, e.editor.Splice)
}
