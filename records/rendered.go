package records

import (
	"errors"
	"io"
	"slices"
	"syscall"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/format"
	"github.com/utf8fs/utf8fs/codec/format/docx"
)

// Rendered returns the record of a file that is no text itself, and that a format shows as text.
// One that the format refuses has an empty view, and its [Record.Refusal] says why.
func Rendered(v Version, src io.ReaderAt, f format.Format) (*Record, error) {
	content, err := f.Open(src, v.Size)
	if refusal, ok := errors.AsType[*RefusalError](DocumentRefusal(err)); ok {
		content, err = unreadable{refusal}, nil
	}
	if errors.Is(err, codec.ErrStale) {
		err = ErrChanged
	}
	if err != nil {
		return nil, err
	}
	return &Record{Version: v, Form: AsWritten, Size: content.Size(), rendered: content, seen: opaque}, nil
}

type unreadable struct{ refusal *RefusalError }

func (unreadable) Size() int64 { return 0 }

func (u unreadable) ReadAt(io.ReaderAt, []byte, int64) (int, error) { return 0, u.refusal }

// Refusal returns why the file has no view, or nil.
func (r *Record) Refusal() error {
	if u, ok := r.rendered.(unreadable); ok {
		return u.refusal
	}
	return nil
}

// RefusesReading reports whether a refusal for this reason is that of a document which cannot be opened at all.
func (r Reason) RefusesReading() bool {
	return slices.Contains([]docx.Reason{docx.Encrypted, docx.LegacyDoc, docx.NotDocx}, docx.Reason(r))
}

// DocumentRefusal gives the refusal of a Word document its log entry and its errno. Any other error stays as it is.
func DocumentRefusal(err error) error {
	bad, ok := errors.AsType[*docx.Error](err)
	if !ok {
		return err
	}
	r := Refuse(syscall.EIO, Reason(bad.Reason), bad.Message, bad.Hint)
	if r.Line, r.Column = bad.Line, bad.Column; r.Line > 0 {
		r.Column = max(r.Column, 1)
	}
	switch bad.Reason {
	case docx.TooLarge:
		r.Err = syscall.EFBIG
	case docx.Unmappable:
		r.Char = CharName(bad.Char)
	}
	return r
}
