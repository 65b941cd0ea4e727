//go:build linux

package view

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Resolve finds both spellings of a name in a folder. Either may be asked for,
// since git passes stored names on to other programs.
func (fs *FS) Resolve(dir *File, name string) Name {
	if source.ASCII(name) {
		return Name{dir, name, name}
	}
	// A folder that is gone has no names.
	names, _ := via(dir.self(), func(path string) (*source.Names, error) { return dir.tree.Names(path), nil })
	if stored := names.Stored(name); stored != name {
		return Name{dir, stored, name}
	}
	n := Name{dir, name, names.View(name)}
	if owner, k := n.owner(); k != source.NoSibling && n.View == name {
		if _, err := via(n, dir.tree.Stat); err != nil {
			return fs.Resolve(dir, owner.Stored).withSuffix(k)
		}
	}
	return n
}

// With calls use with the file at a name, locked and refreshed.
func (fs *FS) With(n Name, use func(*File) error) error {
	if source.IsTemp(n.Stored) {
		return unix.ENOENT
	}
	for {
		if done, err := fs.tryWith(n, use); done {
			return err
		}
	}
}

func (fs *FS) tryWith(n Name, use func(*File) error) (done bool, err error) {
	var found found
	f, reports := n.Known(), fs.reports.Load()
	isNew := f == nil
	if isNew {
		if found, err = n.find(); errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
			err = ErrStale // a folder on the way is one no longer
		}
		if err != nil {
			return true, err
		}
		f = fs.insert(n, found, false)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if isNew && fs.replaced.Remove(n) {
		f.notify(Surprised)
	}
	// With no report since the stat, that of any change is still to come, and will find f.
	if isNew && found.IsRegular() && f.info == found.Info && fs.reports.Load() == reports && n.Known() == f {
		return true, use(f)
	}
	if isNew {
		f.watch()
	}
	if err = f.Refresh(); err == nil && f.confirm(n) {
		return true, use(f)
	}
	return err != nil && !errors.Is(err, ErrStale), err
}

// confirm reports whether f is still at n. Refresh checks only a file's first name.
func (f *File) confirm(n Name) bool {
	if n.Known() != f {
		return false
	}
	first, _ := f.Name()
	return first.Dir == n.Dir && first.Stored == n.Stored || f.isStillAt(n)
}

func (f *File) isStillAt(n Name) bool {
	info, err := n.stat()
	if err != nil || info.ID != f.info.ID {
		f.lose(n)
		return false
	}
	return true
}

// confirmAll checks a file's further names, since an open does not say which one it came by.
func (f *File) confirmAll() bool {
	const most = 64 // beyond that, the short timeout of such names must do
	f.tree.fs.mu.RLock()
	var names []Name
	if len(f.names) > 1 {
		names = slices.Clone(f.names[:min(len(f.names), most)])
	}
	f.tree.fs.mu.RUnlock()
	return len(slices.DeleteFunc(names, f.isStillAt)) == 0
}

// insert enters the file that is at n into the tree, as a further name if it is
// known. Only a file that was just made takes the place of a known one.
func (fs *FS) insert(n Name, found found, made bool) *File {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f := n.Dir.folder.children[n.Stored]; f != nil && !made {
		return f
	}
	f := fs.linked[found.ID]
	switch {
	case found.sibling == source.ArchiveFolder:
		f = fs.packed.newFile(found.Info, found.sibling)
	case f == nil || made || f.kind != found.Type() || found.sibling != source.NoSibling:
		f = n.Dir.tree.newFile(found.Info, found.sibling)
	}
	if found.Links > 1 && !found.IsDir() && found.sibling == source.NoSibling {
		fs.linked[found.ID], fs.linkedAs[f] = f, found.ID
	}
	n.add(f)
	return f
}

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
func (f *File) List() (l Listing, err error) {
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
	inodes := &f.tree.fs.inodes
	l = Listing{make([]Entry, len(entries)), inodes.view(f.info.ID), inodes.view(f.info.ID)}
	inodeOf := func(e source.Entry) uint64 { return inodes.view(records.ID{Dev: f.info.Dev, Ino: e.Ino}) }
	for i, e := range entries {
		l.Entries[i] = Entry{e.Name, names.View(e.Name), inodeOf(e), e.Type, false}
	}
	for owner, k := range f.tree.Siblings.Among(dir, entries) {
		n := Name{f, owner.Name, names.View(owner.Name)}.withSuffix(k)
		if f.tree.fs.siblings.absence(n) == nil && f.tree.fs.Resolve(f, n.View) == n {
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
func (f *File) openDir() (*source.Handle, error) {
	root, readOnly := f.tree.Writable()
	if readOnly != nil {
		return nil, nil
	}
	return at(f, root.OpenDir)
}

// CanList returns the error that listing a folder would meet.
func (f *File) CanList() error {
	dir, err := f.openDir()
	if dir != nil {
		return dir.Close()
	}
	return err
}

// SyncDir makes a folder's names, and their files' forms, durable.
func (f *File) SyncDir() error {
	dir, err := f.openDir()
	if dir == nil {
		return err
	}
	defer dir.Close()
	return errors.Join(dir.Sync(), f.tree.State.Sync())
}
