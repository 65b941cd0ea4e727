//go:build linux

package view

import (
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// Locks are taken in the source, so that they hold against programs there too.
// Each owner gets its own open of the file: the server is one process, and its
// locks would otherwise all be one owner's. A save keeps a locked file's inode.

// LockOwner is whose a lock is.
type LockOwner struct {
	ID uint64
	// Flock tells flock(2) from fcntl(2).
	Flock bool
}

type heldLock struct {
	open *source.Handle
	// via is the handle whose close ends the lock, if no flush does.
	via *Handle
	pid int32
}

// unlock ends the locks that match.
func (f *File) unlock(match func(LockOwner, *heldLock) bool) {
	for owner, lock := range f.seldom().locks {
		if match(owner, lock) {
			_ = lock.open.Close()
			delete(f.rare.locks, owner)
		}
	}
}

// Unlock ends an owner's locks, as closing any descriptor does.
func (h *Handle) Unlock(owner LockOwner) {
	h.File.unlock(func(other LockOwner, _ *heldLock) bool { return other == owner })
}

func (h *Handle) lockOf(owner LockOwner, pid int32) (*heldLock, error) {
	f := h.File
	if lock := f.seldom().locks[owner]; lock != nil {
		return lock, nil
	}
	held := source.Descriptor(f.data)
	if h.IsStored() {
		held = source.Descriptor(h.own)
	}
	if held == nil {
		return nil, unix.ENOLCK
	}
	// A write lock needs write access, and the owner may ask for one later.
	var open *source.Handle
	var err error
	for _, access := range []int{unix.O_RDWR, unix.O_RDONLY, unix.O_WRONLY} {
		if access == unix.O_RDWR && (owner.Flock && !h.writes || f.tree.fs.options.ReadOnly) {
			continue
		}
		if open, err = held.Reopen(access); err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if f.extra().locks == nil {
		f.rare.locks = map[LockOwner]*heldLock{}
	}
	f.rare.locks[owner] = &heldLock{open, h, pid}
	return f.rare.locks[owner], nil
}

// Lock sets or ends a lock, without waiting. It also reports whether a lock in the way may be one of this FS's.
func (h *Handle) Lock(owner LockOwner, span unix.Flock_t) (contested bool, err error) {
	lock, err := h.lockOf(owner, span.Pid)
	switch span.Pid = 0; {
	case err != nil:
	case !owner.Flock:
		err = lock.open.Lock(&span)
	case span.Type == unix.F_RDLCK:
		err = lock.open.Flock(unix.LOCK_SH)
	case span.Type == unix.F_WRLCK:
		err = lock.open.Flock(unix.LOCK_EX)
	default:
		err = lock.open.Flock(unix.LOCK_UN)
	}
	return len(h.File.seldom().locks) > 1, err
}

// TestLock returns the first lock that conflicts with span, or one of the type F_UNLCK.
func (h *Handle) TestLock(owner LockOwner, span unix.Flock_t) (unix.Flock_t, error) {
	own, err := h.lockOf(owner, span.Pid)
	if span.Pid = 0; err == nil {
		err = own.open.TestLock(&span)
	}
	// The source does not know who is behind the server's locks.
	for owner, other := range h.File.seldom().locks {
		if span.Pid < 0 && other != own && !owner.Flock && other.pid != 0 {
			span.Pid = other.pid
		}
	}
	return span, err
}
