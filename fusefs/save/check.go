package save

import (
	"bytes"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/records"
)

// MaxWrite is the size of the largest write.
const MaxWrite = 1 << 20

var errMixed = records.Refuse(unix.EIO, records.Reason(codec.NotUTF8),
	"UTF-8 text came after bytes in another encoding, in one save", "write all of it in UTF-8, or all of it as the file is stored")

// checker is a draft's progress in checking text as it is written.
type checker struct {
	// next is where the last write ended in the text; from unchecked on it is still to be checked.
	next, unchecked int
	// excused says that the text needs no check before it is stored.
	excused bool
	// isUTF8 says that more than ASCII has been written as text, so the save is not in the stored form.
	isUTF8 bool
	// class is what the text was found to be, in the state StoredBytes.
	class detect.Class
}

// isFullBlock reports whether a write of this size is unlikely to be the last.
func isFullBlock(size int) bool {
	return size > MaxWrite-2*os.Getpagesize() || size >= 32<<10 && size%4096 == 0
}

// check refuses inside write what would fail later. It looks at text[off:end], and at what earlier writes left open.
func (d *Draft) check(off, end int) error {
	if d.documents != nil {
		return d.checkDocument(off, end)
	}
	from := len(whole(d.text[:off]))
	if off != d.next {
		if from = off; off > 0 {
			from += restOfCharacter(d.text[off:end])
		}
		d.unchecked = from
	}
	d.next = end
	if d.state == StoredBytes {
		return d.checkStored(off, end)
	}
	if written := whole(d.text[from:end]); isText(written) {
		d.isUTF8 = d.isUTF8 || !isASCII(written)
	} else if taken, err := d.takeAsStored(written); taken || err != nil {
		return err
	}
	// What follows a full block may show that this is no text.
	if d.excused || (d.IsNew() || !d.encoder.converted()) && isFullBlock(end-off) {
		return nil
	}
	part := whole(d.text[min(d.unchecked, end):end])
	d.unchecked += len(part)
	if d.accepts(part) {
		return nil
	}
	// The full rules give the place of the fault, or find that there is none.
	text := d.text[:d.unchecked]
	if err := d.tryEncoding(text); records.IsTextError(err) {
		return err
	}
	// Checking the whole for every piece would be quadratic.
	d.excused = !d.Adds() || len(text) > len(part)
	return nil
}

func (d *Draft) tryEncoding(text []byte) (err error) {
	if !d.Adds() {
		if !d.IsNew() || !d.saver.mayBeCopy(d.Path(), d.creator, text) {
			_, err = d.encode(text)
		}
		return err
	}
	if _, err = d.encodeAddition(d.before, text); errors.Is(err, codec.ErrNeedsRewrite) {
		if err = d.loadWhole(true); err == nil {
			_, err = d.encode(whole(d.text))
		}
	}
	return err
}

// accepts is the quick test of one piece.
func (d *Draft) accepts(part []byte) bool {
	if d.copied {
		return false // what was excused in a copy must now fit the file's own form
	}
	if d.Adds() && d.unchecked == len(part) && mayEndInCharacter(d.before) {
		return false // its last byte might join the new text
	}
	if bytes.HasPrefix(part, byteOrderMark) && (d.Adds() || d.unchecked > len(part)) {
		return false // it is a character here, and the editor would take it for a mark
	}
	// No form refuses ASCII, except one that cannot be written at all.
	if r := d.encoder.Record; isASCII(part) && (r == nil || !r.Form.Encoding.ReadOnly()) {
		return true
	}
	editor := d.encoder.editor
	if editor == nil || !d.Adds() && d.unchecked-len(part) <= codec.HeadSize {
		var err error
		if editor, err = d.encoder.editorFor(d.formNow()); err != nil {
			return false
		}
	}
	return editor.Check(part) == nil
}

func mayEndInCharacter(r *records.Record) bool {
	return r.Converted() && (r.Form.Encoding.ReadOnly() || r.Evidence().Damaged(r.Form.Encoding))
}

// formNow returns the form that the held text would take.
func (d *Draft) formNow() codec.Form {
	if d.Adds() {
		return d.formForAddition(d.before)
	}
	return d.encoder.formFor(d.text)
}

// ownEncoding returns the legacy or wide encoding that the file has or would take, or nil.
func (d *Draft) ownEncoding() *codec.Encoding {
	r := d.encoder.Record
	if r == nil {
		return nil
	}
	if enc := d.encoder.forms.ForEdit(d.Path(), r, nil).Encoding; enc != codec.ASCII && (enc != codec.UTF8 || !r.ASCII()) {
		return enc
	}
	return nil
}

// classify says what bytes are that are not UTF-8, or have a NUL. Text with NULs counts as DamagedUTF8.
func classify(data []byte, own *codec.Encoding) detect.Class {
	if isUTF8(data) && (!isASCII(data) || bytes.Count(data, []byte{0}) < 2) {
		return detect.DamagedUTF8
	}
	return detect.Classify(data, own)
}

// takeAsStored decides on written bytes that are no plain text, and reports
// whether the save is now one of stored bytes. If not, they are checked as text.
func (d *Draft) takeAsStored(written []byte) (bool, error) {
	r, own := d.encoder.Record, d.ownEncoding()
	if d.encoder.converted() && !d.emptied && d.covered > 0 && d.covered == d.next && !d.isUTF8 {
		// A program that overwrites and then truncates has not yet cut off the old tail.
		d.excused = d.excused || classify(d.text[:d.covered], own) != detect.DamagedUTF8
		return false, nil
	}
	class := classify(d.text, own)
	switch {
	case !d.encoder.converted():
		if r != nil && isUTF8(written) && class == detect.DamagedUTF8 {
			return false, nil // a stray NUL in a text file
		}
		return true, d.startOverAsStored(class)
	case class == detect.DamagedUTF8, d.isUTF8 && class != detect.NotText:
		return false, nil
	case d.emptied || d.Size() == int64(len(d.text)) && d.Adds():
		return true, d.startOverAsStored(class)
	case !d.Adds():
		return false, nil
	case class == detect.OwnEncoding, class == detect.OtherEncoding && own == nil:
		d.state, d.class = StoredBytes, class
		return true, nil
	case class == detect.NotText && r.ASCII() && d.saver.Making(d.Path(), r) == records.Written:
		// Its header was taken for text, and given the neighbours' line ending.
		return true, d.startOverAsStored(class)
	}
	return false, nil
}

// startOverAsStored makes the whole file what has been written to it.
func (d *Draft) startOverAsStored(class detect.Class) error {
	if d.Adds() && (d.before.Converted() || d.encoder.converted()) {
		if err := d.loadWhole(true); err != nil {
			return err
		}
	}
	d.state, d.class, d.emptied = StoredBytes, class, true
	return nil
}

// checkStored refuses lines of UTF-8 among legacy ones.
func (d *Draft) checkStored(off, end int) error {
	own := d.ownEncoding()
	if d.class != detect.OwnEncoding || own == nil {
		return nil
	}
	for line := range bytes.Lines(d.text[bytes.LastIndexByte(d.text[:off], '\n')+1 : end]) {
		if line[len(line)-1] == '\n' && !isASCII(line) && isUTF8(line) && own.ReadsAsUTF8(line) {
			return errMixed
		}
	}
	return nil
}
