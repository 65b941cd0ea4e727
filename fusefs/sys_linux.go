package fusefs

import (
	"errors"
	"io"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const (
	needsHelper  = true
	detachLazily = unix.MNT_DETACH
	// capKillPrivileges spares each write a request for security.capability.
	capKillPrivileges = fuse.CAP_HANDLE_KILLPRIV_V2
	capNoOpenDir      = fuse.CAP_NO_OPENDIR_SUPPORT
	renameNoReplace   = unix.RENAME_NOREPLACE
	renameExchange    = unix.RENAME_EXCHANGE
	keepSize          = unix.FALLOC_FL_KEEP_SIZE
	directIO          = unix.O_DIRECT
)

func mountFlags(readOnly bool) uintptr {
	if readOnly {
		return unix.MS_NOSUID | unix.MS_NODEV | unix.MS_RDONLY
	}
	return unix.MS_NOSUID | unix.MS_NODEV
}

func parseMounts(r io.Reader) []*mountinfo.Info {
	mounts, _ := mountinfo.GetMountsFromReader(r, nil) // the process may have ended
	return mounts
}

// isSideThread reports whether a thread is not the main one of its process.
func isSideThread(id uint32) bool { return errors.Is(unix.Tgkill(int(id), int(id), 0), unix.ESRCH) }
