//go:build linux

package fusefs

import (
	"path"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

func (m *mount) Release(_ <-chan struct{}, in *fuse.ReleaseIn) {
	h := m.handles.get(in.Fh)
	if h == nil {
		return
	}
	f := h.node.file
	f.mu.Lock()
	defer f.mu.Unlock()
	if h.writes {
		_ = m.flush(h, 0, func() bool { return true }) // it is logged; there is nobody left to tell
	}
	m.stopReading(h, request(in.Unique))
	m.release(h)
	m.handles.remove(in.Fh)
}

func (m *mount) release(h *handle) {
	n, f := h.node, h.node.file
	n.handles = slices.DeleteFunc(n.handles, func(other *handle) bool { return other == h })
	f.unlock(func(_ lockOwner, lock *heldLock) bool { return lock.via == h })
	switch {
	case n.raw && h.writes:
		_ = m.refresh(f) // while its writes still count as the mount's own
		f.rawWriters--
		m.src.Forms.Changed(path.Dir(m.lastPathOf(f)))
	case h.writes:
		if f.writers--; f.writers == 0 {
			f.direct = nil
		}
		if st := f.stage; st != nil && st.leave(h) {
			m.endStage(f)
		}
	}
	if h.own != nil {
		_ = h.own.Close()
	}
	if f.rw != nil && f.writers == 0 && len(f.view.handles) > 0 {
		// A file that is open for writing cannot be run.
		if reading, err := f.rw.Reopen(unix.O_RDONLY); err == nil {
			f.use(reading, nil)
		}
	}
	f.closeIfIdle()
}
