package source

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

const (
	descriptorFolder = "/proc/self/fd/"
	openPathOnly     = unix.O_PATH
	noAccessTime     = unix.O_NOATIME
	timeNow          = unix.UTIME_NOW
	timeOmit         = unix.UTIME_OMIT
	setLock          = unix.F_OFD_SETLK
	getLock          = unix.F_OFD_GETLK
)

func (r *Root) open(path string, flags int) (*Handle, error) {
	how := unix.OpenHow{
		Flags:   uint64(flags | unix.O_NOFOLLOW | unix.O_CLOEXEC),
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
	}
	h, err := newHandle(func() (int, error) { return unix.Openat2(r.dir.fd, path, &how) })
	// Old kernels and seccomp filters lack openat2, and it takes no path over 4096 bytes.
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENAMETOOLONG) && strings.Contains(path, "/") {
		return r.walk(path, flags)
	}
	return h, err
}

// nanos saturates outside the years 1678 to 2262.
func nanos(t unix.StatxTimestamp) int64 {
	const limit = math.MaxInt64/int64(1e9) - 1
	return min(max(t.Sec, -limit), limit)*1e9 + int64(t.Nsec)
}

// statAt describes name in dir, or dir itself for "".
func statAt(dir int, name string) (Info, error) {
	var st unix.Statx_t
	_, err := again(func() (struct{}, error) {
		const flags = unix.AT_SYMLINK_NOFOLLOW | unix.AT_EMPTY_PATH | unix.AT_NO_AUTOMOUNT
		return struct{}{}, unix.Statx(dir, name, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &st)
	})
	if err != nil {
		return Info{}, err
	}
	info := Info{
		Version: records.Version{
			ID:   records.ID{Dev: unix.Mkdev(st.Dev_major, st.Dev_minor), Ino: st.Ino},
			Size: int64(st.Size), Mtime: nanos(st.Mtime), Ctime: nanos(st.Ctime),
		},
		Mode: uint32(st.Mode), Links: st.Nlink, UID: st.Uid, GID: st.Gid,
		Rdev: uint32(unix.Mkdev(st.Rdev_major, st.Rdev_minor)), Blocks: st.Blocks, Atime: nanos(st.Atime),
	}
	info.Exact = info.Dev == exactDevice.Load()
	if st.Mask&unix.STATX_BTIME != 0 && info.IsRegular() {
		info.Birth = nanos(st.Btime)
	}
	return info, nil
}

// startsMount reports whether a file system is mounted at a path. It asks that one nothing, as it may not answer.
func startsMount(dir int, path string) bool {
	var st unix.Statx_t
	err := unix.Statx(dir, path, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT|unix.AT_STATX_DONT_SYNC, 0, &st)
	return err == nil && st.Attributes&(unix.STATX_ATTR_MOUNT_ROOT|unix.STATX_ATTR_AUTOMOUNT) != 0
}

// readEntries parses getdents itself, since package os drops the inode numbers.
func readEntries(dir *Handle) ([]Entry, error) {
	const (
		lengthAt = unsafe.Offsetof(unix.Dirent{}.Reclen)
		typeAt   = unsafe.Offsetof(unix.Dirent{}.Type)
		nameAt   = unsafe.Offsetof(unix.Dirent{}.Name)
	)
	var entries []Entry
	var buf [16 << 10]byte
	for {
		n, err := unix.Getdents(dir.fd, buf[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return entries, err
		}
		for rest := buf[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			name, _, _ := bytes.Cut(rest[nameAt:], []byte{0})
			entries = append(entries, Entry{string(name), binary.NativeEndian.Uint64(rest), uint32(rest[typeAt]) << 12})
		}
	}
}

// Rename moves what is at the place, with renameat2(2)'s flags.
func (p *Place) Rename(to *Place, flags uint32) error {
	if flags == 0 {
		return unix.Renameat(p.dir.fd, p.name, to.dir.fd, to.name)
	}
	return unix.Renameat2(p.dir.fd, p.name, to.dir.fd, to.name, uint(flags))
}

// Mknod makes a file of any type.
func (p *Place) Mknod(mode, device uint32) error {
	return unix.Mknodat(p.dir.fd, p.name, mode, int(device))
}

// CreateUnnamed makes a file with no name in the folder, as O_TMPFILE does.
func (h *Handle) CreateUnnamed(mode uint32) (*Handle, error) {
	return openAt(h.fd, ".", unix.O_TMPFILE|unix.O_RDWR, mode)
}

// Allocate is fallocate(2).
func (h *Handle) Allocate(mode uint32, off, size int64) error {
	return unix.Fallocate(h.fd, mode, off, size)
}

// Append writes at the end of the file, wherever that is by then.
func (h *Handle) Append(p []byte) (done int, err error) {
	for done < len(p) {
		n, err := again(func() (int, error) { return unix.Pwritev2(h.fd, [][]byte{p[done:]}, 0, unix.RWF_APPEND) })
		if err != nil {
			return done, err
		}
		done += n
	}
	return done, nil
}

func (h *Handle) setTimes(times []unix.Timespec) error {
	// Before Linux 5.8 utimensat takes no empty path.
	if err := unix.UtimesNanoAt(h.fd, "", times, unix.AT_EMPTY_PATH); !errors.Is(err, unix.EINVAL) {
		return err
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, h.selfPath(), times, 0)
}

func duplicate(fd, onto int) error { return unix.Dup3(fd, onto, unix.O_CLOEXEC) }
