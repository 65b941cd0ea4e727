// Package edits works out what convert and replace do to one file.
package edits

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/batch"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/normalize"
	"github.com/utf8fs/utf8fs/records"
)

const byteOrderMark = "\uFEFF"

// The reasons for refusing to convert bytes that do not decode, and lines that would decode wrongly.
const (
	Damaged      records.Reason = "damaged"
	TwoEncodings records.Reason = "two-encodings"
)

// BOMChoice is what a conversion does to the BOM.
type BOMChoice uint8

// The choices. KeepBOM keeps it where the target can have one, and gives one to UTF-16 and UTF-32.
const (
	KeepBOM BOMChoice = iota
	AddBOM
	RemoveBOM
)

// Conversion is a change of form. Its zero value changes nothing.
type Conversion struct {
	To  *codec.Encoding
	EOL codec.EOL
	BOM BOMChoice
}

// Converted is a file's form before and after.
type Converted struct {
	From, To codec.Form
}

// Edit is the conversion as a [batch.Edit].
func (c *Conversion) Edit(in *batch.Input) (*batch.Result, Converted, error) {
	from := storedForm(in)
	report := Converted{From: from}
	// An ASCII file is in the encoding that it would take with other text.
	if from.Encoding == codec.ASCII {
		from.Encoding = in.Tree().Forms.ForEdit(in.Path, in.Record, in.Stored).Encoding
	}
	if !in.Named() && c.passesOver(from.Encoding) {
		return nil, report, nil
	}
	to, err := c.target(in, from)
	if err != nil {
		return nil, report, err
	}
	data, err := c.apply(in, from, to)
	if err != nil {
		return nil, report, err
	}
	if bytes.Equal(data, in.Stored) {
		// Only an ASCII file can change its encoding and keep its bytes. In a
		// tree it will follow its neighbours, unless a pin or a save holds it.
		settled := in.Named() || in.Record.Form.Encoding != codec.ASCII
		if to.Encoding == from.Encoding || !settled {
			return nil, report, nil
		}
	}
	if c.To == nil && !to.BOM {
		to.Encoding = in.Record.Form.Encoding // nothing new is settled
	}
	report.To = to
	return &batch.Result{Data: data, Form: to}, report, nil
}

// storedForm returns the form that the bytes have, however a mount shows them.
func storedForm(in *batch.Input) codec.Form {
	form := codec.Form{Encoding: in.Record.Form.Encoding, Mixed: in.Record.Form.Mixed}
	bom := mark(form.Encoding)
	form.BOM, form.EOL = len(bom) > 0 && bytes.HasPrefix(in.Stored, bom), codec.CountEndings(form.Encoding, in.Stored).EOL()
	return form
}

// mark returns an encoding's BOM, which is empty if it has none.
func mark(enc *codec.Encoding) []byte {
	bom, err := enc.AppendEncode(nil, []byte(byteOrderMark))
	if err != nil {
		return nil
	}
	return bom
}

// passesOver reports whether a walk leaves the files in an encoding alone.
// The programs that read UTF-16 or UTF-32 files usually need them so.
func (c *Conversion) passesOver(enc *codec.Encoding) bool {
	return enc.Unit() > 1 && c.To != nil && c.To.Unit() == 1
}

func (c *Conversion) target(in *batch.Input, from codec.Form) (codec.Form, error) {
	to := from
	if c.EOL != codec.Keep {
		to.EOL = c.EOL
	}
	if c.To != nil {
		to.Encoding, to.Mixed = c.To, false
	}
	if to.Encoding != from.Encoding {
		to.BOM = to.Encoding.Unit() > 1 || from.BOM && to.Encoding.IsUnicode()
	}
	switch {
	case in.Record.Undecided() && (c.To != nil || c.BOM == AddBOM && in.Named()):
		return to, undecided(in)
	case c.BOM == RemoveBOM: // a walk takes it from UTF-8 alone
		to.BOM = to.BOM && !in.Named() && c.To == nil && to.Encoding.Unit() > 1
	case c.BOM != AddBOM:
	case to.Encoding.IsUnicode():
		to.BOM = true
	case in.Named():
		return to, ui.Errorf("%s has no BOM", to.Encoding).Hintf("add --to utf-8")
	}
	return to, nil
}

func undecided(in *batch.Input) error {
	r := records.Refuse(nil, records.Undecided, "the file's encoding is undecided", "")
	choice := "ENCODING"
	if r.Candidates = in.Record.Candidates(in.Stored); len(r.Candidates) > 0 {
		choice = r.Candidates[0].Encoding
	}
	r.Hint = fmt.Sprintf("settle it first, for example: utf8fs pin %s %s", records.ShellWord(in.Arg()), choice)
	return r
}

