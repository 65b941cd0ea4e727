//go:build linux

package fusefs

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

func (m *mount) Unlink(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return statusOf(m.remove(in, name, (*source.Place).Unlink))
}

func (m *mount) Rmdir(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return statusOf(m.remove(in, name, (*source.Place).Rmdir))
}

func (m *mount) remove(in *fuse.InHeader, name string, remove func(*source.Place) error) error {
	parent, who := m.node(in.NodeId), m.identify(in.Pid)
	l := m.resolve(parent.file, name)
	f, err := m.child(l)
	if err != nil {
		return err
	}
	defer f.mu.Unlock()
	place, err := via(m, l, m.src.Root.Locate)
	if err != nil {
		return err
	}
	defer place.Close()
	m.outlive(f, l)
	var g *ghost
	if !who.raw || who.applies() {
		g = m.haunt(f, place.Path, who.raw)
	}
	if g != nil && !g.ofTemp && m.ending.Load() {
		g.release()
		return unix.ENOTCONN // it may be the start of a save that could not be finished
	}
	if err := m.unnaming(f, func() error { return m.src.Changing(place, "", func() error { return remove(place) }) }); err != nil {
		g.release()
		return err
	}
	m.tree.Lock()
	m.removeLink(l)
	m.tree.Unlock()
	if who.raw {
		m.noteApplied(who, g)
	} else {
		m.ghosts.add(g)
	}
	if f.isRegular() && f.info.Links == 1 && !records.InRepository(place.Path) {
		_ = m.src.Forms.Removed(place.Path) // left over, it matches only the same content
	}
	if !f.isRegular() && (parent.raw || name != l.view) {
		f.lost = true // for those who come by its other name
	}
	m.unnamed(f, l)
	m.tellOtherName(parent, l, name)
	return nil
}
