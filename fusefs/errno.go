//go:build linux

package fusefs

import (
	"errors"
	"io/fs"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

func statusOf(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return fuse.Status(errno)
	}
	if errors.Is(err, errMoved) {
		return fuse.Status(unix.ESTALE)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fuse.ENOENT
	}
	return fuse.EIO
}
