//go:build linux

package fusefs

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// resolve finds both names of an entry. Either may be asked for, since git
// passes stored names on to other programs.
func (m *mount) resolve(dir *file, name string) link {
	if source.ASCII(name) {
		return link{dir, name, name}
	}
	// A folder that is gone has no names.
	names, _ := via(m, dir.self(), func(path string) (*source.Names, error) { return m.src.Names(path), nil })
	if stored := names.Stored(name); stored != name {
		return link{dir, stored, name}
	}
	return link{dir, name, names.View(name)}
}

// child returns the file at l, locked and refreshed.
func (m *mount) child(l link) (*file, error) {
	for {
		f := m.childAt(l)
		if f != nil {
			f.mu.Lock()
		} else {
			reports := m.reports.Load()
			info, err := via(m, l, m.src.Stat)
			if errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
				err = errStale // a folder on the way is one no longer
			}
			if err != nil {
				return nil, err
			}
			f = m.insert(l, info, false)
			f.mu.Lock()
			// With no report since the stat, that of any change is still to come, and will find f.
			if info.IsRegular() && f.info == info && m.reports.Load() == reports && m.childAt(l) == f {
				return f, nil
			}
			m.watch(f)
		}
		err := m.refresh(f)
		if err == nil && m.confirm(f, l) {
			return f, nil
		}
		f.mu.Unlock()
		if err != nil && !errors.Is(err, errStale) {
			return nil, err
		}
	}
}

// confirm reports whether f is still at l. refresh checks only a file's first name.
func (m *mount) confirm(f *file, l link) bool {
	if m.childAt(l) != f {
		return false
	}
	if first, _ := m.linkOf(f); first.dir == l.dir && first.stored == l.stored {
		return true
	}
	info, err := via(m, l, m.src.Stat)
	if err != nil || info.ID != f.info.ID {
		m.lose(f, l)
		return false
	}
	return true
}

// confirmAll checks a file's further names, since an open does not say which one it came by.
func (m *mount) confirmAll(f *file) bool {
	const most = 64 // beyond that, the short timeout of such names must do
	m.tree.RLock()
	var further []link
	if len(f.links) > 1 {
		further = slices.Clone(f.links[:min(len(f.links), most)])
	}
	m.tree.RUnlock()
	right := true
	for _, l := range further {
		if info, err := via(m, l, m.src.Stat); err != nil || info.ID != f.info.ID {
			m.lose(f, l)
			right = false
		}
	}
	return right
}

// insert enters the file that is at l into the tree, as a further name if it is
// known. Only a file that was just made takes the place of a known one.
func (m *mount) insert(l link, info source.Info, made bool) *file {
	m.tree.Lock()
	defer m.tree.Unlock()
	if f := l.dir.children[l.stored]; f != nil && !made {
		return f
	}
	f := m.linked[info.ID]
	if f == nil || made || f.kind != info.Type() {
		f = m.newFile(info)
		if own, known := m.own.Peek(info.ID); known && own != info.Mtime {
			m.temps.Remove(info.ID) // it changed while it was out of the tree, or is another file with that ID
		}
		if m.replaced.Remove(l) && !made {
			f.unsettled = thisMoment()
		}
	}
	if info.Links > 1 && !info.IsDir() {
		m.linked[info.ID], m.linkedAs[f] = f, info.ID
	}
	m.addLink(f, l)
	return f
}

// missAnnounces reports whether version control shows itself by looking for an
// absent name. Search tools look for .git in every folder too, but only git,
// having missed it, goes on to look for the HEAD of a bare repository.
func missAnnounces(name string) bool { return name == "HEAD" || name == ".svn" }

