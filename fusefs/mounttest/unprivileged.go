//go:build linux

package mounttest

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// asNobody runs in a mount namespace of its own. Some machines keep /dev/fuse
// for root, so it gets a node that everyone can open, as desktops have.
const asNobody = `set -e
mount -t tmpfs -o mode=755 test "$1"
mknod -m 666 "$1/fuse" c 10 229
mount --bind "$1/fuse" /dev/fuse
install -m 755 "$2" "$1/test"
cd "$1"
exec setpriv --reuid=65534 --regid=65534 --clear-groups ./test -test.v -test.run "$3"`

// Unprivileged runs the body of a top-level test as an ordinary user. Under
// root it starts the test again, in another process, as the user nobody.
func Unprivileged(t *testing.T, body func(*testing.T)) {
	t.Helper()
	if os.Geteuid() != 0 {
		body(t)
		return
	}
	self, err := os.Executable()
	Must(t, err)
	dir, err := os.MkdirTemp("", "utf8fs-user-") //nolint:usetesting // the parent of t.TempDir is closed to other users
	Must(t, err)
	defer func() { Must(t, os.Remove(dir)) }()
	cmd := exec.Command("unshare", "--mount", "sh", "-c", asNobody, "sh", dir, self, "^"+regexp.QuoteMeta(t.Name())+"$")
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
		t.Errorf("as the user nobody: %v\n%s", err, progress.ReplaceAll(out, nil))
	}
}

// progress matches the lines of a verbose run that say nothing of a failure.
var progress = regexp.MustCompile(`(?m)^\s*(=== (RUN|PAUSE|CONT|NAME)|--- PASS).*\n`)
