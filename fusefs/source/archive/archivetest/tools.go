package archivetest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
)

// Run runs a script in a new folder that holds files, and returns its output.
func Run(t testing.TB, script string, files ...File) []byte {
	t.Helper()
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "LC_ALL=C.UTF-8")
	for _, f := range files {
		path := filepath.Join(cmd.Dir, f.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f.Data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, &stderr)
	}
	return output
}

// Open opens an archive in memory, with a budget of its own unless o has one.
func Open(data []byte, name string, o archive.Options) (*archive.FS, error) {
	if o.Budget == nil {
		o.Budget = archive.NewBudget(archive.DefaultLimits())
	}
	return archive.Open(bytes.NewReader(data), int64(len(data)), name, o)
}

// Explore is the body of a fuzz test. Whatever opens must list, and each file of it must
// give its stated size or an error, which no panic may have caused.
func Explore(t *testing.T, data []byte, kinds archive.Kinds) {
	const largest = 4 << 20
	check := func(err error) {
		if _, panicked := errors.AsType[runtime.Error](err); panicked {
			t.Fatal(err)
		}
	}
	limits := archive.DefaultLimits()
	limits.Spill = 0
	a, err := Open(data, "fuzz", archive.Options{Kinds: kinds, Passwords: []string{"secret"}, Budget: archive.NewBudget(limits)})
	if check(err); err != nil {
		return
	}
	defer a.Close()
	err = fs.WalkDir(a, ".", func(path string, d fs.DirEntry, err error) error {
		if info, _ := d.Info(); err != nil || !d.Type().IsRegular() || info.Size() > largest {
			return err
		} else if f, err := a.Open(path); err == nil {
			n, err := io.Copy(io.Discard, f)
			if check(err); err == nil && n != info.Size() {
				t.Fatalf("%q: read %d bytes of %d", path, n, info.Size())
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
