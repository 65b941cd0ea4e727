//go:build linux

package view

import (
	"errors"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Entry is one name in a listing.
type Entry struct {
	Stored, View string
	Inode        uint64
	// Type has the S_IFMT bits of the mode.
	Type uint32
	// Sibling marks an entry that the source does not have.
	Sibling bool
}

// Listing is what a folder holds.
type Listing struct {
	Entries []Entry
	// Inode is the folder's own number, and Parent that of the one above.
	Inode, Parent uint64
}

// List reads a folder.
func (fs *FS) List(f *File) (l Listing, err error) {
	var names *source.Names
	var dir string
	entries, err := at(f, func(path string) ([]source.Entry, error) {
		entries, err := f.tree.List(path)
		dir, names = path, f.tree.NamesOf(path, entries)
		return entries, err
	})
	if err != nil {
		return l, err
	}
	inodes := &fs.inodes
	l = Listing{make([]Entry, len(entries)), inodes.view(f.info.ID), inodes.view(f.info.ID)}
	inodeOf := func(e source.Entry) uint64 { return inodes.view(records.ID{Dev: f.info.Dev, Ino: e.Ino}) }
	for i, e := range entries {
		l.Entries[i] = Entry{e.Name, names.View(e.Name), inodeOf(e), e.Type, false}
	}
	for owner, k := range f.tree.Siblings.Among(dir, entries) {
		n := Name{f, owner.Name, names.View(owner.Name)}.withSuffix(k)
		if fs.siblings.absence(n) == nil && fs.Resolve(f, n.View) == n {
			l.Entries = append(l.Entries, Entry{n.Stored, n.View, siblingInode(inodeOf(owner)), k.Type(), true})
		}
	}
	if n, ok := f.Name(); ok && n.Dir != f {
		if info, err := n.Dir.self().stat(); err == nil {
			l.Parent = inodes.view(info.ID)
		}
	}
	return l, nil
}

// openDir opens a folder in the source, which checks the permission. An archive's needs no opening, and gives nil.
func openDir(f *File) (*source.Handle, error) {
	root, readOnly := f.tree.Writable()
	if readOnly != nil {
		return nil, nil
	}
	return at(f, root.OpenDir)
}

// CanList returns the error that listing a folder would meet.
func (*FS) CanList(f *File) error {
	// An archive that cannot be opened must fail here: rg repeats a failed read of a folder for ever.
	if f.sibling == source.ArchiveFolder {
		_, err := at(f, f.tree.List)
		return err
	}
	dir, err := openDir(f)
	if dir != nil {
		return dir.Close()
	}
	return err
}

// SyncDir makes a folder's names, and their files' forms, durable.
func (*FS) SyncDir(f *File) error {
	dir, err := openDir(f)
	if dir == nil {
		return err
	}
	defer dir.Close()
	return errors.Join(dir.Sync(), f.tree.State.Sync())
}
