package save

import (
	"bytes"
	"path"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

// maxLateHold is the size up to which a new file can still be given a form.
const maxLateHold = 64 << 20

// passing is what a draft has learnt from the writes that it passed on.
type passing struct {
	wrote bool
	// misleading says that the text has a CR or more than ASCII, so detection could misread it.
	misleading bool
	// opaque says that the bytes are not text that was written through the view.
	opaque bool
	// notUTF8 says that they began as something else, which may be text in another encoding.
	notUTF8 bool
	// remembered says that their form has had to be remembered.
	remembered bool
	// storedForm says that a program which gets the stored bytes wrote them.
	storedForm bool
}

func (d *Draft) pass(w *Write) (int, error) {
	p := &d.passing
	if d.dirty, p.wrote = true, true; !p.opaque {
		p.storedForm = w.Offset == 0 && w.isStored()
		p.opaque = p.storedForm || hasNUL(w.Data)
		p.notUTF8 = p.notUTF8 || w.Offset == 0 && !isUTF8(whole(w.Data))
		// ESC $ begins ISO-2022-JP, which is made of ASCII bytes.
		p.misleading = p.misleading || hasCR(w.Data) || !isASCII(w.Data) || bytes.Contains(w.Data, []byte("\x1b$"))
	}
	if w.Appends {
		return d.File().Append(w.Data)
	}
	return d.File().WriteAt(w.Data, w.Offset)
}

// holdIfConverted starts to hold a new file's text once its first bytes show
// that it needs a form. A declaration may come in any of its first writes.
func (d *Draft) holdIfConverted(w *Write) error {
	if !d.IsNew() || d.encoder.Record != nil || !d.named || d.passing.opaque || w.Offset >= codec.HeadSize {
		return nil
	}
	head := w.Data[:min(len(w.Data), codec.HeadSize)]
	if w.Offset > 0 {
		before := make([]byte, w.Offset)
		_, _ = d.File().ReadAt(before, 0) // a hole reads as NULs either way
		head = slices.Concat(before, head)
	}
	if !isText(whole(head)) || d.encoder.forms.ForNew(d.Path(), head).Plain() {
		return nil
	}
	info, err := d.File().Stat()
	switch {
	case err != nil:
		return err
	case info.Size > maxLateHold:
		d.passing.opaque = true
	case w.Offset > 0 || info.Size > 0 || !w.isStored():
		return d.holdWritten()
	}
	return nil
}

// holdWritten goes on as a rewrite of what has been passed on so far.
func (d *Draft) holdWritten() error {
	if err := d.restart(); err != nil {
		return err
	}
	if err := d.reserve(d.Info().Size); err != nil {
		return err
	}
	written, err := d.save.Stored()
	d.state, d.text, d.rollback = Rewriting, slices.Clone(written), &rollback{}
	d.onlyAppends = d.onlyAppends && len(written) == 0
	return err
}

// restart makes the save go by the file as it is now.
func (d *Draft) restart() error {
	info, err := d.File().Stat()
	if err == nil {
		old := d.save
		d.save = d.saver.src.Begin(old.File().Share(), info)
		_ = old.Close()
	}
	return err
}

// Settle is [Draft.Store] at a close, for writes that were passed on. From here the
// file is detected afresh, unless its form is remembered. If it is the copy of a
// converted file, the draft now holds it, and is still to be stored.
func (d *Draft) Settle() (isCopy bool, err error) { return d.settle(Close) }

func (d *Draft) settle(occasion Occasion) (isCopy bool, err error) {
	info, err := d.File().Stat()
	// The copy of a file that is only a BOM is never written to.
	if err != nil || !d.dirty && (!d.IsNew() || info.Size > 0) {
		return false, err
	}
	if err := d.File().Flush(); err != nil {
		return false, err
	}
	p, src := &d.passing, d.saver.src
	if d.IsNew() && d.named && occasion != Sync && !p.storedForm && !p.notUTF8 && !records.InRepository(d.Path()) {
		o := d.saver.find(d.Path(), d.creator, d.earlier, d.File(), info.Size)
		if o != nil && o.converted {
			d.dirty = true
			return true, d.holdWritten()
		}
		d.noteMade(info.ID, o != nil, !p.opaque)
	}
	if d.dirty && !p.opaque && d.named {
		if form, needed := d.passedForm(info.Size); needed {
			p.remembered = true
			src.RememberStored(d.Path(), info, d.File(), form)
		}
	}
	if p.notUTF8 {
		src.Forms.Changed(path.Dir(d.Path())) // it may be in a form that is new there
	}
	d.dirty = d.dirty && occasion == Sync
	return false, nil
}

// passedForm returns the form in which passed text reads back as it was written, if it could read otherwise.
func (d *Draft) passedForm(size int64) (form codec.Form, needed bool) {
	switch was := d.encoder.Record; {
	case d.passing.misleading, was != nil && !was.Binary() && !was.ASCII():
		return records.AsWritten, true
	case was != nil && was.ASCII() && (was.Saved || size == 0):
		return was.Form, true // an emptied file is not a new one
	}
	return codec.Form{}, false
}

// WroteStored reports whether a program that gets the stored bytes has replaced the file's content.
func (d *Draft) WroteStored() bool { return d.passing.storedForm }
