//go:build linux

package fusefs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

func (m *mount) Flush(_ <-chan struct{}, in *fuse.FlushIn) fuse.Status {
	h := m.handles.get(in.Fh)
	if h == nil {
		return fuse.ENOSYS // a mount with no OPEN: the kernel will not ask again
	}
	f := h.node.file
	f.mu.Lock()
	defer m.unlockAfterSave(f)
	err := m.flush(h, in.Pid, func() bool { return m.isLastClose(h, in.Pid) })
	h.closed = true
	f.unlock(func(owner lockOwner, _ *heldLock) bool { return owner == lockOwner{id: in.LockOwner} })
	return statusOf(err)
}

// flush stores what h has written. Text that is empty or not whole waits for
// more unless this is the last close: shells close once before they write.
func (m *mount) flush(h *handle, pid uint32, isLast func() bool) error {
	f := h.node.file
	switch st := f.stage; {
	case h.refused != nil || !h.writes:
		return h.refused
	case h.node.raw:
		return h.stored().Flush()
	case st == nil:
		return m.settle(h, pid)
	case !st.dirty || !st.has(h) && !st.mapped:
		return nil
	default:
		cut, broken := st.unfinished()
		if cut || broken || st.size() == 0 {
			if len(st.writers) == 1 && st.has(h) && isLast() {
				return m.commitOrRefuse(h, pid, commit{last: true})
			}
			if broken || st.size() == 0 {
				return nil
			}
		}
		return m.commitOrRefuse(h, pid, commit{})
	}
}

func (m *mount) Fsync(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	h := m.handles.get(in.Fh)
	if h == nil || m.options.ReadOnly {
		return fuse.OK
	}
	f := h.node.file
	f.mu.Lock()
	defer m.unlockAfterSave(f)
	return statusOf(m.sync(h, in.Pid))
}

func (m *mount) sync(h *handle, pid uint32) error {
	f := h.node.file
	if h.refused != nil {
		return h.refused
	}
	if h.node.raw {
		return h.stored().Sync()
	}
	if f.staged() {
		return m.commitOrRefuse(h, pid, commit{durable: true, firm: true})
	}
	if f.stage != nil {
		f.stage.floor = nil
	}
	var err error
	if remembered := m.rememberDirect(f); remembered || f.twoFaced() {
		// A save may have put a new inode under the name.
		place, _ := at(m, f, m.src.Root.Locate)
		defer place.Close()
		if err = m.src.State.Sync(); place != nil {
			err = errors.Join(err, place.SyncDir())
		}
	}
	if open, ok := f.data.(*source.Handle); ok {
		err = errors.Join(err, open.Sync())
	}
	return err
}
