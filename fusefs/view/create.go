//go:build linux

package view

import (
	"errors"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Creation says who makes an entry, and with what mode.
type Creation struct {
	Who         *caller.Program
	UID, GID    uint32
	Mode, Umask uint32
}

func (c *Creation) modeIn(dir *source.Handle) uint32 { return dir.Masked(c.Mode, c.Umask) }

// made is what is known of a file that was created through this view.
type made struct {
	creator *save.Creator
	process caller.PID
	// born is by the source's clock.
	born   int64
	making records.Making
	// refused says that its last save was. refusedElsewhere says that its text
	// was refused for another path, which copying must not get around.
	refused, refusedElsewhere bool
}

// isWritten reports whether the file was created through this view, and continues no other.
func (f *File) isWritten() bool {
	return f.seldom().made != nil && f.rare.made.making == records.Written
}

// NewName returns both spellings of an entry that is about to be made.
func (fs *FS) NewName(dir *File, name string, who *caller.Program) (Name, error) {
	n := fs.Resolve(dir, name)
	if source.IsTemp(name) {
		return n, unix.EINVAL
	}
	if who.Stored() {
		return n, nil
	}
	if err := fs.guardStore(n, who); err != nil || source.ASCII(name) || n.Stored != n.View {
		return n, err
	}
	stored, err := via(dir.self(), func(parent string) (string, error) { return dir.tree.NewName(parent, name) })
	if bad, ok := errors.AsType[*codec.Error](err); ok {
		cause := records.Refuse(unix.EIO, records.BadName, "the names here are stored as "+bad.Encoding.Name()+", and "+bad.Problem(), "choose another name")
		cause.Char = records.CharName(bad.Char)
		return n, (&refusal{at: n, program: who.Name, form: codec.Form{Encoding: bad.Encoding}}).log(cause)
	}
	n.Stored = stored
	return n, err
}

// add makes an entry in the source, and calls use with its file, locked, and its descriptor, which use takes over.
// With a sibling, that file is the entry's sibling.
func (fs *FS) add(n Name, sibling source.Sibling, place *source.Place, c *Creation, create func() (*source.Handle, error), use func(*File, *source.Handle) error) error {
	var open *source.Handle
	err := n.Dir.tree.Changing(place, n.View, func() (err error) {
		open, err = create()
		return err
	})
	if err == nil && open == nil {
		open, err = place.Refer()
	}
	if err != nil {
		return err
	}
	info, err := fs.giveTo(c, open, place.Dir())
	if err != nil {
		return errors.Join(err, open.Close())
	}
	fs.own.Add(info.ID, info.Mtime)
	fs.replaced.Remove(n)
	fs.ownerCame(n)
	f := fs.insert(n.withSuffix(sibling), found{info, sibling}, true)
	f.mu.Lock()
	defer f.mu.Unlock()
	return use(f, open)
}

// giveTo makes a new file its creator's, where root serves other users, and describes it.
func (fs *FS) giveTo(c *Creation, open, dir *source.Handle) (source.Info, error) {
	info, err := open.Stat()
	// A file that has other names, or is not root's, was swapped in for the new one.
	if err != nil || !fs.options.AllowOther || os.Geteuid() != 0 || info.UID != 0 || info.Links > 1 && !info.IsDir() {
		return info, err
	}
	group := int(c.GID)
	if parent, err := dir.Stat(); err == nil && parent.Mode&unix.S_ISGID != 0 {
		group = -1
	}
	if err := open.Chown(int(c.UID), group); err != nil && !errors.Is(err, unix.EPERM) {
		return info, err
	}
	return open.Stat()
}

// make makes something other than an open file, and calls use with it, locked.
func (fs *FS) make(n Name, c *Creation, create func(*source.Place) error, use func(*File) error) error {
	place, err := n.locate()
	if err != nil {
		return err
	}
	defer place.Close()
	return fs.add(n, source.NoSibling, place, c, func() (*source.Handle, error) { return nil, create(place) }, func(f *File, open *source.Handle) error {
		if f.IsDir() {
			fs.watcher.Add(f, open)
		}
		_ = open.Close()
		if err := f.Update(); err != nil {
			return err
		}
		return use(f)
	})
}

// Mkdir makes a folder at a name from [FS.NewName], and calls use with it, locked.
func (fs *FS) Mkdir(n Name, c *Creation, use func(*File) error) error {
	return fs.make(n, c, func(place *source.Place) error { return place.Mkdir(c.modeIn(place.Dir())) }, use)
}

// Mknod is like Mkdir, for a file of any type.
func (fs *FS) Mknod(n Name, c *Creation, device uint32, use func(*File) error) error {
	return fs.make(n, c, func(place *source.Place) error { return place.Mknod(c.modeIn(place.Dir()), device) }, use)
}

// Symlink is like Mkdir, for a symbolic link.
func (fs *FS) Symlink(n Name, c *Creation, target string, use func(*File) error) error {
	return fs.make(n, c, func(place *source.Place) error {
		if !c.Who.Stored() {
			target = n.Dir.tree.StoredTarget(path.Dir(place.Path), target)
		}
		return place.Symlink(target)
	}, use)
}

// Create makes a regular file at a name from [FS.NewName], and calls use with its
// handle, locked. If a file was removed from the path, this is a save of that one.
func (fs *FS) Create(n Name, c *Creation, flags uint32, use func(*Handle) error) error {
	if document, ok := n.documentAt(c.Who); ok {
		return fs.createText(n, document, c, use)
	}
	place, err := n.locate()
	if err != nil {
		return err
	}
	defer place.Close()
	earlier, err := fs.earlierAt(n, place.Path, c)
	if err != nil {
		return (&refusal{at: n, program: c.Who.Name}).log(err)
	}
	create := func() (*source.Handle, error) { return place.Create(c.modeIn(place.Dir()) &^ unix.S_IFMT) }
	err = fs.add(n, source.NoSibling, place, c, create, func(f *File, open *source.Handle) (err error) {
		h := f.openNew(open, c.Who)
		if c.Who.Has(caller.AppliesPatch) {
			h.patch = fs.patches.guard(c.Who, place.Path)
		}
		if earlier != nil {
			err = h.continueFrom(earlier, place, flags&unix.O_APPEND != 0)
		}
		if err == nil {
			err = use(h)
		}
		if err != nil {
			h.Close()
		}
		return err
	})
	if errors.Is(err, unix.EEXIST) && flags&unix.O_EXCL == 0 {
		return ErrStale // it has just appeared behind the mount
	}
	return err
}

// earlierAt returns the file that a new one at the path continues, or nil.
func (fs *FS) earlierAt(n Name, path string, c *Creation) (*save.Earlier, error) {
	if c.Who.Stored() {
		return nil, nil
	}
	// On a full disk the old bytes need the room that the removed file still takes.
	if old, ok := fs.removed.Peek(path); ok && fs.removed.Remove(path) {
		old.mu.Lock()
		old.StopKeeping()
		old.mu.Unlock()
	}
	e, err := n.Dir.tree.saver.AtPath(path)
	if e == nil || e.Record.Binary() {
		return nil, err
	}
	// The old bytes must not pass to a user who could not read them.
	if m := e.Metadata; m != nil && fs.options.AllowOther && c.UID != 0 && c.UID != m.UID && m.Mode&unix.S_IROTH == 0 {
		return nil, nil
	}
	return e, nil
}

// openNew makes the first handle of a new file, and takes over its descriptor.
func (f *File) openNew(open *source.Handle, who *caller.Program) *Handle {
	h, target := &Handle{File: f, Opener: who, writes: true}, save.Target{Path: f.pathOrLast(), File: open, Info: f.info}
	defer h.attach()
	inRepository := records.InRepository(target.Path)
	if who.Stored() && !inRepository {
		h.own, h.id = open, f.info.ID
		return h
	}
	f.use(open, open)
	f.record = records.Opaque(f.info.Version)
	if inRepository {
		h.asWritten = true
		h.join(f.begin(f.tree.saver.BeginStored(target)))
		return h
	}
	d := h.join(f.begin(f.tree.saver.BeginNew(target, save.Job(who.Job))))
	if f.tree.isForDocument(target.Path) {
		d.KeepAsWritten()
	}
	f.rare.made = &made{creator: d.Creator(), process: who.PID, born: f.info.Ctime, making: records.Written}
	return h
}

func (h *Handle) continueFrom(e *save.Earlier, place *source.Place, appends bool) error {
	f, d := h.File, h.File.rare.draft
	before := d.Info()
	err := d.Continue(e, place, appends)
	f.takeInStore(before, true)
	if f.noteMaking(); err != nil {
		return h.refuseSave(h.Opener, err, nil)
	}
	return nil
}

// CreateUnnamed makes a file with no name in a folder, as O_TMPFILE does, and calls use with its handle, locked.
func (fs *FS) CreateUnnamed(in *File, c *Creation, use func(*Handle)) error {
	place, err := Name{in, "#unnamed", "#unnamed"}.locate()
	if err != nil {
		return err
	}
	defer place.Close()
	open, err := place.Dir().CreateUnnamed(c.modeIn(place.Dir()) &^ unix.S_IFMT)
	if err != nil {
		return err
	}
	info, err := fs.giveTo(c, open, place.Dir())
	if err != nil {
		return errors.Join(err, open.Close())
	}
	var f *File
	fs.rearrange(func() {
		f = in.tree.newFile(info, source.NoSibling)
		f.lastPath = place.Path
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	use(f.openNew(open, c.Who))
	return nil
}
