//go:build linux

package fusefs

import (
	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/view"
)

// newEntry is for a name that is about to be made.
func (m *mount) newEntry(in *fuse.InHeader, name string, mode, umask uint32) (e entry, c *view.Creation, err error) {
	c = &view.Creation{Who: m.identify(in.Pid), UID: in.Uid, GID: in.Gid, Mode: mode, Umask: umask}
	e = entry{parent: m.node(in.NodeId), asked: name, thread: in.Pid}
	e.Name, err = m.view.NewName(e.parent.file, name, c.Who)
	return e, c, err
}

// makeEntry answers the requests that make something other than an open file.
func (m *mount) makeEntry(in *fuse.InHeader, name string, mode, umask uint32, out *fuse.EntryOut,
	create func(view.Name, *view.Creation, func(*view.File) error) error,
) fuse.Status {
	e, c, err := m.newEntry(in, name, mode, umask)
	if err != nil {
		return statusOf(err)
	}
	return statusOf(create(e.Name, c, func(f *view.File) error {
		return inodeOf(f).nodeFor(&e, func() *caller.Program { return c.Who }, false).enter(&e, out)
	}))
}

func (m *mount) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	return m.makeEntry(&in.InHeader, name, in.Mode, in.Umask, out, m.view.Mkdir)
}

func (m *mount) Mknod(_ <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	return m.makeEntry(&in.InHeader, name, in.Mode, in.Umask, out, func(n view.Name, c *view.Creation, use func(*view.File) error) error {
		return m.view.Mknod(n, c, in.Rdev, use)
	})
}

func (m *mount) Symlink(_ <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	return m.makeEntry(in, name, 0, 0, out, func(n view.Name, c *view.Creation, use func(*view.File) error) error {
		return m.view.Symlink(n, c, target, use)
	})
}

// created answers with the first handle of a new file.
func created(open *view.Handle, e *entry, flags uint32, out *fuse.CreateOut) error {
	i := inodeOf(open.File)
	n := &i.view
	if open.IsStored() {
		n = i.rawNode()
	}
	err := n.enter(e, &out.EntryOut)
	if err == nil {
		newHandle(n, open, flags).register(&out.OpenOut)
	}
	return err
}

func (m *mount) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	defer m.named(name)
	e, c, err := m.newEntry(&in.InHeader, name, in.Mode, in.Umask)
	if err != nil {
		return statusOf(err)
	}
	return statusOf(m.view.Create(e.Name, c, in.Flags, func(open *view.Handle) error { return created(open, &e, in.Flags, out) }))
}

func (m *mount) Tmpfile(_ <-chan struct{}, in *fuse.CreateIn, out *fuse.CreateOut) fuse.Status {
	e := entry{parent: m.node(in.NodeId)}
	c := &view.Creation{Who: m.identify(in.Pid), UID: in.Uid, GID: in.Gid, Mode: in.Mode, Umask: in.Umask}
	return statusOf(m.view.CreateUnnamed(e.parent.file, c, func(open *view.Handle) {
		_ = created(open, &e, in.Flags, out) // with no name, it has none to leave
		out.Nlink = 1                        // the kernel takes one off for an unnamed file
	}))
}
