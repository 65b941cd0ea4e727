//go:build linux

package view

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// A document's text is not in the source, so no rename there can give it a name or
// take one. Such a rename writes the text at the new name, and removes the old one.

var errTaken = records.Refuse(unix.EIO, records.Conflict,
	"this file has been renamed to a Word document's text, and takes no more writes", "open the new name")

// render brings the record of a document's text up to date.
func (f *File) render() (err error) {
	if r := f.record; r != nil && r.Version == f.info.Version && !f.info.Recent() {
		return nil
	}
	data := f.data
	if data == nil {
		if data, err = at(f, f.tree.Open); err != nil {
			return err
		}
		defer data.Close()
	}
	for range readTries {
		info, err := data.Stat()
		if err != nil {
			return err
		}
		if info.ID != f.info.ID {
			return ErrStale
		}
		f.takeIn(info, false)
		r, err := records.Rendered(info.Version, data, f.tree.fs.documents)
		if after, _ := data.Stat(); after.SameData(info.Version) {
			f.record = cmp.Or(r, f.record)
			return err
		}
	}
	return records.ErrChanged
}

// admitToDocument refuses the open of a document that has no text, and notes any other.
func (h *Handle) admitToDocument() error {
	f := h.File
	if !f.isDocumentText() || f.record == nil {
		return nil
	}
	if err := f.record.Refusal(); err != nil {
		return f.Refuse(err, h.Opener)
	}
	f.tree.fs.documents.Opened(f.pathOrLast(), f.record)
	return nil
}

// documentAt returns the name of the document that a file written at n would be the text of.
func (n Name) documentAt(who *caller.Program) (document Name, ok bool) {
	document, k := n.owner()
	if k != source.DocumentText || who.Stored() {
		return document, false
	}
	if a := n.Dir.tree.fs.siblings.absence(n); a != nil && a.forRealFile {
		return document, false
	}
	if path, _ := document.Paths(); n.Dir.tree.Siblings.Of(path) != k {
		return document, false
	}
	if info, err := document.stat(); err == nil && !info.IsRegular() {
		return document, false
	}
	found, err := via(n, n.Dir.tree.find)
	return document, err != nil || found.sibling == k
}

// isForDocument reports whether a new file is named after a document's text, and so is on its way there.
func (t *tree) isForDocument(path string) bool {
	return t.Siblings.Documents && strings.Contains(strings.ToLower(path), ".docx"+source.DocumentText.Suffix())
}

// createText is [FS.Create] for a document's text. It is a save of the document if there is one.
func (fs *FS) createText(n, document Name, c *Creation, use func(*Handle) error) error {
	fs.siblings.endFormer(n, nil)
	begin := func(h *Handle, err error) error {
		if err == nil {
			err = use(h)
		}
		if err != nil && h != nil {
			h.Close()
		}
		return err
	}
	if fs.siblings.endAbsence(n) {
		defer fs.relist(n.Dir)
	}
	err := fs.With(n, func(f *File) error {
		h, err := f.Open(c.Who, unix.O_RDWR, nil)
		if err == nil {
			err = h.Truncate(0)
		}
		return begin(h, err)
	})
	if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	place, err := document.locate()
	if err != nil {
		return err
	}
	defer place.Close()
	create := func() (*source.Handle, error) { return place.Create(c.modeIn(place.Dir()) &^ unix.S_IFMT) }
	return fs.add(document, source.DocumentText, place, c, create, func(f *File, open *source.Handle) error {
		h := &Handle{File: f, Opener: c.Who, writes: true}
		f.use(open, open)
		h.attach()
		before := f.info
		d, err := fs.documents.BeginNew(save.Target{Path: place.Path, File: open, Info: f.info}, place)
		h.join(f.begin(d))
		if f.takeInStore(before, false); err != nil {
			return begin(h, h.refuseSave(c.Who, err, nil))
		}
		return begin(h, f.Measure())
	})
}

