//go:build linux

package view

import (
	"path"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Unlink removes a name that is not a folder's. byOtherName says that it was reached by its stored spelling.
func (fs *FS) Unlink(n Name, who *caller.Program, byOtherName bool) error {
	return fs.remove(n, who, byOtherName, (*source.Place).Unlink)
}

// Rmdir removes an empty folder.
func (fs *FS) Rmdir(n Name, who *caller.Program, byOtherName bool) error {
	return fs.remove(n, who, byOtherName, (*source.Place).Rmdir)
}

func (fs *FS) remove(n Name, who *caller.Program, byOtherName bool, remove func(*source.Place) error) error {
	left := false
	err := fs.With(n, func(f *File) error {
		if left = f.sibling != source.NoSibling; left {
			return fs.removeSibling(f, n, who)
		}
		place, err := n.locate()
		if err != nil {
			return err
		}
		defer place.Close()
		n.keepInReach(f)
		if fs.ending.Load() && !who.Stored() && !f.isWritten() && f.leaving(place.Path) != nil && !f.record.Binary() {
			return unix.ENOTCONN // it may be the start of a save that could not be finished
		}
		removal := fs.keepRemoved(f, place.Path, who)
		f.tree.KeepName(path.Dir(place.Path), n.Stored, n.View)
		if err := f.unlink(n, place, remove); err != nil {
			removal.Cancel()
			return err
		}
		if f.IsRegular() {
			fs.removed.Add(place.Path, f)
			fs.nameLeft(n, Name{}, f.info, who)
		} else if byOtherName {
			f.lost = true // for those who come by its view name
		}
		return nil
	})
	if left {
		fs.relist(n.Dir)
	}
	if isGone(err) && fs.siblings.endFormer(n, nil) != nil {
		return nil
	}
	return err
}

// leaving describes a file that is about to lose the name at path. It is nil for one that has no form to pass on.
func (f *File) leaving(path string) *save.Leaving {
	if !f.IsRegular() || records.InRepository(path) || f.measureStored() != nil {
		return nil
	}
	return &save.Leaving{Path: path, Record: f.record, Info: f.info, Open: func() (*source.Handle, error) {
		if held := source.Descriptor(f.data); held != nil {
			return held.Share(), nil
		}
		opened, err := f.openInSource(unix.O_RDONLY)
		return source.Descriptor(opened), err
	}}
}

// keepRemoved leaves the trace of a file that is about to be unlinked or replaced. The result may be nil.
func (fs *FS) keepRemoved(f *File, path string, who *caller.Program) *save.Removal {
	if who.Has(caller.AppliesPatch) {
		return fs.patches.note(who, f, path)
	}
	// Builds and version control remove plain files by the thousand, and store what they put in their place as it is.
	if l := f.leaving(path); l != nil && (!who.Stored() || l.Record.Converted()) {
		return f.tree.saver.Remove(l)
	}
	return nil
}

func (f *File) unlink(n Name, place *source.Place, remove func(*source.Place) error) error {
	if err := f.tree.Changing(place, "", func() error { return remove(place) }); err != nil {
		return err
	}
	f.tree.fs.rearrange(n.remove)
	if f.IsRegular() && f.info.Links == 1 && !records.InRepository(place.Path) {
		_ = f.tree.Forms.Removed(place.Path) // left over, it matches only the same content
	}
	f.unnamed()
	return nil
}

// keepInReach keeps a file that is about to lose its name within reach of a program
// that has looked it up and not yet opened it. A network file system would keep
// an open file under another name, so there the program looks again.
func (n Name) keepInReach(f *File) {
	n.keepFormOfLink(f)
	switch {
	case f.kind == unix.S_IFLNK:
		f.extra().lastTarget, _ = f.Target(true)
	case f.IsRegular() && f.tree.fs.watcher.Watches(n.Dir):
		_ = f.KeepOpen() // what cannot be opened now could not be opened then
	}
}

// keepFormOfLink leaves the saved form to the other names of a file that loses one.
func (n Name) keepFormOfLink(f *File) {
	if f.IsRegular() && f.info.Links > 1 {
		path, _ := n.Paths()
		_ = f.tree.Forms.Unlinked(path, f.info.ID) // failing that, it is detected afresh
	}
}

// unnamed takes in that a file has lost one of its names through the view.
func (f *File) unnamed() {
	_, named := f.Name()
	if !named {
		f.tree.Forms.Discard(f.info.ID)
	}
	if named || f.data != nil {
		f.takeInOwn()
	} else if f.info.Links == 1 {
		f.tree.fs.inodes.drop(f.info.ID)
	}
	f.notify(Touched)
}
