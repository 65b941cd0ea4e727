//go:build linux

package view

import (
	"errors"
	"path"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Refresh compares the file with the source, and tells the observer of any change.
// It returns [ErrStale] if the file is gone and nothing holds it open.
func (f *File) Refresh() error {
	for {
		n, ok := f.Name()
		if !ok {
			break
		}
		now, err := n.find()
		if err != nil && (!isGone(err) || f == f.tree.root) {
			return err
		}
		if err == nil && now.sibling == f.sibling && (now.ID == f.info.ID && now.Type() == f.kind || f.canAdopt(&now.Info)) {
			f.takeIn(now.Info, false)
			return nil
		}
		f.lose(n)
	}
	if !f.IsRegular() && !f.lost {
		f.info.Links = 0 // removed through the view, but someone may still hold it
		return nil
	}
	if f.data == nil {
		return ErrStale
	}
	info, err := f.data.Stat()
	if err != nil {
		return err
	}
	if info.Ino != f.info.Ino {
		return ErrStale // a source that goes by paths, as sshfs does, describes the file that took its name
	}
	f.takeIn(info, false)
	return nil
}

// canAdopt reports whether f can stand for what has taken its place. A folder
// does, to stay the working folder of those in it. A regular file does not unless
// it must, so that its size and its cached pages always belong together.
// Nothing in an archive's folder does, as no change in there is reported.
func (f *File) canAdopt(info *source.Info) bool {
	return f.tree == f.tree.fs.main && info.Type() == f.kind && (f.IsDir() || f.data == nil && f.info.Links <= 1 && f.observer.Irreplaceable())
}

// lose drops a name that is gone from the source.
func (f *File) lose(n Name) {
	fs := f.tree.fs
	n.keepFormOfLink(f)
	fs.rearrange(func() {
		if n.Dir.folder.children[n.Stored] == f {
			n.remove()
		}
		f.lost = len(f.names) == 0
	})
	if f.misnamed = !f.lost; f.lost {
		f.tree.Forms.Discard(f.info.ID)
	}
	if f.lost && f.data == nil && f.sibling == source.NoSibling {
		fs.inodes.drop(f.info.ID)
	}
	fs.replaced.Add(n, struct{}{})
	f.notify(Surprised)
	f.notify(Touched)
	fs.observer.NameGone(n)
}

// takeIn makes info the file's state. own says that this FS has caused it.
func (f *File) takeIn(info source.Info, own bool) {
	old := f.info
	if f.info = info; info.Same(&old) {
		return
	}
	if f.IsDir() && info.ID != old.ID {
		f.tree.fs.watchAnew(f)
	}
	passing, sameData := f.isPassing(), info.SameData(old.Version)
	if own || passing || f.storedWriters > 0 {
		f.tree.fs.own.Add(info.ID, info.Mtime)
		f.reviewPartner()
	} else if f.IsRegular() && !sameData {
		f.behind, f.behindAt = f.behind+1, info.Ctime
		f.tree.Forms.Changed(path.Dir(f.pathOrLast()))
	}
	if passing || own && sameData && !f.IsDir() {
		f.notify(Touched) // what has been read or written is right
		return
	}
	if !own {
		f.notify(Surprised)
		if held := source.Descriptor(f.data); held != nil {
			held.Revalidate()
		}
		if !sameData && f.rare != nil {
			f.rare.made = nil // it no longer holds what was written through the view
		}
	}
	f.notify(Changed)
}

// takeInOwn takes in a change that this FS has just made.
func (f *File) takeInOwn() {
	var info source.Info
	var err error
	if f.data != nil {
		info, err = f.data.Stat()
	} else {
		info, err = at(f, f.tree.Stat)
	}
	if err != nil || info.Ino != f.info.Ino {
		f.notify(Touched)
		return
	}
	f.takeIn(info, true)
}

// takeConflict reports whether f got new content behind the mount after a time by the
// source's clock. It does so once: having been told, the user may insist.
func (fs *FS) takeConflict(f *File, time int64) bool {
	own, _ := fs.own.Get(f.info.ID)
	changed := f.behindAt > time || own != f.info.Mtime && f.info.Ctime > time && max(f.info.Mtime, f.info.Birth) > time
	if changed {
		f.behindAt = 0
		fs.own.Add(f.info.ID, f.info.Mtime)
	}
	return changed
}

// Measure brings the record of a regular file up to its refreshed state, unless the view shows a draft.
func (f *File) Measure() error {
	if f.isAhead() {
		return nil
	}
	return f.measureStored()
}

func (f *File) measureStored() (err error) {
	if !f.IsRegular() {
		return nil
	}
	old := f.record
	path, named := f.Path()
	switch {
	case f.isDocumentText():
		err = f.render()
	// Bytes that are being passed on must read as they were written.
	case f.isPassing(), records.InRepository(path):
		if old == nil || old.Version != f.info.Version || !old.Binary() {
			f.record = records.Opaque(f.info.Version)
		}
	case !named && f.data != nil:
		if old == nil || old.Version != f.info.Version {
			f.record, err = f.measureUnnamed(path)
		}
	default:
		if named && !f.inWatchedFolder() {
			f.tree.Forms.CheckRules(path)
		}
		if f.record = f.tree.Forms.Cached(path, f.info.Version); f.record == nil {
			err = f.measureBytes(path)
		}
	}
	if err != nil {
		return err
	}
	r := f.record
	if f.form = (codec.Form{}); r.Converted() {
		f.form = r.Form
		if r != old && named && r.Path() != "" && f.tree == f.tree.fs.main {
			f.tree.saver.Saw(path)
		}
	}
	if old != nil && (r.Converted() || old.Converted()) && (r.Form != old.Form || r.Size != old.Size) {
		f.notify(Changed)
	}
	return nil
}

// measureUnnamed keeps the form that f had, as nothing is remembered for a file
// with no path. But a plain file may have gained one behind the mount.
func (f *File) measureUnnamed(lastPath string) (*records.Record, error) {
	own, _ := f.tree.fs.own.Get(f.info.ID)
	if r := f.record; f.form.Encoding == nil && own != f.info.Mtime && (r == nil || f.behind > 0 && !r.Version.SameData(f.info.Version)) {
		return f.tree.Forms.Lookup(lastPath, f.info.Version, f.data)
	}
	return records.InForm(f.info.Version, f.data, f.form)
}

func (f *File) measureBytes(path string) (err error) {
	data := f.data
	if data == nil {
		if data, err = at(f, f.tree.Open); err != nil {
			return err
		}
		defer data.Close()
	}
	info, r, err := f.tree.Measure(path, data)
	if err != nil {
		return err
	}
	if info.ID != f.info.ID && !f.canAdopt(&info) {
		return ErrStale
	}
	f.takeIn(info, false)
	f.record = r
	return nil
}

// ReplacedTries bounds the attempts on a name whose file is replaced each time before it can be measured.
const ReplacedTries = 100

// Update refreshes and measures the file. One that cannot be read has no record,
// and shows its stored size; the error comes when it is opened.
func (f *File) Update() error {
	for range ReplacedTries {
		if err := f.Refresh(); err != nil || !errors.Is(f.Measure(), ErrStale) {
			return err
		}
	}
	return nil
}
