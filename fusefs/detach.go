//go:build linux

package fusefs

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// Detach unmounts dir, whether its server is alive or not. A lazy detach
// succeeds even while programs use the mount.
func Detach(dir string, lazy bool) error {
	if os.Geteuid() == 0 {
		flags := 0
		if lazy {
			flags = unix.MNT_DETACH
		}
		if err := unix.Unmount(dir, flags); err != nil {
			return &fs.PathError{Op: "unmount", Path: dir, Err: err}
		}
		return nil
	}
	helper, err := exec.LookPath("fusermount3")
	if err != nil {
		helper = "/bin/fusermount3" // mount(8) sets no PATH
	}
	flags := "-u"
	if lazy {
		flags = "-uz"
	}
	if out, err := exec.Command(helper, flags, "--", dir).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w", bytes.TrimSpace(out), err)
	}
	return nil
}
