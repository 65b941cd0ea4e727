package fusefs

import (
	"io"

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

func mountFlags(bool) uintptr { return 0 }

// parseMounts has nothing to find: macOS has no bind mounts.
func parseMounts(io.Reader) []*mountinfo.Info { return nil }