func (m *mount) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	parent := m.node(in.NodeId)
	if records.RepositoryName(name) || missAnnounces(name) {
		m.identify(in.Pid)
	}
	if source.IsTemp(name) {
		return fuse.ENOENT
	}
	l := m.resolve(parent.file, name)
	if m.enterAgain(in.Pid, parent, l, name, out) {
		return fuse.OK
	}
	for tries := 0; ; tries++ {
		f, err := m.child(l)
		// On a writable mount a new file must show at the next open, which a cached miss would not allow.
		if errors.Is(err, fs.ErrNotExist) && m.options.ReadOnly && !missAnnounces(name) && !parent.raw && source.ASCII(name) && m.noteMiss(l) {
			out.SetEntryTimeout(m.entryTimeout(l.dir))
			return fuse.OK
		}
		if err != nil {
			return statusOf(err)
		}
		reopens := m.retries.found(in.Pid, f)
		if (reopens || m.noOpen && !f.settled()) && f.isRegular() {
			_ = m.lend(f) // the open will meet the same error
		}
		var who *caller
		if f.isRegular() && f.record == nil {
			who = m.identify(in.Pid)
			if m.scan.reward(who) > 2*scoutReserve {
				m.sendScout(l.dir) // its listing came before the program had any credit
			}
		}
		var n *node
		if who != nil && m.canPutOff(f, who) {
			m.putOff(f)
			n = m.rawNode(f)
		} else if err := m.lookAnew(&f.view, in.Pid, func() error { return m.measureUnlessStaged(f) }); !errors.Is(err, errStale) || tries > replacedTries {
			n = m.nodeFor(f, in.Pid, who, parent.raw || name != l.view, reopens) // any other error comes when it is opened
		}
		ok := n != nil && m.enter(n, parent, l, name, out)
		f.mu.Unlock()
		if ok {
			return fuse.OK
		}
	}
}

// enterAgain gives git status the raw node that it had before, with no look at
// the source: the watcher caught up when git opened its index.
func (m *mount) enterAgain(pid uint32, parent *node, l link, name string, out *fuse.EntryOut) bool {
	f := m.childAt(l)
	if f == nil || !f.isRegular() {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.raw != nil && len(f.raw.handles) == 0 && f.writers == 0 && f.twoFaced() && !m.isHeld(&f.view) &&
		m.timeout(f) == watchedTimeout && m.identify(pid).command == "status" && m.enter(f.raw, parent, l, name, out)
}

// nodeFor picks the node for the caller, who may be nil if not yet identified. A
// folder needs a second one under its stored name, as the kernel allows it only one name.
func (m *mount) nodeFor(f *file, pid uint32, who *caller, byStoredName, reopens bool) *node {
	if f.isDir() && byStoredName {
		return m.rawNode(f)
	}
	// An open that is being repeated must not fail again if the file turns two-faced just then.
	if f.twoFaced() || f.isRegular() && (reopens && f.record != nil && f.record.ASCII() || f.raw != nil && len(f.raw.handles) > 0) {
		if who == nil {
			who = m.identify(pid)
		}
		if m.noteSandbox(f, who); who.raw && !m.freezeIfBound(f, who.pid) {
			return m.rawNode(f)
		}
	}
	return &f.view
}

// rawNode returns a new node if the old one is open on an inode that a save has replaced.
func (m *mount) rawNode(f *file) *node {
	if n := f.raw; n == nil || len(n.handles) > 0 && f.isRegular() && n.handles[0].id != f.info.ID {
		f.raw = &node{id: m.lastID.Add(1), file: f, raw: true}
	}
	return f.raw
}

// enter answers with n for the name at l. It fails if the file has left l meanwhile.
func (m *mount) enter(n, parent *node, l link, name string, out *fuse.EntryOut) bool {
	if !m.hold(n, l) {
		return false
	}
	attr := m.describe(n, &out.Attr)
	out.NodeId = n.id
	out.SetAttrTimeout(attr)
	switch {
	case n.raw || parent.raw || name != l.view:
		// Every use must ask, as the next caller may need the other node.
	case m.noOpen && records.RepositoryName(name):
		// This lookup is the only sign that a git has started.
	case attr == 0 && !m.leases.canAnswerAside && n.file.twoFaced():
	case !n.file.isDir() && n.file.info.Links > 1:
		out.SetEntryTimeout(unwatchedTimeout) // only its first name is checked with it
	default:
		out.SetEntryTimeout(m.entryTimeout(parent.file))
	}
	return true
}
