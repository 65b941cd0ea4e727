package source

import (
	"errors"
	"io"
	"math"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Handle is an open descriptor in the source. It counts its holders, so that
// one may close it while another still reads.
type Handle struct {
	fd     int
	others atomic.Int32

	// root and last let Stat find a regular file again. mu is for last.
	root *Root
	mu   sync.Mutex
	last Info
}

var _ File = (*Handle)(nil)

// Descriptor returns the descriptor of a file on disk. It is nil for an archive's entry, and for no file.
func Descriptor(file File) *Handle {
	h, _ := file.(*Handle)
	return h
}

// again repeats a call that a signal interrupted, as happens on network file systems.
func again[T any](call func() (T, error)) (T, error) {
	for {
		if result, err := call(); !errors.Is(err, unix.EINTR) {
			return result, err
		}
	}
}

func newHandle(open func() (int, error)) (*Handle, error) {
	fd, err := again(open)
	if err != nil {
		return nil, err
	}
	return &Handle{fd: fd}, nil
}

func openAt(dir int, name string, flags int, mode uint32) (*Handle, error) {
	return newHandle(func() (int, error) { return unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode) })
}

// Share adds a holder, who must call Close too.
func (h *Handle) Share() *Handle {
	h.others.Add(1)
	return h
}

// Close drops one holder.
func (h *Handle) Close() error {
	if h.others.Add(-1) >= 0 {
		return nil
	}
	return unix.Close(h.fd)
}

// Fd returns the descriptor.
func (h *Handle) Fd() int { return h.fd }

// selfPath names the open file itself, even if it has no name or is a symbolic link.
func (h *Handle) selfPath() string { return descriptorFolder + strconv.Itoa(h.fd) }

// Reopen opens the same file anew, with its own offset and locks.
func (h *Handle) Reopen(flags int) (*Handle, error) {
	info, _ := h.Stat() // which follows a rename
	other, err := newHandle(func() (int, error) { return unix.Open(h.selfPath(), flags|unix.O_CLOEXEC|unix.O_NONBLOCK, 0) })
	if err == nil {
		other.root, other.last = h.root, info
	}
	return other, err
}

// Revalidate makes a network file system drop what it has cached of the file, as it does only at an open.
func (h *Handle) Revalidate() {
	if again, err := h.Reopen(unix.O_RDONLY); err == nil {
		_ = again.Close()
	}
}

// ReadAt implements [io.ReaderAt].
func (h *Handle) ReadAt(p []byte, off int64) (done int, err error) {
	for done < len(p) {
		n, err := again(func() (int, error) { return unix.Pread(h.fd, p[done:], off+int64(done)) })
		if err != nil {
			return done, err
		}
		if n == 0 {
			return done, io.EOF
		}
		done += n
	}
	return done, nil
}

// WriteAt implements [io.WriterAt].
func (h *Handle) WriteAt(p []byte, off int64) (done int, err error) {
	for done < len(p) {
		n, err := again(func() (int, error) { return unix.Pwrite(h.fd, p[done:], off+int64(done)) })
		if err != nil {
			return done, err
		}
		done += n
	}
	return done, nil
}

// Truncate sets the size of a file that is open for writing.
func (h *Handle) Truncate(size int64) error { return unix.Ftruncate(h.fd, size) }

// Sync makes the file durable.
func (h *Handle) Sync() error { return unix.Fsync(h.fd) }

// Seek finds data or a hole.
func (h *Handle) Seek(off int64, whence int) (int64, error) { return unix.Seek(h.fd, off, whence) }

// Chmod sets the permissions.
func (h *Handle) Chmod(mode uint32) error {
	if err := unix.Fchmod(h.fd, mode); !errors.Is(err, unix.EBADF) {
		return err
	}
	return unix.Chmod(h.selfPath(), mode)
}

// Chown sets the owner; -1 leaves a part as it is.
func (h *Handle) Chown(uid, gid int) error { return unix.Chown(h.selfPath(), uid, gid) }

// Time is a time to set, in Unix nanoseconds, or one of two special values.
type Time int64

// Special times.
const (
	Unchanged Time = math.MinInt64 + iota
	Now
)

func (t Time) spec() unix.Timespec {
	switch t {
	case Unchanged:
		return unix.Timespec{Nsec: timeOmit}
	case Now:
		return unix.Timespec{Nsec: timeNow}
	}
	return unix.NsecToTimespec(int64(t))
}

// SetTimes sets the times of last access and last change.
func (h *Handle) SetTimes(atime, mtime Time) error {
	return h.setTimes([]unix.Timespec{atime.spec(), mtime.spec()})
}

// Access checks the process's permissions as access(2) does.
func (h *Handle) Access(mask uint32) error { return unix.Access(h.selfPath(), mask) }

// GetXattr is getxattr(2).
func (h *Handle) GetXattr(name string, dest []byte) (int, error) {
	return unix.Getxattr(h.selfPath(), name, dest)
}

// ListXattr is listxattr(2).
func (h *Handle) ListXattr(dest []byte) (int, error) { return unix.Listxattr(h.selfPath(), dest) }

// SetXattr is setxattr(2).
func (h *Handle) SetXattr(name string, value []byte, flags int) error {
	return unix.Setxattr(h.selfPath(), name, value, flags)
}

// RemoveXattr is removexattr(2).
func (h *Handle) RemoveXattr(name string) error { return unix.Removexattr(h.selfPath(), name) }

// Lock sets a byte-range lock that belongs to this handle, without waiting.
func (h *Handle) Lock(lock *unix.Flock_t) error { return unix.FcntlFlock(uintptr(h.fd), setLock, lock) }

// TestLock replaces lock by the first one that conflicts with it, or makes it F_UNLCK.
func (h *Handle) TestLock(lock *unix.Flock_t) error {
	return unix.FcntlFlock(uintptr(h.fd), getLock, lock)
}

// Flock is flock(2), without waiting.
func (h *Handle) Flock(how int) error { return unix.Flock(h.fd, how|unix.LOCK_NB) }

// Flush does what closing would: a network file system sends its writes, and reports their errors.
func (h *Handle) Flush() error {
	fd, err := unix.FcntlInt(uintptr(h.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}
