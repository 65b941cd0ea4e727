package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
)

// ErrNeedsRewrite means that [Index.Append] cannot tell, or that no added bytes
// give the text. [Editor.Splice] decides it.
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
	if x.form.movesLabels(e, tail, text) {
		return nil, ErrNeedsRewrite
	}
	var sampleErr error
	if e.fragment {
		e.sample = sync.OnceValue(func() (stored []byte) {
			stored, sampleErr = x.sample(src)
			return stored
		})
	}
	out, err := e.Splice(slices.Concat(e.View(), text))
	if sampleErr != nil {
		return nil, sampleErr
	}
	if refusal, ok := errors.AsType[*Error](err); ok && e.fragment {
		if x.form.mixed() || refusal.Reason == OutsideLabel && x.end.stored > sampleSize {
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

// Within returns the index of the same file, with a limit on what Append takes.
func (x *Index) Within(s *Subset) *Index {
	limited := *x
	limited.form.Subset = s
	return &limited
}

// sampleSize bounds how much of a file an append consults, so that a log grows in linear time.
const sampleSize = 1 << 20

// sample returns the last blocks of the file.
func (x *Index) sample(src io.ReaderAt) ([]byte, error) {
	from := x.checkpoints[max(0, len(x.checkpoints)-1-sampleSize/blockSize)].stored
	stored := make([]byte, x.end.stored-from)
	_, err := io.ReadFull(io.NewSectionReader(src, from, int64(len(stored))), stored)
	return stored, err
}

// movesLabels reports whether adding text makes a declaration begin or cease to count,
// which changes the view before it. e edits the file's end, and lastBlock is stored there.
func (f Form) movesLabels(e *Editor, lastBlock, text []byte) bool {
	if !f.declares() {
		return false
	}
	old, find := e.decoded(), f.Syntax.labels
	if e.fragment {
		old = f.body().Decode(lastBlock[f.tailStart(lastBlock):])
		find = func(text []byte) labels { return f.Syntax.addTailLabels(nil, text) }
	}
	return !slices.Equal(find(old), find(slices.Concat(old, text)))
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

// place turns an error whose position counts from end, the last of the decoded file, into one in the whole.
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
	shown := end
	if x.form.declares() {
		shown = x.form.conceal(x.form.Syntax.addTailLabels(nil, end), end)
	}
	before := x.end.view - int64(len(shown))
	for i, c := range x.checkpoints {
		block, err := x.block(src, buf, i)
		if err != nil {
			return err
		}
		advance(Position(block, int(min(int64(len(block)), before-c.view))))
	}
	advance(refusal.Line, refusal.Column)
	refusal.Offset, refusal.Line, refusal.Column = x.end.view-int64(len(end))+refusal.Offset, line, column
	return refusal
}