// apply returns the file's bytes in the form to, having checked that they read as the same text.
func (c *Conversion) apply(in *batch.Input, from, to codec.Form) (data []byte, err error) {
	body := in.Stored
	if from.BOM {
		body = body[len(mark(from.Encoding)):]
	}
	if to.Encoding != from.Encoding || to.Mixed != from.Mixed {
		if body, err = reencode(in, body, from, to); err != nil {
			return nil, err
		}
	}
	if c.EOL != codec.Keep {
		was, now := to, to
		was.EOL, was.BOM, now.BOM = from.EOL, false, false
		changed := setEndings(body, to.Encoding, from.EOL, to.EOL)
		if !bytes.Equal(was.Decode(body), now.Decode(changed)) {
			return nil, ui.Errorf("it has a CR within a line, which would become a line ending")
		}
		body = changed
	}
	if to.BOM && (len(body) > 0 || from.BOM) {
		body = append(mark(to.Encoding), body...)
	}
	return body, nil
}

// reencode keeps each line's own ending.
func reencode(in *batch.Input, body []byte, from, to codec.Form) ([]byte, error) {
	reader := codec.Form{Encoding: from.Encoding, Mixed: from.Mixed}
	if from.EOL == codec.CR {
		reader.EOL = codec.CR // so that lines are found
	}
	text := reader.Decode(body)
	if to.Encoding == from.Encoding { // a mixed file: its legacy lines keep their bytes
		data, err := codec.Form{Encoding: to.Encoding, EOL: reader.EOL}.Edit(body).Splice(text)
		return data, lacks(in, err, to)
	}
	if other, found := in.Record.SecondEncoding(body); found {
		return nil, twoEncodings(in, other)
	}
	if at := workspace.FirstEscape(text); at >= 0 {
		return nil, damaged(in, text, at)
	}
	text, err := codec.Redeclare(codec.SyntaxOf(in.Path, text), text, from.Encoding, to.Encoding)
	if err != nil {
		return nil, lacks(in, err, to)
	}
	data, err := to.Encoding.AppendEncode(nil, text)
	if from.EOL == codec.CR {
		data = setEndings(data, to.Encoding, codec.LF, codec.CR)
	}
	return data, lacks(in, err, to)
}

// lacks explains an error from encoding, if there is one.
func lacks(in *batch.Input, err error, to codec.Form) error {
	bad, ok := errors.AsType[*codec.Error](err)
	if !ok {
		return err
	}
	r := in.Explain(err, to)
	r.Hint = "take it out first, or convert to utf-8"
	if twin, ok := normalize.LookAlike(bad.Char, to.Encoding.Has); ok && twin != "" && bad.Reason == codec.Unmappable {
		r.Hint = fmt.Sprintf("write %q instead, or convert to utf-8", twin)
	}
	return r
}

func twoEncodings(in *batch.Input, other detect.Passage) error {
	enc, file := in.Record.Form.Encoding, records.ShellWord(in.Arg())
	r := records.Refuse(nil, TwoEncodings, fmt.Sprintf("the file is %s, but this line looks like %s", enc, other.Encoding),
		fmt.Sprintf("to read each line in its own encoding, run: utf8fs decode %s; or if all of it is %s: utf8fs pin %[1]s %[2]s", file, enc))
	r.Encoding, r.Line, r.Column = enc.Name(), other.Line, 1
	return r
}

func damaged(in *batch.Input, text []byte, at int) error {
	enc := in.Record.Form.Encoding
	b, _ := codec.Unescape(bytes.Runes(text[at : at+len(string(codec.Escape(0)))])[0])
	r := records.Refuse(nil, Damaged, fmt.Sprintf("the byte %02X is damaged: it does not decode as %s", b, enc),
		"mend the line in a mount, where the byte shows as "+records.CharName(codec.Escape(b)))
	if in.Record.Basis != detect.ByBOM {
		r.Hint += fmt.Sprintf(", or if the encoding is wrong, run: utf8fs pin %s ENCODING", records.ShellWord(in.Arg()))
	}
	r.Encoding = enc.Name()
	r.Line, r.Column = codec.Position(text, at)
	return r
}

// setEndings gives every line the ending to, and changes no other byte. Only in
// a file whose ending is CR does a lone CR end a line.
func setEndings(body []byte, enc *codec.Encoding, from, to codec.EOL) []byte {
	unit := func(text string) []byte {
		stored, _ := enc.AppendEncode(nil, []byte(text)) // every encoding has both
		return stored
	}
	cr, end := unit("\r"), unit("\n")
	ending := unit(map[codec.EOL]string{codec.LF: "\n", codec.CRLF: "\r\n", codec.CR: "\r"}[to])
	if from == codec.CR {
		end = cr
	}
	out, start := make([]byte, 0, len(body)+len(body)/16), 0
	for at := 0; ; {
		n := bytes.Index(body[at:], end)
		if n < 0 {
			return append(out, body[start:]...)
		}
		if at += n; at%len(end) != 0 { // the bytes straddle two code units
			at++
			continue
		}
		out = append(append(out, bytes.TrimSuffix(body[start:at], cr)...), ending...)
		at += len(end)
		start = at
	}
}
