package source

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// scripts/test-vm runs this on a 9p share too, for which statfs names the host's disk.
func TestOnlyLocalDisksAreWatched(t *testing.T) {
	for _, dir := range []string{t.TempDir(), "/dev/shm", "/proc"} {
		out, err := exec.Command("findmnt", "-no", "FSTYPE", "-T", dir).Output()
		if err != nil {
			t.Fatal(err)
		}
		root, err := OpenRoot(dir)
		if err != nil {
			t.Fatal(err)
		}
		kind := strings.Fields(string(out))[0]
		want := slices.Contains(strings.Fields("ext4 xfs btrfs tmpfs f2fs bcachefs overlay zfs"), kind)
		if got := isLocal(root.dir); got != want {
			t.Errorf("%s, which is %s, counts as local: %t", dir, kind, got)
		}
		_ = root.Close()
	}
}
