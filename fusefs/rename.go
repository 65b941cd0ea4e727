//go:build linux

package fusefs

import (
	"errors"
	"io/fs"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// lockPair returns the files at two names, locked. The second may be nil.
func (m *mount) lockPair(from, to link) (f, old *file, err error) {
	for {
		if old, err = m.child(to); err == nil {
			old.mu.Unlock()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		if f, err = m.child(from); err != nil || old == nil || old == f {
			return f, old, err
		}
		if old.view.id < f.view.id {
			f.mu.Unlock()
			old.mu.Lock()
			f.mu.Lock()
		} else {
			old.mu.Lock()
		}
		if m.childAt(from) == f && m.childAt(to) == old {
			return f, old, nil
		}
		f.mu.Unlock()
		old.mu.Unlock()
	}
}

func (m *mount) Rename(_ <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	who, fromDir, toDir := m.identify(in.Pid), m.node(in.NodeId), m.node(in.Newdir)
	from, to := m.resolve(fromDir.file, oldName), m.resolve(toDir.file, newName)
	f, old, err := m.lockPair(from, to)
	if err != nil {
		return statusOf(err)
	}
	defer f.mu.Unlock()
	if old == f {
		return fuse.OK // two names of one file
	}
	if old != nil {
		defer old.mu.Unlock()
		if in.Flags&renameNoReplace != 0 {
			return fuse.Status(unix.EEXIST)
		}
	} else if to, err = m.newLink(toDir.file, newName, who); err != nil {
		return statusOf(err)
	}
	if err := m.rename(f, old, from, to, in.Flags, who); err != nil {
		return statusOf(err)
	}
	m.tellOtherName(fromDir, from, oldName)
	m.tellOtherName(toDir, to, newName)
	return fuse.OK
}

// tellOtherName drops the view's entry for a name that was changed under its stored spelling.
func (m *mount) tellOtherName(dir *node, l link, name string) {
	if dir.raw || name != l.view {
		m.notifier.dropEntry(l.dir.view.id, l.view)
	}
}

func (m *mount) rename(f, old *file, from, to link, flags uint32, who *caller) error {
	here, err := via(m, from, m.src.Root.Locate)
	if err != nil {
		return err
	}
	defer here.Close()
	there, err := via(m, to, m.src.Root.Locate)
	if err != nil {
		return err
	}
	defer there.Close()
	exchange := flags&renameExchange != 0
	if old != nil && !exchange {
		m.outlive(old, to)
	}
	var g *ghost
	if f.isRegular() && (old == nil || old.isRegular()) {
		if _, isTemp := m.temps.Peek(f.info.ID); !who.raw && !exchange && (old == nil || !isTemp) {
			g = m.haunt(f, here.Path, false)
		}
		if err := m.saveAs(f, to, old, who); err != nil {
			g.release()
			return err
		}
	}
	shown := m.detected(f)
	err = m.src.Changing(here, "", func() error {
		return m.src.Changing(there, to.view, func() error { return m.move(f, old, from, to, here, there, flags) })
	})
	if err != nil {
		g.release()
		return err
	}
	m.ghosts.add(g)
	m.moved(f, here.Path, there.Path)
	m.keepReading(f, shown)
	if old != nil && exchange {
		m.moved(old, there.Path, here.Path)
	} else if old != nil {
		m.unnamed(old, to)
	}
	return nil
}

// move renames in the source and in the tree as one step.
func (m *mount) move(f, old *file, from, to link, here, there *source.Place, flags uint32) error {
	m.tree.Lock()
	defer m.tree.Unlock()
	var replaced, exchanged *file
	if flags&renameExchange != 0 {
		exchanged = old
	} else {
		replaced = old
	}
	if err := m.unnaming(replaced, func() error { return here.Rename(there, flags) }); err != nil {
		return err
	}
	m.removeLink(from)
	m.addLink(f, to)
	if exchanged != nil {
		m.addLink(exchanged, from)
	}
	return nil
}

// outlive keeps a file that is about to lose its name within reach of a program
// that has looked it up and not yet opened it. A network file system would keep
// an open file under another name, so there the program looks again.
func (m *mount) outlive(f *file, l link) {
	m.keepFormOfLink(f, l)
	switch {
	case f.kind == unix.S_IFLNK:
		f.lastTarget, _ = m.target(f, true)
	case f.isRegular() && m.watcher.watches(l.dir):
		_ = m.lend(f) // what cannot be opened now could not be opened then
	}
}

// unnamed takes in that a file has lost one of its names through the mount.
func (m *mount) unnamed(f *file, lost link) {
	for _, h := range f.view.handles {
		h.names = append(h.names, lost.view, lost.stored)
	}
	path, named := m.pathOf(f)
	if !named {
		m.src.Forms.Discard(f.info.ID)
	} else if f.stage != nil {
		f.stage.path = path
	}
	if named || f.data != nil {
		m.reobserve(f)
	}
	m.withdraw(f)
}

func (m *mount) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	who, parent, n := m.identify(in.Pid), m.node(in.NodeId), m.node(in.Oldnodeid)
	l, err := m.newLink(parent.file, name, who)
	if err != nil {
		return statusOf(err)
	}
	f := n.file
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := m.link(n, l, who); err != nil {
		return statusOf(err)
	}
	if err := m.look(f); err != nil {
		return statusOf(err)
	}
	if !m.enter(n, parent, l, name, out) {
		return statusOf(errStale)
	}
	return fuse.OK
}

func (m *mount) link(n *node, l link, who *caller) error {
	f := n.file
	place, err := via(m, l, m.src.Root.Locate)
	if err != nil {
		return err
	}
	defer place.Close()
	if f.isRegular() {
		if err := m.saveAs(f, l, nil, who); err != nil {
			return err
		}
	}
	open, err := m.refer(f)
	if err != nil {
		return err
	}
	defer open.Close()
	if err := m.src.Changing(place, l.view, func() error { return place.Link(open) }); err != nil {
		return err
	}
	m.tree.Lock()
	if len(f.links) > 0 {
		m.linked[f.info.ID], m.linkedAs[f] = f, f.info.ID
	}
	m.addLink(f, l)
	m.tree.Unlock()
	if f.lost = false; f.direct != nil && f.direct.notable {
		f.direct.dirty = true // it had no path to be remembered under
		m.rememberDirect(f)
	}
	m.reobserve(f)
	return nil
}
