package fusefs

import (
	"io"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const (
	needsHelper       = false
	detachLazily      = unix.MNT_FORCE
	capKillPrivileges = 0
	capNoOpenDir      = 0
	renameNoReplace   = unix.RENAME_EXCL
	renameExchange    = unix.RENAME_SWAP
	keepSize          = 1
	directIO          = 0
)

func isSideThread(uint32) bool { return false }

func mountFlags(bool) uintptr { return 0 }

// parseMounts has nothing to find: macOS has no bind mounts.
func parseMounts(io.Reader) []*mountinfo.Info { return nil }

// connect mounts, and returns the function that serves until the mount is gone.
func connect(m *mount) (serve func(), err error) {
	kernel, err := fuse.NewServer(m, m.dir, m.mountOptions())
	if err != nil {
		return nil, err
	}
	go kernel.Serve()
	return kernel.Wait, kernel.WaitMount()
}
