package fusefs_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/hanwen/go-fuse/v2/posixtest"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

func TestPOSIX(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(posixtest.All)) {
		// It expects a process's fcntl locks to conflict with each other, which
		// POSIX forbids; it fails on ext4 too.
		if name == "FcntlFlockLocksFile" {
			continue
		}
		t.Run(name, func(t *testing.T) { posixtest.All[name](t, mounttest.Mounted(t, nil).Dir) })
	}
}
