//go:build linux

package view

import (
	"errors"
	"path"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// Attributes are what stat shows.
type Attributes struct {
	source.Info
	Inode uint64
}

// StoredAttributes describes a state of the file as the source does.
func (f *File) StoredAttributes(info *source.Info) Attributes {
	return Attributes{*info, f.tree.fs.inodes.stored(info.ID)}
}

// Attributes describes the file as the view shows it.
func (f *File) Attributes() Attributes {
	a := Attributes{f.info, f.tree.fs.inodes.view(f.info.ID)}
	if f.isDocumentText() {
		a.Inode, a.Links = siblingInode(a.Inode), 1
	}
	switch f.kind {
	case unix.S_IFLNK:
		if target, err := f.Target(false); err == nil {
			a.Size, f.retargeted = int64(len(target)), int64(len(target)) != f.info.Size
		}
	case unix.S_IFREG:
		if a.Size, _ = f.Size(); f.HasTwoSides() {
			a.Blocks = uint64(a.Size+511) / 512 // or cp and tar would look for holes
		}
		if f.isAhead() {
			a.Mtime = f.rare.draft.Mtime()
		}
	}
	return a
}

// LooksDifferent reports whether the view's attributes may differ from the stored ones.
func (f *File) LooksDifferent() bool {
	inodes := &f.tree.fs.inodes
	return f.retargeted || f.sibling != source.NoSibling || f.IsRegular() && (f.HasTwoSides() || inodes.view(f.info.ID) != inodes.stored(f.info.ID))
}

// Target returns a symbolic link's target, as stored or as the view shows it.
func (f *File) Target(stored bool) (string, error) {
	target, err := at(f, f.tree.Readlink)
	if last := f.seldom().lastTarget; err != nil && last != "" {
		target, err = last, nil
	}
	if err != nil || stored {
		return target, err
	}
	return f.tree.ViewTarget(path.Dir(f.pathOrLast()), target), nil
}

// Access checks the server's permissions as access(2) does.
func (f *File) Access(mask uint32) error {
	err := f.Inspect(func(open *source.Handle) error { return open.Access(mask) })
	if errors.Is(err, unix.EROFS) && mask&unix.W_OK == 0 {
		if err = nil; mask&unix.X_OK != 0 && f.info.Mode&0o111 == 0 {
			err = unix.EACCES
		}
	}
	return err
}

// Inspect runs a look at the file's metadata. An archive's entry has none, and gives EROFS. The lock may be held for reading.
func (f *File) Inspect(look func(*source.Handle) error) error {
	open, err := f.refer()
	if err != nil {
		return err
	}
	defer open.Close()
	return look(open)
}

// Retouch changes the file's metadata in a way that no save mistakes for a change behind the mount.
func (f *File) Retouch(change func(*source.Handle) error) error {
	if f.HasDraft() {
		defer f.takeInOwn()
		return f.rare.draft.Retouch(change)
	}
	return f.Inspect(func(open *source.Handle) error {
		err := change(open)
		if info, failed := open.Stat(); failed == nil && info.Ino == f.info.Ino {
			f.takeIn(info, true)
		}
		return err
	})
}

// Metadata is a change to a file's owner, mode and times. A nil field stays as it is.
type Metadata struct {
	UID, GID, Mode *uint32
	Atime, Mtime   source.Time
}

// SetMetadata makes the change.
func (f *File) SetMetadata(m Metadata) error {
	setsTimes := m.Atime != source.Unchanged || m.Mtime != source.Unchanged
	if setsTimes && f.isAhead() {
		if setsTimes = false; m.Mtime != source.Now { // storing sets that
			f.rare.draft.SetTimes(m.Atime, m.Mtime)
		}
	}
	if !setsTimes && m.UID == nil && m.GID == nil && m.Mode == nil {
		return nil
	}
	id := func(given *uint32) int {
		if given == nil {
			return -1
		}
		return int(int32(*given))
	}
	return f.Retouch(func(open *source.Handle) (err error) {
		if m.UID != nil || m.GID != nil {
			err = open.Chown(id(m.UID), id(m.GID))
		}
		if m.Mode != nil && err == nil {
			err = open.Chmod(*m.Mode)
		}
		if setsTimes && err == nil {
			err = open.SetTimes(m.Atime, m.Mtime)
		}
		return err
	})
}

// AfterChange takes in what a change of size or metadata has done to the file.
func (f *File) AfterChange(resized bool) {
	if f.isAhead() {
		return
	}
	if resized {
		f.takeInOwn()
	}
	if errors.Is(f.Measure(), ErrStale) { // any other error comes when it is opened
		_ = f.Update() // the change stands even if the file is gone
	}
}

// DropPrivileges clears the set-ID bits, for a writer who may not keep them. The source would not, since the server may be root.
func (f *File) DropPrivileges() {
	bits := f.info.Mode & unix.S_ISUID
	if f.info.Mode&unix.S_IXGRP != 0 {
		bits |= f.info.Mode & unix.S_ISGID
	}
	if bits != 0 {
		// If the server may not do this, the source does it on the write.
		_ = f.Retouch(func(open *source.Handle) error { return open.Chmod(f.info.Permissions() &^ bits) })
	}
}

// Encoding returns the name of the encoding that the source holds the file in.
func (f *File) Encoding() (string, error) {
	if err := errors.Join(f.Refresh(), f.measureStored()); err != nil {
		return "", err
	}
	return f.record.EncodingName(), nil
}