// renameSibling is [FS.Rename] where either name is a sibling's, and reports whether that is so.
func (fs *FS) renameSibling(from, to Name, flags uint32, who *caller.Program) (done bool, err error) {
	var moved taken
	if former := fs.siblings.formerAt(from); former != nil && from.IsAbsent() {
		if former.movedTo != to.key() {
			return true, unix.ENOENT
		}
		fs.siblings.endFormer(from, nil)
		fs.observer.NameGone(to)
		return true, nil
	}
	document, toText := to.documentAt(who)
	isFree := toText && document.IsAbsent()
	err = fs.With(from, func(f *File) (err error) {
		// A real file of such a name stays one.
		_, named := from.owner()
		switch done = f.sibling != source.NoSibling || toText && f.IsRegular() && named != source.DocumentText; {
		case !done:
		case f.sibling != source.NoSibling && who.Stored():
			return unix.ENOENT
		case f.sibling == source.ArchiveFolder || f.tree != fs.main || to.Dir.tree != fs.main:
			return unix.EROFS
		case flags&^unix.RENAME_NOREPLACE != 0:
			return unix.EINVAL
		case !f.isDocumentText() || !isFree:
			moved, err = takeText(f, to, who)
		}
		return err
	})
	switch {
	case !done || err != nil:
		return done, err
	case moved.file == nil:
		owner, _ := from.owner()
		_, err = fs.Rename(owner, to.Dir, document.View, unix.RENAME_NOREPLACE, who)
		fs.siblings.endFormer(from, nil)
	default:
		err = fs.moveText(&moved, from, to, who)
	}
	fs.observer.NameGone(to)
	return true, err
}

// taken is the text of a file that is being renamed or linked.
type taken struct {
	file *File
	info source.Info
	text []byte
	// born is when the file was made through the view, by the source's clock, or 0.
	born int64
}

// takeText reads the text that a file is to bring to a name.
func takeText(f *File, to Name, who *caller.Program) (t taken, err error) {
	refuse := (&refusal{at: to, program: who.Name}).log
	if (&move{file: f, who: who}).wasRefused() {
		return t, refuse(errRefusedTemp)
	}
	h, err := f.Open(who, unix.O_RDONLY, nil)
	if err != nil {
		return t, err
	}
	defer h.Close()
	size, _ := f.Size()
	if max(size, f.info.Size) > source.MaxRewrite {
		return t, refuse(source.ErrTooLarge)
	}
	t = taken{file: f, info: f.info}
	if made := f.seldom().made; made != nil {
		t.born = made.born
	}
	// Detection may take a short UTF-8 text for another, but then that is not what was written.
	if r := f.record; !f.isAhead() && !f.isDocumentText() && (!r.Converted() || !r.Saved) {
		if t.text, err = records.ReadAll(f.data, f.info.Size); err != nil || utf8.Valid(t.text) {
			return t, err
		}
	}
	t.text = make([]byte, size)
	n, err := f.ReadAt(t.text, 0)
	if now, _ := f.Size(); err == nil && (int64(n) != size || now != size) {
		err = refuse(source.ErrConflict)
	}
	return t, err
}

func (fs *FS) moveText(t *taken, from, to Name, who *caller.Program) error {
	if err := fs.put(t, to, who); err != nil {
		return err
	}
	if err := fs.Unlink(from, who, false); err != nil {
		return err
	}
	f := t.file
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, named := f.Name(); !named {
		f.extra().taken = true
		f.giveWay()
	}
	return nil
}

// put is a whole save of a text at a name.
func (fs *FS) put(t *taken, to Name, who *caller.Program) error {
	by := func() *caller.Program { return who }
	write := func(h *Handle) (err error) {
		var off int64
		for part := range slices.Chunk(t.text, save.MaxWrite) {
			if _, err := h.Write(Write{Data: part, Offset: off, Writer: by}); err != nil {
				return err
			}
			off += int64(len(part))
		}
		if err = h.Flush(by, func() bool { return true }); err == nil {
			h.Close()
		}
		return err
	}
	found := false
	err := fs.With(to, func(f *File) error {
		if found = true; !f.IsRegular() {
			return unix.EXDEV // programs then copy and remove
		}
		h, err := f.Open(who, unix.O_RDWR, nil)
		if err != nil {
			return err
		}
		if t.born != 0 && fs.takeConflict(f, t.born) {
			err = f.Refuse(source.ErrConflict, who)
		} else if err = h.Truncate(0); err == nil {
			err = write(h)
		}
		if err != nil {
			h.Close()
		}
		return err
	})
	if found || !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if to, err = fs.NewName(to.Dir, to.View, who); err != nil {
		return err
	}
	return fs.Create(to, &Creation{Who: who, UID: t.info.UID, GID: t.info.GID, Mode: t.info.Permissions()}, unix.O_RDWR, write)
}

// LinkText saves a file's text at a name from [FS.NewName], if that is a document's
// text, and reports whether it is. The caller has no file locked.
func (fs *FS) LinkText(f *File, n Name, who *caller.Program) (isText bool, err error) {
	if _, isText = n.documentAt(who); !isText || !f.IsRegular() {
		return false, nil
	}
	t, err := func() (taken, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		return takeText(f, n, who)
	}()
	if err == nil {
		err = fs.put(&t, n, who)
	}
	return true, err
}
