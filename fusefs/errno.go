//go:build linux

package fusefs

import (
	"errors"
	"io/fs"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// errStale makes the kernel look the path up again and repeat the call.
const errStale = unix.ESTALE

func statusOf(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return fuse.Status(errno)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fuse.ENOENT
	}
	return fuse.EIO
}

// isGone reports whether a path no longer leads to a file. ELOOP is a symbolic
// link in the place of a folder.
func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) || errors.Is(err, errStale)
}
