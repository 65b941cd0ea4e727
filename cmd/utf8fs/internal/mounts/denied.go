package mounts

import (
	"bytes"
	"io/fs"
)

// deniedHint says what may help when the system whose root is given denies a mount. Which rule did, only root can learn.
func deniedHint(root fs.FS) string {
	enabled, _ := fs.ReadFile(root, "sys/module/apparmor/parameters/enabled")
	if _, err := fs.Stat(root, "etc/apparmor.d/fusermount3"); err == nil && bytes.HasPrefix(enabled, []byte("Y")) {
		return "AppArmor limits where fusermount3 may mount: choose a mount point below your home, /mnt, /media or /tmp, " +
			"or allow this one in /etc/apparmor.d/local/fusermount3"
	}
	return "mounting needs a setuid fusermount3, or root; a container needs: --device /dev/fuse --cap-add SYS_ADMIN"
}
