//go:build linux

package fusefs

import (
	"errors"
	"math"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// Locks are taken in the source, so that they hold against programs there too.
// Each owner gets its own open of the file: the server is one process, and its
// locks would otherwise all be one owner's. A save keeps a locked file's inode.

type lockOwner struct {
	id    uint64
	flock bool
}

type heldLock struct {
	open *source.Handle
	// via is the handle whose release ends the lock, if no flush does.
	via *handle
	pid uint32
}

// unlock ends the locks that match.
func (f *file) unlock(match func(lockOwner, *heldLock) bool) {
	for owner, lock := range f.locks {
		if match(owner, lock) {
			_ = lock.open.Close()
			delete(f.locks, owner)
		}
	}
}

func (m *mount) lockOf(h *handle, in *fuse.LkIn) (*heldLock, error) {
	f, owner := h.node.file, lockOwner{in.Owner, in.LkFlags&fuse.LK_FLOCK != 0}
	if lock := f.locks[owner]; lock != nil {
		return lock, nil
	}
	held, ok := f.data.(*source.Handle)
	if h.node.raw {
		held, ok = h.own.(*source.Handle)
	}
	if !ok {
		return nil, unix.ENOLCK
	}
	// A write lock needs write access, and the owner may ask for one later.
	var open *source.Handle
	var err error
	for _, access := range []int{unix.O_RDWR, unix.O_RDONLY, unix.O_WRONLY} {
		if access == unix.O_RDWR && (owner.flock && !h.writes || m.options.ReadOnly) {
			continue
		}
		if open, err = held.Reopen(access); err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if f.locks == nil {
		f.locks = map[lockOwner]*heldLock{}
	}
	f.locks[owner] = &heldLock{open, h, in.Lk.Pid}
	return f.locks[owner], nil
}

func rangeOf(lock *fuse.FileLock) *unix.Flock_t {
	span := &unix.Flock_t{Type: int16(lock.Typ), Start: int64(lock.Start)}
	if lock.End != math.MaxInt64 {
		span.Len = int64(lock.End-lock.Start) + 1
	}
	return span
}

// tryLock also reports whether the lock in the way may be one of this mount's.
func (m *mount) tryLock(in *fuse.LkIn) (contested bool, err error) {
	h := m.handles.get(in.Fh)
	f := h.node.file
	f.mu.Lock()
	defer f.mu.Unlock()
	lock, err := m.lockOf(h, in)
	switch {
	case err != nil:
	case in.LkFlags&fuse.LK_FLOCK == 0:
		err = lock.open.Lock(rangeOf(&in.Lk))
	case in.Lk.Typ == unix.F_RDLCK:
		err = lock.open.Flock(unix.LOCK_SH)
	case in.Lk.Typ == unix.F_WRLCK:
		err = lock.open.Flock(unix.LOCK_EX)
	default:
		err = lock.open.Flock(unix.LOCK_UN)
	}
	contested = len(f.locks) > 1
	// The last holder may have written behind the mount, within the tick in which the kernel's pages were read.
	if err == nil && in.Lk.Typ != unix.F_UNLCK && f.info.Tick() > 0 && h.node.usesPages() {
		m.dropOldPages(h.node, in.Pid, 0, 0)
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
	f := h.node.file
	f.mu.Lock()
	defer f.mu.Unlock()
	own, err := m.lockOf(h, in)
	if err != nil {
		return statusOf(err)
	}
	span := rangeOf(&in.Lk)
	if err := own.open.TestLock(span); err != nil {
		return statusOf(err)
	}
	out.Lk = fuse.FileLock{Typ: uint32(span.Type), Start: uint64(span.Start), End: math.MaxInt64, Pid: uint32(max(span.Pid, 0))}
	if span.Len > 0 {
		out.Lk.End = uint64(span.Start + span.Len - 1)
	}
	// The source does not know who is behind the server's locks.
	for owner, other := range f.locks {
		if span.Pid < 0 && other != own && !owner.flock && other.pid != 0 {
			out.Lk.Pid = other.pid
		}
	}
	return fuse.OK
}
