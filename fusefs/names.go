//go:build linux

package fusefs

import (
	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/utf8fs/utf8fs/fusefs/view"
)

func (m *mount) Unlink(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	e := m.entry(in, in.NodeId, name)
	defer m.named(name)
	return e.changed(m.view.Unlink(e.Name, m.identify(in.Pid), e.byStoredName()))
}

func (m *mount) named(name string) {
	if m.host.Named != nil {
		m.host.Named(name)
	}
}

func (m *mount) Rmdir(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	e := m.entry(in, in.NodeId, name)
	return e.changed(m.view.Rmdir(e.Name, m.identify(in.Pid), e.byStoredName()))
}

// changed drops the view's entry for a name that was changed under its stored spelling.
func (e *entry) changed(err error) fuse.Status {
	if err == nil && e.byStoredName() {
		e.parent.m.NameGone(e.Name)
	}
	return statusOf(err)
}

func (m *mount) Rename(_ <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	from, to := m.entry(&in.InHeader, in.NodeId, oldName), entry{parent: m.node(in.Newdir), asked: newName}
	var err error
	to.Name, err = m.view.Rename(from.Name, to.parent.file, newName, in.Flags, m.identify(in.Pid))
	from.changed(err)
	return to.changed(err)
}

func (m *mount) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	e, c, err := m.newEntry(&in.InHeader, name, 0, 0)
	if err != nil {
		return statusOf(err)
	}
	n := m.node(in.Oldnodeid)
	if isText, err := m.view.LinkText(n.file, e.Name, c.Who); isText && err == nil {
		return statusOf(m.view.With(e.Name, func(f *view.File) error { return inodeOf(f).lookup(&e, true, out) }))
	} else if isText {
		return statusOf(err)
	}
	n.Lock()
	defer n.Unlock()
	if err := m.view.Link(n.file, e.Name, c.Who); err != nil {
		return statusOf(err)
	}
	return statusOf(n.enter(&e, out))
}
