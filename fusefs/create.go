//go:build linux

package fusefs

import (
	"errors"
	"os"
	"path"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// newLink returns the names of an entry that is about to be made.
func (m *mount) newLink(dir *file, name string, who *caller) (link, error) {
	l := m.resolve(dir, name)
	if source.IsTemp(name) {
		return l, unix.EINVAL
	}
	if who.raw {
		return l, nil
	}
	if err := m.guardIndex(l, who); err != nil || source.ASCII(name) || l.stored != l.view {
		return l, err
	}
	stored, err := via(m, dir.self(), func(parent string) (string, error) { return m.src.NewName(parent, name) })
	if bad, ok := errors.AsType[*codec.Error](err); ok {
		cause := records.Refuse(unix.EIO, records.BadName, "the names here are stored as "+bad.Encoding.Name()+", and "+bad.Problem(), "choose another name")
		cause.Char = records.CharName(bad.Char)
		return l, m.refuse(cause, refusal{at: l, program: who.name, form: codec.Form{Encoding: bad.Encoding}})
	}
	l.stored = stored
	return l, err
}

// add makes an entry in the source, and returns its file, locked.
func (m *mount) add(l link, owner fuse.Owner, create func(*source.Place) (*source.Handle, error)) (*file, *source.Handle, error) {
	place, err := via(m, l, m.src.Root.Locate)
	if err != nil {
		return nil, nil, err
	}
	defer place.Close()
	var open *source.Handle
	err = m.src.Changing(place, l.view, func() (err error) {
		open, err = create(place)
		return err
	})
	if err == nil && open == nil {
		open, err = place.Refer()
	}
	if err != nil {
		return nil, nil, err
	}
	info, err := m.giveTo(owner, open, place.Dir())
	if err != nil {
		return nil, nil, errors.Join(err, open.Close())
	}
	m.own.Add(info.ID, info.Mtime)
	m.temps.Remove(info.ID) // that of a file which was removed behind the mount
	f := m.insert(l, info, true)
	f.mu.Lock()
	return f, open, nil
}

// giveTo makes a new file its creator's, where root serves other users, and describes it.
func (m *mount) giveTo(owner fuse.Owner, open, dir *source.Handle) (source.Info, error) {
	info, err := open.Stat()
	// A file that has other names, or is not root's, was swapped in for the new one.
	if err != nil || !m.options.AllowOther || os.Geteuid() != 0 || info.UID != 0 || info.Links > 1 && !info.IsDir() {
		return info, err
	}
	group := int(owner.Gid)
	if parent, err := dir.Stat(); err == nil && parent.Mode&unix.S_ISGID != 0 {
		group = -1
	}
	if err := open.Chown(int(owner.Uid), group); err != nil && !errors.Is(err, unix.EPERM) {
		return info, err
	}
	return open.Stat()
}

// makeEntry answers the requests that make something other than an open file.
func (m *mount) makeEntry(in *fuse.InHeader, name string, out *fuse.EntryOut, create func(*source.Place, *caller) error) fuse.Status {
	parent, who := m.node(in.NodeId), m.identify(in.Pid)
	l, err := m.newLink(parent.file, name, who)
	if err != nil {
		return statusOf(err)
	}
	f, open, err := m.add(l, in.Owner, func(place *source.Place) (*source.Handle, error) { return nil, create(place, who) })
	if err != nil {
		return statusOf(err)
	}
	defer f.mu.Unlock()
	if f.isDir() {
		m.watcher.add(f, open)
	}
	_ = open.Close()
	if err := m.look(f); err != nil {
		return statusOf(err)
	}
	if !m.enter(m.nodeFor(f, in.Pid, who, parent.raw || name != l.view, false), parent, l, name, out) {
		return statusOf(errStale)
	}
	return fuse.OK
}

func (m *mount) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	return m.makeEntry(&in.InHeader, name, out, func(place *source.Place, _ *caller) error { return place.Mkdir(place.Dir().Masked(in.Mode, in.Umask)) })
}

func (m *mount) Mknod(_ <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	return m.makeEntry(&in.InHeader, name, out, func(place *source.Place, _ *caller) error {
		return place.Mknod(place.Dir().Masked(in.Mode, in.Umask), in.Rdev)
	})
}

func (m *mount) Symlink(_ <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	return m.makeEntry(in, name, out, func(place *source.Place, who *caller) error {
		if !who.raw {
			target = m.src.StoredTarget(path.Dir(place.Path), target)
		}
		return place.Symlink(target)
	})
}

