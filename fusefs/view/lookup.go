//go:build linux

package view

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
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
		fs.watch(f)
	}
	if err = f.Refresh(); err == nil && n.leadsTo(f) {
		return true, use(f)
	}
	return err != nil && !errors.Is(err, ErrStale), err
}

// leadsTo reports whether f is still at n. Refresh checks only a file's first name.
func (n Name) leadsTo(f *File) bool {
	if n.Known() != f {
		return false
	}
	first, _ := f.Name()
	return first.Dir == n.Dir && first.Stored == n.Stored || n.stillLeadsTo(f)
}

func (n Name) stillLeadsTo(f *File) bool {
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
	return len(slices.DeleteFunc(names, func(n Name) bool { return n.stillLeadsTo(f) })) == 0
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
