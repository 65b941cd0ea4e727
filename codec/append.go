package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// ErrNeedsRewrite means that [Index.Append] cannot tell, or that no added bytes
// give the text. [Editor.Splice] settles it.
var ErrNeedsRewrite = errors.New("the text cannot be appended without rewriting the file")

// Append returns the bytes to add to the file so that its view gains text. It
// reads only the file's end, and verifies the result as [Editor.Splice] does. An
// [*Error] gives its position in the whole view, which takes a pass over the file.
func (x *Index) Append(src io.ReaderAt, text []byte) ([]byte, error) {
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	from := x.checkpoints[len(x.checkpoints)-1]
	tail, err := storedFile{x.form, src, x.end.stored}.read(buf, from.stored, x.end.stored)
	if err != nil {
		return nil, err
	}
	e, err := x.editEnd(tail, from)
	if err != nil {
		return nil, err
	}
	out, err := e.Splice(slices.Concat(e.View(), text))
	if refusal, ok := errors.AsType[*Error](err); ok && e.fragment {
		if x.form.mixed() {
			return nil, ErrNeedsRewrite // the rest of the file may hold the character
		}
		return nil, x.place(src, refusal, e.View())
	}
	if err != nil {
		return nil, err
	}
	added, ok := bytes.CutPrefix(out, e.stored)
	if !ok {
		return nil, ErrNeedsRewrite
	}
	return bytes.Clone(added), nil
}

// editEnd returns an Editor for as little of the last block as an append can depend on.
func (x *Index) editEnd(tail []byte, from checkpoint) (*Editor, error) {
	f := x.form
	if from.stored == 0 && (len(tail) < lookahead || f.declares() && x.end.view < 2*HeadSize || f.Encoding.ReadOnly()) {
		return f.Edit(tail), nil
	}
	if f.Encoding.ReadOnly() {
		return nil, ErrNeedsRewrite
	}
	// Start at a line near the end, but keep a whole line for its ending.
	start := 0
	for reach := lookahead / 4; start == 0 && reach < len(tail); reach *= 4 {
		at := (len(tail) - reach) / f.Encoding.unit * f.Encoding.unit
		if at += f.lineLen(tail[at:]); at+f.lineLen(tail[at:]) < len(tail) {
			start = at
		}
	}
	switch {
	case start == 0 && from.stored == 0:
		return f.Edit(tail), nil
	case start == 0 && from.state != 0:
		return nil, ErrNeedsRewrite
	}
	e := f.body().Edit(tail[start:])
	e.fragment = true
	return e, nil
}

// place turns an error whose position counts from end, the last of the view, into one in the whole.
func (x *Index) place(src io.ReaderAt, refusal *Error, end []byte) error {
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	line, column := 1, 1
	advance := func(lines, columns int) {
		if lines > 1 {
			column = 1
		}
		line, column = line+lines-1, column+columns-1
	}
	before := x.end.view - int64(len(end))
	for i, c := range x.checkpoints {
		block, err := x.block(src, buf, i)
		if err != nil {
			return err
		}
		advance(Position(block, int(min(int64(len(block)), before-c.view))))
	}
	advance(refusal.Line, refusal.Column)
	refusal.Offset, refusal.Line, refusal.Column = before+refusal.Offset, line, column
	return refusal
}
