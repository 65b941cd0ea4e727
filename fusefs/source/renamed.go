package source

import (
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Some 9p servers know an open file by the path that it was opened at: WSL2's for Windows drives,
// and QEMU's. Once the file is renamed or removed it can still be read and written, but fstat gives ENOENT,
// or describes the file that has taken its name.

// Stat describes the file.
func (h *Handle) Stat() (Info, error) {
	info, err := statAt(h.fd, "")
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.root != nil && h.last.IsRegular() && (errors.Is(err, unix.ENOENT) || err == nil && h.mayBeSuccessor(&info)) {
		if info, err = h.reopenByName(); err != nil {
			info, err = h.describeRemoved()
		}
	}
	if err == nil {
		h.last = info
	}
	return info, err
}

// mayBeSuccessor reports whether what looks like a change may be another file, as h's has lost its name.
func (h *Handle) mayBeSuccessor(info *Info) bool {
	if !h.root.byPath || info.SameData(h.last.Version) {
		return false
	}
	path, _ := os.Readlink(h.selfPath())
	return strings.HasSuffix(path, " (deleted)")
}

// reopenByName puts a descriptor from the file's present name, which the kernel knows, in the place of h's.
func (h *Handle) reopenByName() (Info, error) {
	path, _ := os.Readlink(h.selfPath())
	top, _ := os.Readlink(h.root.dir.selfPath())
	path, below := strings.CutPrefix(strings.TrimSuffix(path, " (deleted)"), strings.TrimSuffix(top, "/")+"/")
	flags, err := unix.FcntlInt(uintptr(h.fd), unix.F_GETFL, 0)
	if err != nil || !below {
		return Info{}, unix.ENOENT
	}
	fresh, err := h.root.OpenFile(path, flags&unix.O_ACCMODE)
	if err != nil {
		return Info{}, err
	}
	defer fresh.Close()
	info, err := statAt(fresh.fd, "")
	if err != nil || info.ID != h.last.ID {
		return Info{}, unix.ENOENT
	}
	return info, duplicate(fresh.fd, h.fd)
}

// describeRemoved is for a file with no name. It may still be written to, so its end is searched for.
func (h *Handle) describeRemoved() (info Info, err error) {
	reaches := func(size int64) bool {
		n, failed := h.ReadAt(make([]byte, 1), size-1)
		if failed != nil && !errors.Is(failed, io.EOF) {
			err = unix.ENOENT
		}
		return n == 1
	}
	// The size is at least low, and below high.
	low, high := int64(0), h.last.Size+1
	for reaches(high) {
		low, high = high, 2*high
	}
	for next := high - 1; low+1 < high; next = low + (high-low)/2 {
		if reaches(next) {
			low = next
		} else {
			high = next
		}
	}
	info = h.last
	info.Size, info.Links = low, 0
	return info, err
}
