//go:build linux

package fusefs

import (
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/view"
	"github.com/utf8fs/utf8fs/records"
)

// forExec is __FMODE_EXEC, with which execve opens a program.
const forExec = 0x20

var (
	errGitLate = records.Refuse(unix.EIO, records.GitLate,
		"this git came from outside the mount and has already seen the size of the UTF-8 view",
		"run the command again")
	errFrozen = records.Refuse(unix.EIO, records.Sandboxed,
		"a sandbox has a bind mount on this file, so it shows its stored bytes and cannot be written through the view",
		"save again when the sandbox has ended")
)

// opening is an open that is being answered.
type opening struct {
	who           *caller.Program
	thread, flags uint32
	// first says that the program has shown itself with this request.
	first bool
}

func (m *mount) Open(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if m.cache.NoOpen {
		return fuse.ENOSYS // the kernel will not ask again
	}
	n, o := m.node(in.NodeId), opening{thread: in.Pid, flags: in.Flags}
	if o.who, o.first = m.announce(in.Pid); o.who.Has(caller.KeepsHistory) {
		if name, _ := n.file.Name(); name.Stored == "index" {
			m.view.TakeReports() // git is about to compare the work tree with it
		}
	}
	n.Lock()
	defer n.Unlock()
	if view.Writes(in.Flags) {
		n.AwaitStores()
	}
	h, err := n.openOrRetry(&o)
	if err == nil && in.Flags&unix.O_TRUNC != 0 {
		if in.Mode&fuse.OPEN_KILL_SUIDGID != 0 {
			n.file.DropPrivileges()
		}
		if err = h.truncate(0); err != nil {
			h.open.Close()
		}
	}
	if err != nil {
		return m.failOrRetry(in.Pid, true, err)
	}
	// Reads that bypass the page cache do not depend on the size that the kernel knows.
	if _, storedWriters := n.file.Writers(); !h.open.Writes() && m.mapsDirect && (storedWriters > 0 || !n.settled()) {
		h.paged = false
	}
	if in.Flags&forExec != 0 && n.isProjectsProgram() {
		m.suspendLeases(o.who.PID) // what it is about to become may start with a stat
	}
	h.register(out)
	return fuse.OK
}

func (n *node) isProjectsProgram() bool {
	path, _ := n.file.Path()
	r := n.file.Record()
	return (r == nil || r.Binary()) && n.m.callers.IsProjects(path)
}

func (n *node) openOrRetry(o *opening) (*handle, error) {
	f := n.file
	if n.m.retries.cameByDescriptor(o.thread) && o.who.PID.HasStream(n.asSeen()) {
		o.who = o.who.AsViewer() // /dev/stdout leads to the node that the shell opened, and to no name
	}
	misnamed := f.Misnamed(n.settled())
	retried := n.m.retries.isRetry(o.thread, n.inode, true)
	if misnamed && !retried {
		return nil, view.ErrStale
	}
	open, err := n.open(o)
	if err != nil && retried && f.Lost() {
		open, err = f.OpenLost(func() (*view.Handle, error) { return n.open(o) })
	}
	if err != nil {
		return nil, err
	}
	h := newHandle(n, open, o.flags)
	reported, _ := n.Reported()
	if n.isRaw() && reported != n.Size() {
		n.DropAttributes()
	}
	// A mapping would be written back only up to the size that the kernel knows; a lookup corrects it.
	isNamed := !f.Lost() && f.Info().Links > 0
	if !retried && !n.isRaw() && h.mapsForWriting && o.flags&unix.O_TRUNC == 0 && reported != n.Size() && isNamed {
		open.Close()
		return nil, view.ErrStale
	}
	return h, nil
}

func (n *node) open(o *opening) (*view.Handle, error) {
	if err := n.hideFrom(o.who); err != nil {
		return nil, err
	}
	if n.isRaw() {
		return n.file.OpenStored(o.who, o.flags, n.pinned())
	}
	return n.file.Open(o.who, o.flags, func() error { return n.admit(o) })
}

// admit decides whether a program may have the view node of a file that has just been measured.
func (i *inode) admit(o *opening) error {
	f, stored := i.file, i.file.GetsStored(o.who)
	i.thaw(o.who.PID)
	switch {
	case stored && f.HasTwoSides() && o.first && o.who.Has(caller.ComparesFiles):
		// It would cut or pad the stored bytes to the view's size.
		i.m.cache.Leases.Stop()
		return f.Refuse(errGitLate, o.who)
	case stored && (f.HasTwoSides() || i.mayConvert()) && !i.staysOnView(o.who):
		return view.ErrStale
	case o.flags&unix.O_ACCMODE == unix.O_RDWR && i.sharesRawNode():
		return view.ErrStale
	case f.Frozen() && view.Writes(o.flags) && !stored:
		return f.Refuse(errFrozen, o.who)
	}
	return nil
}

func (m *mount) Release(_ <-chan struct{}, in *fuse.ReleaseIn) {
	h := m.handles.get(in.Fh)
	if h == nil {
		return
	}
	n := h.node
	n.Lock()
	defer n.Unlock()
	n.handles = slices.DeleteFunc(n.handles, func(other *handle) bool { return other == h })
	n.Closed(h.paged)
	h.open.Close()
	m.handles.remove(in.Fh)
}