func (m *mount) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	parent, who := m.node(in.NodeId), m.identifyOpener(&in.InHeader)
	l, err := m.newLink(parent.file, name, who)
	if err != nil {
		return statusOf(err)
	}
	f, open, err := m.add(l, in.Owner, func(place *source.Place) (*source.Handle, error) {
		return place.Create(place.Dir().Masked(in.Mode&^unix.S_IFMT, in.Umask))
	})
	if errors.Is(err, unix.EEXIST) && in.Flags&unix.O_EXCL == 0 {
		err = errStale // it has just appeared behind the mount
	}
	if err != nil {
		return statusOf(err)
	}
	defer f.mu.Unlock()
	h := m.openNew(f, open, who, in.Flags)
	if path, _ := m.pathOf(f); !who.raw {
		err = m.inherit(h, m.ghosts.take(path), in.Uid)
	} else {
		h.applying = m.applyGuardFor(who, path)
	}
	if err == nil && !m.enter(h.node, parent, l, name, &out.EntryOut) {
		err = errStale
	}
	if err != nil {
		m.release(h)
		return statusOf(err)
	}
	m.opened(h, &out.OpenOut)
	return fuse.OK
}

// openNew makes the first handle of a new file.
func (m *mount) openNew(f *file, open *source.Handle, who *caller, flags uint32) *handle {
	path, _ := m.pathOf(f)
	h := newHandle(&f.view, who, flags)
	h.writes = true
	if who.raw && !records.InRepository(path) {
		h.node, h.own, h.id = m.rawNode(f), open, f.info.ID
	} else {
		f.use(open, open)
		m.startDirect(h, path, nil)
		f.record, h.direct = records.Opaque(f.info.Version), true
		if !who.raw && !f.direct.opaque {
			m.temps.Add(f.info.ID, &temp{born: f.info.Ctime, touched: time.Now()})
		}
	}
	m.attach(h)
	return h
}

// inherit makes a new file the continuation of the one that was just removed
// from its path. A converted file comes back at once, as if it had been opened
// with O_TRUNC, so that a refusal or a crash finds its old bytes in place.
func (m *mount) inherit(h *handle, g *ghost, uid uint32) error {
	defer g.release()
	f := h.node.file
	// The old bytes must not pass to a user who could not read them.
	if g == nil || g.record.Binary() || m.options.AllowOther && uid != 0 && uid != g.info.UID && g.info.Mode&unix.S_IROTH == 0 {
		return nil
	}
	if t, ok := m.temps.Peek(f.info.ID); ok {
		t.inherited = !g.ofTemp
	}
	if !g.record.Converted() && !m.guards(g.path, g.record) {
		f.direct.former = g.record
		return nil
	}
	stored, err := g.stored()
	if err != nil {
		return m.refuseSave(h, h.opener.pid, err, nil)
	}
	place, err := at(m, f, m.src.Root.Locate)
	if err != nil {
		return err
	}
	defer place.Close()
	// On a full disk the old bytes need the room that the removed file still takes.
	g.file.mu.Lock()
	g.file.endLoan()
	g.file.mu.Unlock()
	back := m.src.Begin(f.rw.Share(), f.info)
	defer back.Close()
	if err := back.Store(stored, source.Step{At: place, Form: g.savedForm(), Rescue: true}); err != nil {
		return m.refuseSave(h, h.opener.pid, err, stored)
	}
	f.info = back.Info()
	m.own.Add(f.info.ID, f.info.Mtime)
	st := m.beginStage(h, origin{path: g.path, record: g.record, creator: h.opener, replaced: g.metadata})
	return st.resize(0)
}

func (m *mount) Tmpfile(_ <-chan struct{}, in *fuse.CreateIn, out *fuse.CreateOut) fuse.Status {
	parent := m.node(in.NodeId)
	dir, err := at(m, parent.file, m.src.Root.Refer)
	if err != nil {
		return statusOf(err)
	}
	defer dir.Close()
	open, err := dir.CreateUnnamed(dir.Masked(in.Mode&^unix.S_IFMT, in.Umask))
	if err != nil {
		return statusOf(err)
	}
	info, err := m.giveTo(in.Owner, open, dir)
	if err != nil {
		return statusOf(errors.Join(err, open.Close()))
	}
	f := m.newFile(info)
	folder, _ := m.pathOf(parent.file)
	f.lastPath = path.Join(folder, "#unnamed")
	f.mu.Lock()
	defer f.mu.Unlock()
	h := m.openNew(f, open, m.identifyOpener(&in.InHeader), in.Flags)
	m.enter(h.node, parent, link{}, "", &out.EntryOut)
	out.Nlink = 1 // the kernel takes one off for an unnamed file
	m.opened(h, &out.OpenOut)
	return fuse.OK
}
