//go:build linux

package fusefs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

// go-fuse recovers from a panic and goes on serving, so a lock that stayed would hang all who come to the file.
func TestPanicInLookupLeavesNoLock(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	must(os.WriteFile(filepath.Join(dir, "f.c"), []byte("a\r\n"), 0o644))
	src, err := source.Open(dir, source.Config{StateDir: t.TempDir()})
	must(err)
	defer src.Close()
	m, err := newMount(src, t.TempDir(), control.Options{}, control.Host{})
	must(err)
	defer m.view.Close()
	in := &fuse.InHeader{NodeId: fuse.FUSE_ROOT_ID}
	func() {
		defer func() {
			if recover() == nil {
				t.Fatal("a lookup with no room for its reply did not panic")
			}
		}()
		m.Lookup(nil, in, "f.c", nil)
	}()
	lock := m.view.Resolve(m.view.Root(), "f.c").Known().Mutex()
	if !lock.TryLock() {
		t.Fatal("the file is still locked")
	}
	lock.Unlock()
	var out fuse.EntryOut
	if status := m.Lookup(nil, in, "f.c", &out); !status.Ok() || out.Size != 2 {
		t.Errorf("the next lookup gave %v and the size %d", status, out.Size)
	}
}
