//go:build linux

package view

import (
	"errors"
	"slices"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// watch starts to follow a folder. It comes before the stat whose result is cached.
func (fs *FS) watch(f *File) {
	root, readOnly := f.tree.Writable()
	if !f.IsDir() || readOnly != nil {
		return
	}
	if dir, err := at(f, root.Refer); err == nil {
		fs.watcher.Add(f, dir)
		_ = dir.Close()
	}
}

// watchAnew follows the folder that has taken f's place, and looks for the changes that came before.
func (fs *FS) watchAnew(f *File) {
	watched := fs.watcher.Watches(f)
	fs.watcher.Remove(f)
	if fs.watch(f); watched || fs.watcher.Watches(f) {
		fs.observer.NameAdded(Name{})
		go fs.review(fs.descendants(f), nil)
	}
}

// IsWatched reports whether every change to the file, or to a folder's names, is reported. For a folder it needs no lock.
func (f *File) IsWatched() bool {
	if f.IsDir() && f.tree == f.tree.fs.main {
		_, readOnly := f.tree.Writable()
		return readOnly != nil || f.tree.fs.watcher.Watches(f)
	}
	if f.IsDir() {
		return f.inWatchedFolder()
	}
	// A change through another hard link is reported in that link's folder.
	return f.info.Links == 1 && (f.record != nil || !f.IsRegular()) && f.inWatchedFolder()
}

// inWatchedFolder goes by f's first name.
func (f *File) inWatchedFolder() bool {
	n, ok := f.Name()
	return ok && n.Dir.IsWatched()
}

// changedBehind also gets the FS's own changes, in which a refresh finds nothing new.
func (fs *FS) changedBehind(changes []source.Change[*File]) {
	fs.reports.Add(1)
	seen, written, linked := map[*File]bool{}, map[*File]bool{}, map[records.ID]bool{}
	var files []*File
	add := func(list ...*File) {
		for _, f := range list {
			if f != nil && !seen[f] {
				seen[f], files = true, append(files, f)
			}
		}
	}
	for _, c := range changes {
		if c.Dir == nil {
			add(fs.descendants(fs.Root())...)
			fs.observer.NameAdded(Name{})
			fs.main.Forms.Reconsider()
			continue
		}
		n := Name{c.Dir, c.Name, c.Name}
		child := n.Known()
		written[child] = written[child] || c.Written
		if add(c.Dir, child); child == nil {
			noteStranger(n, c, linked)
		}
		if c.Added {
			fs.observer.NameAdded(n)
		}
		if sibling, k := n.sibling(); k != source.NoSibling {
			known := sibling.Known()
			written[known] = written[known] || c.Written
			add(known)
			fs.observer.NameAdded(sibling)
		}
		if records.IsRuleFile(c.Name) {
			fs.main.Forms.Reconsider()
		}
	}
	add(fs.filesAmong(linked)...)
	fs.review(files, written)
	fs.reviewForms()
}

// noteStranger takes in a change to a name that is not in the tree. What this
// FS wrote is there, unless it is gone again. A new hard link is added to linked.
func noteStranger(n Name, c source.Change[*File], linked map[records.ID]bool) {
	if !c.Filled && !c.Added || source.IsTemp(c.Name) {
		return
	}
	info, err := n.stat()
	if err == nil && c.Filled {
		n.Dir.tree.Forms.Discard(info.ID)
		n.Dir.tree.Forms.Changed(n.Dir.pathOrLast())
	}
	if err == nil && c.Added && info.IsRegular() && info.Links > 1 {
		linked[info.ID] = true
	}
}

// filesAmong finds the files that have gained a hard link, which is not reported for their first names.
// A link in a folder that is not watched is not reported at all. A change through it, or through one that is
// used before its report is here, shows at the next open, or with no opens when the kernel's attributes expire.
func (fs *FS) filesAmong(ids map[records.ID]bool) []*File {
	if len(ids) == 0 {
		return nil
	}
	return slices.DeleteFunc(fs.descendants(fs.Root()), func(f *File) bool {
		if !f.mu.TryRLock() {
			return false // it may be one
		}
		defer f.mu.RUnlock()
		return !ids[f.info.ID]
	})
}

// review refreshes files. It does not let one that is busy hold up the others.
func (fs *FS) review(files []*File, written map[*File]bool) {
	for _, f := range files {
		if f.mu.TryLock() {
			fs.reviewLocked(f, written[f])
		} else {
			go func() {
				f.mu.Lock()
				fs.reviewLocked(f, written[f])
			}()
		}
	}
}

func (fs *FS) reviewLocked(f *File, written bool) {
	changes := f.changes
	err := f.Refresh()
	// A write sets the time before it stores the bytes, and a mapping sets it only once. So what was read since may be old.
	if written && err == nil && f.changes == changes && fs.wasWrittenBehind(f) {
		f.tree.Forms.Discard(f.info.ID)
		f.notify(Changed)
	}
	if err == nil && f.IsDir() && !f.IsWatched() {
		fs.watchAnew(f) // it was removed and made again, with the same inode number
	}
	f.mu.Unlock()
	if f.IsDir() && errors.Is(err, ErrStale) {
		fs.review(fs.descendants(f)[1:], nil)
	}
}

func (fs *FS) wasWrittenBehind(f *File) bool {
	own, _ := fs.own.Peek(f.info.ID)
	return f.IsRegular() && !f.lost && f.writers+f.storedWriters == 0 && own != f.info.Mtime
}

// Each calls use with every known file, locked.
func (fs *FS) Each(use func(*File)) {
	for _, f := range fs.descendants(fs.Root()) {
		func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			use(f)
		}()
	}
}

// reviewForms shows the effect of new pins and rules.
func (fs *FS) reviewForms() {
	if now := fs.main.Forms.Generation(); fs.reviewed.Swap(now) == now {
		return
	}
	fs.Each(func(f *File) {
		switch {
		case f.IsDir():
			f.notify(Changed)
		case f.record != nil:
			_ = f.Update() // the observer has been told of a file that is gone
		}
		if n, ok := f.Name(); ok && n.View != n.Stored && fs.Resolve(n.Dir, n.Stored).View != n.View {
			f.lose(n)
		}
	})
}

// TakeReports returns when the changes that have been reported so far are taken in.
func (fs *FS) TakeReports() { fs.watcher.CatchUp() }

// CatchUp returns when the observer has been told of all that has changed so
// far in the source, the pins and the rules. It refreshes the files that cached accepts.
func (fs *FS) CatchUp(cached func(*File) bool) error {
	err := fs.main.Forms.Refresh()
	fs.TakeReports()
	fs.Each(func(f *File) {
		if f.data != nil || cached(f) {
			_ = f.Refresh() // as above
		}
	})
	fs.reviewForms()
	return err
}
