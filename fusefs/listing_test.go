package fusefs_test

import (
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// lister goes through a folder one system call at a time.
type lister struct {
	t     testing.TB
	dir   *os.File
	names []string
}

func newLister(t testing.TB, path string) *lister {
	dir, err := os.Open(path)
	mounttest.Must(t, err)
	t.Cleanup(func() { _ = dir.Close() })
	return &lister{t: t, dir: dir}
}

// step reports whether there were more entries.
func (l *lister) step() bool {
	buf := make([]byte, 1024)
	n, err := unix.ReadDirent(int(l.dir.Fd()), buf)
	mounttest.Must(l.t, err)
	for rest := buf[:n]; len(rest) > 0; {
		var e fuse.DirEntry
		if rest = rest[e.Parse(rest):]; e.Off > math.MaxInt32 {
			l.t.Fatalf("a 32-bit program could not take the offset %#x", e.Off)
		}
		if e.Name != "." && e.Name != ".." {
			l.names = append(l.names, e.Name)
		}
	}
	return n > 0
}

func (l *lister) finish() []string {
	for l.step() {
	}
	return slices.Sorted(slices.Values(l.names))
}

func namesIn(t testing.TB, path string) []string {
	l := newLister(t, path)
	defer l.dir.Close()
	return l.finish()
}

func namesBehind(tree *mounttest.Tree) []string {
	names, err := fs.Glob(os.DirFS(tree.Source), "*")
	mounttest.Must(tree.T, err)
	return names
}

func numberedFiles(count int) mounttest.Files {
	files := mounttest.Files{}
	for i := range count {
		files[fmt.Sprintf("file%03d", i)] = ""
	}
	return files
}

// changeFolder removes and adds files, through the mount if it can, and returns when the mount shows it.
func changeFolder(tree *mounttest.Tree, writable bool, remove []string, add ...string) {
	path := tree.Behind
	if writable {
		path = tree.In
	}
	for _, name := range remove {
		mounttest.Must(tree.T, os.Remove(path(name)))
	}
	for _, name := range add {
		mounttest.Must(tree.T, os.WriteFile(path(name), nil, 0o644))
	}
	age()
	stored, err := os.Stat(tree.Source)
	mounttest.Must(tree.T, err)
	tree.Eventually("the change showed", func() bool {
		shown, err := os.Stat(tree.Dir)
		return err == nil && shown.ModTime().Equal(stored.ModTime())
	})
}

func wantNames(t testing.TB, who string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s has %d names, want %d: %q...", who, len(got), len(want), got[:min(len(got), 8)])
	}
}

func TestFolderOpenedBeforeAChange(t *testing.T) {
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, writable bool) {
		tree := mount.Folder(t, mounttest.Files{"z": ""})
		age()
		early := newLister(t, tree.Dir)
		changeFolder(tree, writable, nil, "a")
		late, want := newLister(t, tree.Dir), []string{"a", "z"}
		early.step()
		wantNames(t, "the late reader", late.finish(), want)
		wantNames(t, "the early reader", early.finish(), want)
		wantNames(t, "the next reader", namesIn(t, tree.Dir), want)
	})
}

// A program that deletes or adds as it goes must meet every other file once, also if it began in the kernel's cache.
func TestFolderChangesUnderAReader(t *testing.T) {
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, writable bool) {
		for _, how := range []string{"removing", "adding"} {
			tree := mount.Folder(t, numberedFiles(300))
			age()
			want := namesIn(t, tree.Dir)
			reader := newLister(t, tree.Dir)
			reader.step()
			added := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
			if how == "removing" {
				changeFolder(tree, writable, reader.names)
			} else {
				changeFolder(tree, writable, nil, added...)
			}
			wantNames(t, "another reader", namesIn(t, tree.Dir), namesBehind(tree))
			wantNames(t, "the "+how+" reader", slices.DeleteFunc(reader.finish(), func(name string) bool { return slices.Contains(added, name) }), want)
		}
	})
}

// The kernel adds to its cached listing whatever any reader is given at its end.
func TestSlowReaderSpoilsNoListing(t *testing.T) {
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, writable bool) {
		tree := mount.Folder(t, numberedFiles(300))
		age()
		slow := newLister(t, tree.Dir)
		slow.step()
		unread := slices.DeleteFunc(namesBehind(tree), func(name string) bool { return slices.Contains(slow.names, name) })
		changeFolder(tree, writable, unread[:100])
		want := namesBehind(tree)
		quick := newLister(t, tree.Dir)
		quick.step()
		slow.finish()
		wantNames(t, "the quick reader", quick.finish(), want)
		wantNames(t, "the next reader", namesIn(t, tree.Dir), want)
	})
}

func TestRewoundFolderShowsChanges(t *testing.T) {
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, writable bool) {
		tree := mount.Folder(t, mounttest.Files{"old": "", "kept": ""})
		age()
		reader := newLister(t, tree.Dir)
		changeFolder(tree, writable, nil, "new")
		for _, gone := range []string{"old", "new"} {
			wantNames(t, "the reader", reader.finish(), namesBehind(tree))
			changeFolder(tree, writable, []string{gone})
			_, err := reader.dir.Seek(0, io.SeekStart)
			mounttest.Must(t, err)
			reader.names = nil
		}
		wantNames(t, "the reader", reader.finish(), []string{"kept"})
	})
}
