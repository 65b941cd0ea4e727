//go:build linux

package fusefs

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/internal/kcache"
	"github.com/utf8fs/utf8fs/fusefs/view"
)

func (m *mount) Write(_ <-chan struct{}, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	h := m.handles.get(in.Fh)
	n, mapped := h.node, in.WriteFlags&fuse.WRITE_CACHE != 0
	n.Lock()
	defer n.unlockAfterSave()
	if in.WriteFlags&fuse.WRITE_KILL_SUIDGID != 0 {
		n.file.DropPrivileges()
	}
	appends := in.Flags&unix.O_APPEND != 0 && !mapped
	written, err := h.open.Write(view.Write{
		Data: data, Offset: int64(in.Offset), Appends: appends, Mapped: mapped,
		Writer: func() *caller.Program { return h.program(in.Pid) },
	})
	if written == 0 {
		return 0, statusOf(err)
	}
	h.outdate(!h.paged || n.HasDraft())
	if n.Wrote(int64(in.Offset) + int64(written)); appends && h.paged {
		n.Withdraw(true) // the kernel has put the text where it took the end to be
	}
	return uint32(written), fuse.OK
}

// program returns the one behind a request on the handle. Pages are written back by none, and a closer may have exited.
func (h *handle) program(thread uint32) *caller.Program {
	if who := h.node.m.identify(thread); who.Known() {
		return who
	}
	return h.open.Opener
}

// outdate makes the next open drop the pages of the file's other node, and if own is set, of the handle's.
func (h *handle) outdate(own bool) {
	h.node.eachNode(func(n *node) {
		if own || n != h.node {
			n.NextEpoch()
		}
	})
}

func (h *handle) truncate(size int64) error {
	n := h.node
	if !n.isRaw() && size < n.Size() {
		n.unsettled = kcache.Now()
	}
	if err := h.open.Truncate(size); err != nil {
		return err
	}
	if h.outdate(n.HasDraft()); !n.isRaw() {
		n.Resized(size)
	}
	return nil
}

func (m *mount) Fallocate(_ <-chan struct{}, in *fuse.FallocateIn) fuse.Status {
	h := m.handles.get(in.Fh)
	n := h.node
	n.Lock()
	defer n.Unlock()
	err := h.open.Allocate(in.Mode, int64(in.Offset), int64(in.Length))
	if h.outdate(true); err == nil && n.HasDraft() && in.Mode == 0 {
		n.Wrote(int64(in.Offset + in.Length))
	}
	return statusOf(err)
}

func (m *mount) Flush(_ <-chan struct{}, in *fuse.FlushIn) fuse.Status {
	h := m.handles.get(in.Fh)
	if h == nil {
		return fuse.ENOSYS // a mount with no OPEN: the kernel will not ask again
	}
	h.node.Lock()
	defer h.node.unlockAfterSave()
	defer h.open.Unlock(view.LockOwner{ID: in.LockOwner})
	closer := func() *caller.Program { return h.program(in.Pid) }
	return statusOf(h.open.Flush(closer, func() bool { return h.node.isLastClose(in.Pid) }))
}

func (m *mount) Fsync(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	h := m.handles.get(in.Fh)
	if h == nil || m.options.ReadOnly {
		return fuse.OK
	}
	h.node.Lock()
	defer h.node.unlockAfterSave()
	return statusOf(h.open.Sync(func() *caller.Program { return h.program(in.Pid) }))
}
