//go:build linux

package fusefs

import (
	"errors"
	"math"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/internal/kcache"
	"github.com/utf8fs/utf8fs/fusefs/view"
)

func lockOf(in *fuse.LkIn) (view.LockOwner, unix.Flock_t) {
	span := unix.Flock_t{Type: int16(in.Lk.Typ), Start: int64(in.Lk.Start), Pid: int32(in.Lk.Pid)}
	if in.Lk.End != math.MaxInt64 {
		span.Len = int64(in.Lk.End-in.Lk.Start) + 1
	}
	return view.LockOwner{ID: in.Owner, Flock: in.LkFlags&fuse.LK_FLOCK != 0}, span
}

// tryLock also reports whether the lock in the way may be one of this mount's.
func (m *mount) tryLock(in *fuse.LkIn) (contested bool, err error) {
	h := m.handles.get(in.Fh)
	n := h.node
	n.Lock()
	defer n.Unlock()
	contested, err = h.open.Lock(lockOf(in))
	// The last holder may have written behind the mount, within the tick in which the kernel's pages were read.
	if err == nil && in.Lk.Typ != unix.F_UNLCK && n.file.Info().Tick() > 0 && n.UsesPages() {
		n.DropOldPages(kcache.Thread(in.Pid))
	}
	return contested, err
}

func (m *mount) SetLk(_ <-chan struct{}, in *fuse.LkIn) fuse.Status {
	contested, err := m.tryLock(in)
	// close does not wait for the RELEASE that ends its lock.
	for pause := 200 * time.Microsecond; contested && errors.Is(err, unix.EAGAIN) && pause < 10*time.Millisecond; pause *= 3 {
		time.Sleep(pause)
		contested, err = m.tryLock(in)
	}
	return statusOf(err)
}

// SetLkw polls, because a thread that waits in the source could not be interrupted.
func (m *mount) SetLkw(cancel <-chan struct{}, in *fuse.LkIn) fuse.Status {
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if _, err := m.tryLock(in); !errors.Is(err, unix.EAGAIN) {
			return statusOf(err)
		}
		select {
		case <-cancel:
			return fuse.EINTR
		case <-time.After(pause):
		}
	}
}

func (m *mount) GetLk(_ <-chan struct{}, in *fuse.LkIn, out *fuse.LkOut) fuse.Status {
	h := m.handles.get(in.Fh)
	h.node.Lock()
	defer h.node.Unlock()
	span, err := h.open.TestLock(lockOf(in))
	out.Lk = fuse.FileLock{Typ: uint32(span.Type), Start: uint64(span.Start), End: math.MaxInt64, Pid: uint32(max(span.Pid, 0))}
	if span.Len > 0 {
		out.Lk.End = uint64(span.Start + span.Len - 1)
	}
	return statusOf(err)
}
