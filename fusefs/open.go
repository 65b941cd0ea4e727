//go:build linux

package fusefs

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// pushLimit is the size up to which a file's pages are sent along with its first open.
const pushLimit = 128 << 10

func wantsWrite(flags uint32) bool {
	return flags&unix.O_ACCMODE != unix.O_RDONLY || flags&unix.O_TRUNC != 0
}

func (m *mount) Open(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if m.noOpen {
		return fuse.ENOSYS // the kernel will not ask again
	}
	n, who := m.node(in.NodeId), m.identifyOpener(&in.InHeader)
	f := n.file
	if who.raw {
		if l, _ := m.linkOf(f); l.stored == "index" {
			m.watcher.catchUp() // git is about to compare the work tree with it
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if wantsWrite(in.Flags) {
		f.awaitWriting(who)
	}
	retried := m.retries.isRetry(in.Pid, f, true)
	if f.misnamed = f.misnamed && !f.settled(); f.misnamed && !retried {
		return m.failOrRetry(in.Pid, true, errStale)
	}
	h, err := m.open(n, who, in.Flags)
	if err == nil && !retried && !n.raw && h.writes && h.paged && in.Flags&unix.O_TRUNC == 0 && n.told != f.size() && !f.lost && f.info.Links > 0 {
		// A mapping would be written back only up to the size that the kernel knows; a lookup corrects it.
		m.release(h)
		err = errStale
	}
	if err != nil && retried && f.lost {
		// Take it for a file that was opened just before it lost its name.
		f.lost = false
		h, err = m.open(n, who, in.Flags)
		f.lost = true
	}
	if err == nil && in.Flags&unix.O_TRUNC != 0 {
		m.dropPrivileges(f, in.Mode&fuse.OPEN_KILL_SUIDGID != 0)
		if err = m.truncate(h, 0); err != nil {
			m.release(h)
		}
	}
	if err != nil {
		return m.failOrRetry(in.Pid, true, err)
	}
	// Reads that bypass the page cache do not depend on the size that the kernel knows.
	if !h.writes && m.mapsDirect && (f.rawWriters > 0 || !f.settled()) {
		h.paged = false
	}
	m.opened(h, out)
	return fuse.OK
}

// awaitWriting gives a stored byte the time to reach the kernel, and git the time to finish with
// an ASCII file, which it reads through the view node, before the file can turn into other text.
func (f *file) awaitWriting(who *caller) {
	f.await(2*time.Second, func() bool {
		return f.storing == 0 && (who.raw || f.record != nil && !f.record.ASCII() || !slices.ContainsFunc(f.view.handles, func(h *handle) bool { return h.opener.raw }))
	})
}

// open makes a handle, having checked the file against the source.
func (m *mount) open(n *node, who *caller, flags uint32) (*handle, error) {
	f := n.file
	h := newHandle(n, who, flags)
	access := unix.O_RDONLY
	if h.writes {
		if access = unix.O_RDWR; m.ending.Load() {
			return nil, unix.ENOTCONN
		}
	}
	var err error
	if n.raw {
		err = m.openRaw(h, int(flags&unix.O_ACCMODE))
	} else if err = m.openView(h, access, flags); err != nil {
		f.closeIfIdle()
	}
	if err != nil {
		return nil, err
	}
	m.attach(h)
	return h, nil
}

func (m *mount) attach(h *handle) {
	n, f := h.node, h.node.file
	n.handles, h.behind = append(n.handles, h), f.behind
	switch {
	case !h.writes:
		return
	case n.raw:
		f.rawWriters++
	default:
		f.writers, h.names = f.writers+1, m.namesOf(f)
	}
	m.withdraw(f)
}

func (m *mount) openView(h *handle, access int, flags uint32) error {
	f, who := h.node.file, h.opener
	if !m.confirmAll(f) {
		return errStale
	}
	err := m.openData(f, access)
	if errors.Is(err, unix.EACCES) && flags&unix.O_ACCMODE == unix.O_WRONLY {
		// What cannot be read cannot be converted, and new text might not match it.
		if err = m.openData(f, unix.O_WRONLY); err == nil && f.info.Size > 0 && !who.raw {
			return m.refuse(errWriteOnly, refusal{at: m.nameOf(f), program: who.name})
		}
		h.direct = true
		return err
	}
	if err == nil && !f.staged() {
		err = m.reportUnreadable(f, m.measure(f))
	}
	if err != nil {
		return err
	}
	m.thaw(f, who.pid)
	switch {
	case who.raw && f.twoFaced() && who.first && who.command == "diff":
		return m.refuseLateGit(f, who)
	case who.raw && f.twoFaced() && !m.freezeIfBound(f, who.pid):
		return errStale
	case f.frozen && h.writes && !who.raw:
		return m.refuseFrozen(f, who)
	}
	h.direct = who.raw
	return nil
}

// openRaw keeps all of a raw node's handles on one inode, since they share its pages.
func (m *mount) openRaw(h *handle, access int) (err error) {
	n, f := h.node, h.node.file
	if h.writes && access == unix.O_RDONLY {
		access = unix.O_RDWR
	}
	if len(n.handles) > 0 && !h.writes {
		if held, ok := n.handles[0].own.(*source.Handle); ok && n.handles[0].id != f.info.ID {
			h.own, h.id = held.Share(), n.handles[0].id
			return nil
		}
	}
	if err := m.refresh(f); err != nil {
		return err
	}
	if h.own, err = m.openStored(f, access); err != nil {
		return err
	}
	if h.id = f.info.ID; len(n.handles) > 0 && n.handles[0].id != h.id {
		return errors.Join(errStale, h.own.Close())
	}
	if n.told != n.size() {
		m.notifier.dropAttributes(n.id)
	}
	return nil
}

// opened registers a handle and tells the kernel how to treat it.
func (m *mount) opened(h *handle, out *fuse.OpenOut) {
	n, f := h.node, h.node.file
	if !h.writes {
		if n.paged == 0 {
			m.scan.reward(h.opener)
		}
		out.OpenFlags |= fuse.FOPEN_NOFLUSH
		m.startReading(h)
	}
	if !h.paged {
		out.OpenFlags |= fuse.FOPEN_DIRECT_IO
	}
	if !h.paged && len(n.handles) == 1 {
		n.paged = 0 // this open empties the page cache
	} else if !n.raw {
		if len(n.handles) == 1 {
			n.staleBelow, n.atLeast = 0, n.size() // old pages go with this open, and nobody is reading by an old size
		}
		if n.paged == f.epoch || n.paged == 0 && m.push(h) {
			out.OpenFlags |= fuse.FOPEN_KEEP_CACHE
		}
		// A change within the same tick of the source's clock would go unseen.
		if n.paged = f.epoch; f.info.Recent() {
			f.epoch++
		}
	}
	out.Fh = m.handles.add(h)
}

// push fills the page cache of a small file that was never open, which saves
// the READ. With no other handle, no request can hold one of its pages.
func (m *mount) push(h *handle) bool {
	n, f := h.node, h.node.file
	size := f.size()
	if h.writes || len(n.handles) > 1 || size == 0 || size > pushLimit || size != n.told {
		return false
	}
	buf, _ := pushBuffers.Get().(*[pushLimit]byte)
	defer pushBuffers.Put(buf)
	got, err := f.readView(buf[:size], 0)
	return err == nil && int64(got) == size && m.notifier.kernel.InodeNotifyStoreCache(n.id, 0, buf[:size]).Ok()
}

var pushBuffers = sync.Pool{New: func() any { return new([pushLimit]byte) }}

// reportUnreadable logs why a file cannot be read, where errno does not say.
func (m *mount) reportUnreadable(f *file, err error) error {
	if _, isErrno := errors.AsType[unix.Errno](err); err != nil && !isErrno {
		path, _ := m.pathOf(f)
		if last, _ := m.refusals.Get(path); last != err.Error() {
			m.refusals.Add(path, err.Error())
			m.notice(records.Unreadable, path, err.Error())
		}
	}
	return err
}
