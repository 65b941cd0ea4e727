package mounts

import (
	"fmt"

	"github.com/moby/sys/mountinfo"

	"github.com/utf8fs/utf8fs/fusefs"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

var (
	errNoMounts = checkKernel(source.RunningKernel())
	mount       = fusefs.Mount
	detach      = fusefs.Detach
	parseMounts = mountinfo.GetMountsFromReader
)

// checkKernel refuses those whose caches cannot be kept true: until 5.8 a late reply undid a
// notification (fuse_reverse_inval_inode). 5.10 is the first long-term release after that.
func checkKernel(running source.Kernel) error {
	if oldest := (source.Kernel{Major: 5, Minor: 10}); running.Before(oldest) {
		return fmt.Errorf("mounting needs Linux %s or later (on Windows, WSL2), and this is %s", oldest, running)
	}
	return nil
}
