package source

import (
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

const (
	descriptorFolder = "/dev/fd/"
	openPathOnly     = unix.O_EVTONLY | unix.O_SYMLINK
	noAccessTime     = 0
	timeNow          = -1
	timeOmit         = -2
	setLock          = 90 // F_OFD_SETLK
	getLock          = 92 // F_OFD_GETLK
)

func (r *Root) open(path string, flags int) (*Handle, error) { return r.walk(path, flags) }

// noteTimestamps has nothing to find: macOS does not promise exact versions.
func noteTimestamps(*Handle) {}

func isNineP(*Handle) bool { return false }

func startsMount(int, string) bool { return false }

// statAt describes name in dir, or dir itself for "".
func statAt(dir int, name string) (Info, error) {
	var st unix.Stat_t
	var err error
	if name == "" {
		err = unix.Fstat(dir, &st)
	} else {
		err = unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	return Info{
		Version: records.Version{
			ID:   records.ID{Dev: uint64(st.Dev), Ino: st.Ino},
			Size: st.Size, Mtime: st.Mtim.Nano(), Ctime: st.Ctim.Nano(),
		},
		Mode: uint32(st.Mode), Links: uint32(st.Nlink), UID: st.Uid, GID: st.Gid,
		Rdev: uint32(st.Rdev), Blocks: uint64(st.Blocks), Atime: st.Atim.Nano(),
	}, err
}

func readEntries(dir *Handle) ([]Entry, error) {
	fd, err := unix.Dup(dir.fd)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(fd), "")
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	entries := make([]Entry, 0, len(names))
	for _, name := range names {
		if info, err := statAt(dir.fd, name); err == nil {
			entries = append(entries, Entry{name, info.Ino, info.Type()})
		}
	}
	return entries, err
}

// Rename moves what is at the place. The flags of Linux have no meaning here.
func (p *Place) Rename(to *Place, flags uint32) error {
	if flags != 0 {
		return unix.ENOTSUP
	}
	return unix.Renameat(p.dir.fd, p.name, to.dir.fd, to.name)
}

// Mknod fails: macOS cannot make a node relative to a descriptor.
func (p *Place) Mknod(_, _ uint32) error { return unix.ENOTSUP }

// CreateUnnamed fails: macOS has no O_TMPFILE.
func (h *Handle) CreateUnnamed(uint32) (*Handle, error) { return nil, unix.ENOTSUP }

// Allocate fails: macOS has no fallocate.
func (h *Handle) Allocate(_ uint32, _, _ int64) error { return unix.ENOTSUP }

// Append writes at the end of the file.
func (h *Handle) Append(p []byte) (int, error) {
	end, err := h.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	return h.WriteAt(p, end)
}

func (h *Handle) setTimes(times []unix.Timespec) error {
	return unix.UtimesNanoAt(unix.AT_FDCWD, h.selfPath(), times, 0)
}

func duplicate(int, int) error { return unix.ENOTSUP }
