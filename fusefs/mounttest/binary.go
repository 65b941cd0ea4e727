//go:build linux

// Package mounttest runs real mounts for tests.
//
// The server is a separate process, since one that uses its own mount can
// deadlock. It is built with the race detector whenever the test is. A test
// fails if it cannot mount, and if its server reports a race or a panic.
package mounttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// binaryVariable names a built utf8fs, for a test that starts itself again as another user.
const binaryVariable = "MOUNTTEST_BINARY"

// Binary returns the path of the utf8fs under test.
func Binary() string { return os.Getenv(binaryVariable) }

// Main builds utf8fs, runs the tests, and returns their exit status.
func Main(m *testing.M) int {
	if Binary() != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "utf8fs-bin-")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		err = build(filepath.Join(dir, "utf8fs"))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot build utf8fs:", err)
		return 1
	}
	return m.Run()
}

func build(binary string) error {
	args := []string{"build", "-o", binary}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "github.com/utf8fs/utf8fs/cmd/utf8fs")...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	if err := os.Chmod(filepath.Dir(binary), 0o755); err != nil {
		return err
	}
	return os.Setenv(binaryVariable, binary)
}
