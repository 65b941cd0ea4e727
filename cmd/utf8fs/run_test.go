package main

import (
	"embed"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"unsafe"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// rightsMatter holds the scripts in which an ordinary user takes other ways than root. That user may not be able to read the checkout.
//
//go:embed testdata/run.txtar testdata/cover.txtar testdata/inside.txtar testdata/worktrees.txtar testdata/namespaces.txtar
var rightsMatter embed.FS

func TestScriptsUnprivileged(t *testing.T) {
	mounttest.Unprivileged(t, func(t *testing.T) {
		dir := t.TempDir()
		mounttest.Must(t, os.CopyFS(dir, rightsMatter))
		testscript.Run(t, scriptsIn(filepath.Join(dir, "testdata")))
	})
}

// landlocked PROGRAM ARG... runs a program that Landlock lets create and write no file.
func landlocked() {
	runtime.LockOSThread()
	rules := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_MAKE_REG}
	set, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&rules)), unsafe.Sizeof(rules.Handled_access_fs), 0)
	if errno == 0 && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, set, 0, 0)
	}
	path, err := exec.LookPath(os.Args[1])
	if errno != 0 || err != nil {
		log.Fatal("landlock: ", errno, err)
	}
	log.Fatal(unix.Exec(path, os.Args[1:], os.Environ()))
}
