package records

import (
	"errors"
	"io"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/format"
)

// SmallFile is the size up to which a file is read whole, with no index.
const SmallFile = 256 << 10

// Record is what is known of one version of a file. It does not change.
type Record struct {
	Version Version
	// Form is [AsWritten] for a binary file. Its encoding is [codec.ASCII] for
	// an ASCII file and for an undecided one.
	Form  codec.Form
	Basis detect.Basis
	// Saved reports that this content has a saved form, which Form follows at least in its line ending.
	Saved bool
	// Size is the size of the view.
	Size int64

	path       string
	generation uint64
	seen       *examined
	candidates []*codec.Encoding
	binary     bool
	index      *codec.Index   // for a large converted file
	rendered   format.Content // for a document
	print      fingerprint    // for a large file, to recognise it when it has grown
}

// examined is what one version of a file says by itself.
type examined struct {
	version   Version
	extension string // on which syntax depends
	evidence  detect.Evidence
	syntax    codec.Syntax
	declared  codec.Charset
	// recent marks a file read so soon after a change that its version proves nothing.
	recent bool
}

// Path returns the path for which the record was made.
func (r *Record) Path() string { return r.path }

// Evidence returns what the file's bytes say by themselves.
func (r *Record) Evidence() detect.Evidence { return r.seen.evidence }

// Declares reports whether the file declares its encoding, or is of a kind that does.
func (r *Record) Declares() bool {
	return r.seen.syntax&^codec.Modelines != codec.NoSyntax || r.seen.declared.Encoding != nil
}

// Binary reports whether the file is not text.
func (r *Record) Binary() bool { return r.binary }

// ASCII reports whether the file is text that has not taken an encoding yet.
func (r *Record) ASCII() bool { return r.Form.Encoding == codec.ASCII && !r.Undecided() }

// Undecided reports whether readings differ and nothing settles the file.
func (r *Record) Undecided() bool { return r.Basis == detect.Undecided }

// Converted reports whether the file's bytes pass through its form, in either direction.
func (r *Record) Converted() bool {
	form := r.Form
	if r.ASCII() {
		form.Encoding = codec.UTF8
	}
	return !form.Plain() || r.rendered != nil
}

// EncodingName returns the encoding's name, "ascii", "binary", "docx" or "undecided".
func (r *Record) EncodingName() string {
	switch {
	case r.binary:
		return "binary"
	case r.rendered != nil:
		return "docx"
	case r.Undecided():
		return string(detect.Undecided)
	}
	return r.Form.Encoding.Name()
}

// ReadAt reads the view from the stored bytes in src, and is short only at the
// end. It returns [ErrChanged] if src is not what was measured.
func (r *Record) ReadAt(src io.ReaderAt, p []byte, off int64) (n int, err error) {
	switch {
	case off >= r.Size:
	case !r.Converted():
		n, err = src.ReadAt(p[:min(int64(len(p)), r.Size-off)], off) // what has been added since may have any form
	case r.Content() != nil:
		if n, err = r.Content().ReadAt(src, p, off); errors.Is(err, codec.ErrStale) {
			err = ErrChanged
		}
	default:
		return r.readSmall(src, p, off)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

func (r *Record) readSmall(src io.ReaderAt, p []byte, off int64) (int, error) {
	stored, view := borrow(r.Version.Size), borrow(0)
	defer giveBack(stored)
	defer giveBack(view)
	if err := readFull(src, *stored, 0); err != nil {
		return 0, err
	}
	if *view = r.Form.AppendDecode(*view, *stored); int64(len(*view)) != r.Size {
		return 0, ErrChanged
	}
	return copy(p, (*view)[off:]), nil
}

// Content returns what [format.Format.Open] would give for a large file or a document, or nil.
func (r *Record) Content() format.Content {
	if r.index == nil {
		return r.rendered
	}
	return r.index
}

// Opaque returns the record of a file that is passed on without a look at it.
func Opaque(v Version) *Record {
	return &Record{Version: v, Form: AsWritten, Size: v.Size, binary: true, seen: opaque}
}

// InForm returns the record of content whose form is given. With no Encoding, it is [Opaque].
func InForm(v Version, src io.ReaderAt, form codec.Form) (*Record, error) {
	if form.Encoding == nil {
		return Opaque(v), nil
	}
	index, err := form.Measure(src, v.Size)
	if err != nil {
		return nil, err
	}
	return &Record{Version: v, Form: form, Basis: detect.BySaved, Saved: true, Size: index.Size(), index: index, seen: opaque}, nil
}

var opaque = &examined{}
