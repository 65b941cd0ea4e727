package save

import (
	"io"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// How much text a draft that only grows holds before it is due to be stored.
const (
	// heldAtMost is for a rewrite, beyond twice the old text.
	heldAtMost = 4 << 20
	// addedAtMost leaves room for one more write, so that no memory limit refuses an append.
	addedAtMost = smallRewrite - MaxWrite
)

// Write is one write by a program.
type Write struct {
	By     *Writer
	Data   []byte
	Offset int64
	// Appends is O_APPEND, for which the offset is only the kernel's guess.
	Appends bool
	// Mapped is a page of a shared mapping, which may be caught in mid-change.
	Mapped bool
	// GetsStored, if set, reports whether the program gets the stored bytes. A
	// shell opens the file for it, as in git show HEAD:f > f.
	GetsStored func() bool
}

func (w *Write) isStored() bool {
	return !w.Mapped && !w.Appends && w.GetsStored != nil && w.GetsStored()
}

// held is the text of a draft that does not pass its writes on.
type held struct {
	// text is the view as it was written: all of it, or what follows the view of before.
	text   []byte
	before *records.Record
	// intact is how much of text the source has.
	intact int
	// emptied says that nothing of the old view is left in the text.
	emptied bool
	// covered is how much of the old view has been overwritten from its start, in one run.
	covered int
	// onlyAppends says that every change came with O_APPEND.
	onlyAppends bool
	// ender is the writer whose last write ended the text.
	ender  *Writer
	mapped bool
	// mtime is what the view shows, and times what a program has set since its last write.
	mtime int64
	times *[2]source.Time
	// reserved is the memory that has been set aside.
	reserved int64
}

// start is the offset of the held text in the view.
func (d *Draft) start() int64 {
	if d.before != nil {
		return d.before.Size
	}
	return 0
}

// Size returns the size of the view, with the text that is held.
func (d *Draft) Size() int64 { return d.start() + int64(len(d.text)) }

// Mapped reports whether a shared mapping has been written to.
func (d *Draft) Mapped() bool { return d.mapped }

// ReadAt reads the view, with the text that is held. It is short only at the end.
func (d *Draft) ReadAt(p []byte, off int64) (n int, err error) {
	if start := d.start(); off < start {
		stored := min(int64(len(p)), start-off)
		if n, err = d.before.ReadAt(d.File(), p[:stored], off); int64(n) < stored {
			return n, err
		}
	}
	if from := off + int64(n) - d.start(); from >= 0 && from < int64(len(d.text)) {
		n += copy(p[n:], d.text[from:])
	}
	return n, nil
}

// Write takes one write, and refuses what can never be stored.
func (d *Draft) Write(w *Write) (int, error) {
	if d.state == Passing {
		d.onlyAppends = d.onlyAppends && w.Appends
		if err := d.holdIfConverted(w); err != nil {
			return 0, err
		}
	}
	switch d.state {
	case Refused:
		return 0, d.err
	case Passing:
		return d.pass(w)
	}
	if err := d.hold(w); err != nil {
		return 0, err
	}
	return len(w.Data), nil
}

func (d *Draft) hold(w *Write) error {
	if err := d.catchUp(); err != nil {
		return err
	}
	// Stored text may show shorter than it was written, so a writer's offset can run ahead.
	goesOn := d.Adds() && d.ender == w.By && w.Offset == w.By.next
	atEnd := w.Appends || !w.Mapped && (w.Offset == d.Size() || goesOn)
	replaces := d.documents == nil && d.Size() == 0 && w.Offset == 0 && w.isStored()
	if !atEnd || replaces {
		if err := d.loadWhole(true); err != nil {
			return err
		}
	}
	off := len(d.text)
	if !atEnd {
		off = int(w.Offset)
	}
	if err := d.reserve(int64(max(len(d.text), off+len(w.Data)))); err != nil {
		return err
	}
	if replaces {
		d.state, d.passing.storedForm = StoredBytes, true
	} else if d.passing.storedForm && !d.Adds() && !w.isStored() {
		d.state, d.passing.storedForm, d.checker = Rewriting, false, checker{next: off} // all of it must be text after all
	}
	d.text = append(d.text, make([]byte, max(0, off+len(w.Data)-len(d.text)))...)
	copy(d.text[off:], w.Data)
	if d.touch(off); !d.Adds() && off == d.covered && !w.Mapped {
		d.covered += len(w.Data)
		d.emptied = d.emptied || d.covered == len(d.text)
	}
	d.onlyAppends, d.mapped = d.onlyAppends && w.Appends, d.mapped || w.Mapped
	if w.By.next = w.Offset + int64(len(w.Data)); atEnd {
		d.ender = w.By
	}
	if d.passing.storedForm || w.Mapped {
		return nil
	}
	return d.check(off, off+len(w.Data))
}

// Truncate sets the size of the view.
func (d *Draft) Truncate(size int64) error {
	d.onlyAppends = false
	switch d.state {
	case Refused:
		return d.err
	case Passing:
		d.dirty = true
		return d.File().Truncate(size)
	}
	if err := d.catchUp(); err != nil {
		return err
	}
	if err := d.reserve(size); err != nil {
		return err
	}
	if err := d.loadWhole(size > 0); err != nil {
		return err
	}
	d.text = append(d.text[:min(int(size), len(d.text))], make([]byte, max(0, int(size)-len(d.text)))...)
	if d.touch(int(size)); size == 0 {
		d.state, d.emptied, d.passing.storedForm, d.checker = Rewriting, true, false, checker{}
	}
	if !d.emptied && int(size) <= d.covered && d.documents == nil {
		// The old tail is gone, so what has been written over the start is the whole content.
		if d.emptied = true; !isText(whole(d.text)) {
			_, err := d.takeAsStored(d.text)
			return err
		}
	}
	return nil
}

// Allocate is fallocate(2). Text has no holes, so it can only be extended.
func (d *Draft) Allocate(mode uint32, off, size int64) error {
	const keepSize = 1 // FALLOC_FL_KEEP_SIZE
	switch {
	case d.state == Refused:
		return d.err
	case d.state == Passing:
		d.dirty = true
		return d.File().Allocate(mode, off, size)
	case mode&^keepSize != 0:
		return unix.ENOTSUP
	case mode == 0 && off+size > d.Size():
		return d.Truncate(off + size)
	}
	return nil
}

// measure describes the file as it is now.
func (d *Draft) measure() (*records.Record, error) {
	if d.named && (d.state != StoredBytes || !d.emptied) {
		_, r, err := d.saver.src.Measure(d.Path(), d.File())
		return r, err
	}
	info, err := d.File().Stat()
	if err != nil {
		return nil, err
	}
	if d.state == StoredBytes && d.emptied {
		return records.Opaque(info.Version), nil
	}
	return records.InForm(info.Version, d.File(), d.Form()) // nothing is remembered for a file with no path
}

// catchUp makes a draft whose additions are all stored go on from the file as
// they left it, which may have another size and encoding.
func (d *Draft) catchUp() error {
	if !d.Adds() || d.dirty || d.stores == 0 {
		return nil
	}
	return d.follow()
}

func (d *Draft) follow() error {
	r, err := d.measure()
	if err != nil {
		return err
	}
	if d.before = r; !d.hasBase() {
		d.encoder.Record = r
	}
	return nil
}

// hasBase reports whether the base is settled. Until then it is the file with all that the draft has added.
func (d *Draft) hasBase() bool { return d.encoder.Stored != nil || d.IsNew() }

// loadWhole makes the draft hold the whole view, for a change that is no append. Without keep, the old text is not needed.
func (d *Draft) loadWhole(keep bool) error {
	if !d.Adds() {
		return nil
	}
	if err := d.reserve(d.Size()); err != nil {
		return err
	}
	stored, err := d.save.Stored()
	if err != nil {
		return err
	}
	if !d.hasBase() {
		d.encoder.Record, d.encoder.Stored, d.encoder.editor = d.before, stored, nil
	}
	var view []byte
	if keep && d.before.Converted() {
		view = d.before.Form.Decode(stored)
	} else if keep {
		view = slices.Clone(stored)
	}
	if d.state == Appending {
		d.state = Rewriting
	} else if !d.emptied && keep {
		return errMixed // stored bytes were being added, and this is a change to the view
	}
	d.before, d.text, d.next, d.spooled = nil, append(view, d.text...), -1, 0
	return nil
}

// Text returns what would be lost if the draft were refused now, or nil.
func (d *Draft) Text() io.Reader {
	switch {
	case !d.Holds() || !d.dirty || len(d.text) == 0:
		return nil
	case d.Adds() && d.rollback == nil:
		return io.NewSectionReader(d, d.start(), int64(len(d.text)))
	}
	return io.NewSectionReader(d, 0, d.Size())
}
