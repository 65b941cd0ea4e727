package source

import (
	"fmt"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// device has the file system's id too, since a number is given out again after an unmount.
type device struct {
	number uint64
	id     unix.Fsid
}

// fsTypes fails only for a size below 1.
var fsTypes, _ = lru.New[device, uint32](256)

// fsType returns the magic number of a folder's file system, or 0. A 9p server
// may give that of its own disk (v9fs_statfs), so the table of mounts has the last word.
func fsType(dir *Handle) uint32 {
	var st unix.Statfs_t
	info, err := dir.Stat()
	if err != nil || unix.Fstatfs(dir.fd, &st) != nil {
		return 0
	}
	key := device{info.Dev, st.Fsid}
	magic, known := fsTypes.Get(key)
	if !known {
		shares, _ := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) {
			return m.FSType != "9p" || unix.Mkdev(uint32(m.Major), uint32(m.Minor)) != info.Dev, false
		})
		if magic = uint32(st.Type); len(shares) > 0 {
			magic = unix.V9FS_MAGIC
		}
		fsTypes.Add(key, magic)
	}
	return magic
}

func isNineP(dir *Handle) bool { return fsType(dir) == unix.V9FS_MAGIC }

// isLocal reports whether every change to a file system passes through this kernel.
func isLocal(dir *Handle) bool {
	const zfs = 0x2fc12fc1
	switch fsType(dir) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.SQUASHFS_MAGIC, unix.ISOFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}

// exactDevice is the device, if any, whose versions are known to be [records.Version.Exact].
var exactDevice atomic.Uint64

// noteTimestamps looks for the fine-grained times that Linux 6.13 brought to some file systems.
func noteTimestamps(dir *Handle) {
	switch fsType(dir) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC:
		if info, err := dir.Stat(); err == nil && !RunningKernel().Before(Kernel{6, 13}) {
			exactDevice.CompareAndSwap(0, info.Dev)
		}
	}
}

// Kernel is a version of Linux.
type Kernel struct{ Major, Minor int }

// RunningKernel returns 0.0 if the version cannot be told.
func RunningKernel() (k Kernel) {
	var name unix.Utsname
	if unix.Uname(&name) == nil {
		_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &k.Major, &k.Minor)
	}
	return k
}

// Before reports whether k is the older one.
func (k Kernel) Before(other Kernel) bool {
	return k.Major < other.Major || k.Major == other.Major && k.Minor < other.Minor
}

func (k Kernel) String() string { return fmt.Sprintf("%d.%d", k.Major, k.Minor) }
