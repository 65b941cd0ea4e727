//go:build linux

package view

import (
	"errors"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// withPair calls use with the files at two names, locked. The second may be nil, or the same as the first.
func (fs *FS) withPair(from, to Name, use func(f, old *File) error) error {
	for {
		var f, old *File
		if err := fs.With(to, func(found *File) error {
			if found.sibling == source.NoSibling { // which gives way to a real entry
				old = found
			}
			return nil
		}); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		alone := false
		err := fs.With(from, func(found *File) error {
			if f, alone = found, old == nil || old == found; alone {
				return use(f, old)
			}
			return nil
		})
		if err != nil || alone {
			return err
		}
		if done, err := withBoth(f, old, from, to, use); done {
			return err
		}
	}
}

func withBoth(f, old *File, from, to Name, use func(f, old *File) error) (done bool, err error) {
	first, second := f, old
	if second.number < first.number {
		first, second = second, first
	}
	first.mu.Lock()
	defer first.mu.Unlock()
	second.mu.Lock()
	defer second.mu.Unlock()
	if from.Known() != f || to.Known() != old {
		return false, nil
	}
	return true, use(f, old)
}

// Rename moves the entry at from to a name in a folder, with the flags of renameat2(2), and returns that name.
func (fs *FS) Rename(from Name, dir *File, name string, flags uint32, who *caller.Program) (to Name, err error) {
	if to = fs.Resolve(dir, name); fs.main.Siblings.Any() {
		if done, err := fs.renameSibling(from, to, flags, who); done {
			return to, err
		}
	}
	err = fs.withPair(from, to, func(f, old *File) (err error) {
		switch {
		case old == f:
			return nil // two names of one file
		case old != nil && flags&unix.RENAME_NOREPLACE != 0:
			return unix.EEXIST
		case old == nil:
			to, err = fs.NewName(dir, name, who)
		}
		if err == nil {
			err = fs.guardIndex(f, to, who)
		}
		if err != nil {
			return err
		}
		return fs.rename(&move{file: f, old: old, from: from, to: to, who: who, exchange: flags&unix.RENAME_EXCHANGE != 0}, flags)
	})
	return to, err
}

func (fs *FS) rename(m *move, flags uint32) error {
	f, old, t := m.file, m.old, m.file.tree
	here, err := m.from.locate()
	if err != nil {
		return err
	}
	defer here.Close()
	there, err := m.to.locate()
	if err != nil {
		return err
	}
	defer there.Close()
	if old != nil && !m.exchange {
		m.to.keepInReach(old)
	}
	if err := m.prepare(here.Path, there.Path); err != nil {
		return err
	}
	shown := m.detected()
	t.KeepName(path.Dir(here.Path), m.from.Stored, m.from.View)
	err = t.Changing(here, "", func() error {
		return t.Changing(there, m.to.View, func() error { return fs.moveNames(m, func() error { return here.Rename(there, flags) }) })
	})
	if err != nil {
		m.removal.Cancel()
		return err
	}
	m.finish()
	if f.IsRegular() && !m.exchange {
		fs.nameLeft(m.from, m.to, f.info, m.who)
	}
	t.moved(f, here.Path, there.Path)
	m.keepReading(shown)
	if old != nil && m.exchange {
		t.moved(old, there.Path, here.Path)
	} else if old != nil {
		old.unnamed()
	}
	return nil
}

// moveNames renames in the source and then in the tree. Paths through a folder that is being moved wait for both.
func (fs *FS) moveNames(m *move, rename func() error) (err error) {
	mark := func(moving bool) {
		for _, f := range []*File{m.file, m.old} {
			if f != nil && f.IsDir() {
				if f.folder.moving = moving; !moving {
					fs.moves++
					f.folder.movedAt = fs.moves
				}
			}
		}
	}
	fs.rearrange(func() { mark(true) })
	defer fs.moved.Broadcast()
	defer fs.rearrange(func() {
		if mark(false); err != nil {
			return
		}
		m.from.remove()
		if m.to.add(m.file); m.exchange && m.old != nil {
			m.from.add(m.old)
		}
	})
	return rename()
}

// moved lets the records follow a file to its new path.
func (t *tree) moved(f *File, from, to string) {
	if !records.InRepository(to) {
		if err := t.Forms.Moved(from, to, f.info.ID, f.IsDir()); err != nil {
			t.Notice(records.StoreFailed, to, "pins and the saved form could not follow a rename: "+err.Error())
		}
	}
	f.takeInOwn()
	f.notify(Touched) // its form may depend on its path
}

// detected returns the record of a file whose encoding may owe to its place, or nil.
func (m *move) detected() *records.Record {
	f := m.file
	if !f.IsRegular() || f.writers+f.storedWriters > 0 || f.info.Size > records.SmallFile || f.Measure() != nil {
		return nil
	}
	if r := f.record; !r.Saved && !r.Binary() && !r.ASCII() && !r.Undecided() {
		return r
	}
	return nil
}

// keepReading remembers the form that a moved file had, if its new neighbours would give it another.
func (m *move) keepReading(was *records.Record) {
	if was == nil {
		return
	}
	t, path := m.file.tree, m.toPath
	data, err := t.Open(path)
	if err != nil {
		return
	}
	defer data.Close()
	info, r, err := t.Measure(path, data)
	if err != nil || !info.SameData(was.Version) || r.Basis == detect.ByPin || r.Basis == detect.ByRule || !r.Binary() && r.Form.Encoding == was.Form.Encoding {
		return
	}
	t.RememberStored(path, info, data, was.Form)
}

// Link gives a file, which is locked, a further name from [FS.NewName].
func (fs *FS) Link(f *File, n Name, who *caller.Program) error {
	if f.sibling != source.NoSibling {
		return unix.EPERM
	}
	place, err := n.locate()
	if err != nil {
		return err
	}
	defer place.Close()
	m := &move{file: f, to: n, who: who, links: true}
	if err := m.prepare(f.pathOrLast(), place.Path); err != nil {
		return err
	}
	err = f.Inspect(func(open *source.Handle) error {
		return n.Dir.tree.Changing(place, n.View, func() error { return place.Link(open) })
	})
	if err != nil {
		return err
	}
	fs.rearrange(func() {
		if len(f.names) > 0 {
			fs.linked[f.info.ID], fs.linkedAs[f] = f, f.info.ID
		}
		n.add(f)
	})
	f.lost = false
	m.finish()
	f.takeInOwn()
	return f.Update()
}
