package torture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// describeName tells all that the kernel may cache of a name. store turns a file's text into its stored bytes.
func describeName(root, name string, store func(string) string) string {
	path := filepath.Join(root, name)
	info, err := os.Lstat(path)
	if err != nil {
		return fmt.Sprintln(name, errors.Unwrap(err))
	}
	var content string
	switch info.Mode().Type() {
	case fs.ModeDir:
		var entries []fs.DirEntry
		entries, err = os.ReadDir(path)
		content = fmt.Sprint(entries)
	case fs.ModeSymlink:
		content, err = os.Readlink(path)
	default:
		content, err = readFile(path)
		content = fmt.Sprint(info.Size()-int64(len(content)), sketch(store(content)))
	}
	return fmt.Sprintln(name, info.Mode(), info.ModTime().UnixNano(), content, errors.Unwrap(err))
}

// TestCachesSettle changes a tree while others keep filling the kernel's caches, none of which may stay wrong.
func TestCachesSettle(t *testing.T) {
	folders, e := []string{"x", "y", "x/z", "y/z"}, newEditions("gbk,crlf", 3, 70, 20, 150)
	var names []string
	for _, dir := range folders {
		names = append(names, dir, dir+"/a.c", dir+"/b.c", dir+"/link")
	}
	stored := map[string]string{}
	for i := range e.views {
		stored[e.view(i)] = e.bytes(i)
	}
	describe := func(root string, store func(string) string) string {
		var all strings.Builder
		for _, name := range names {
			all.WriteString(describeName(root, name, store))
		}
		return all.String()
	}
	asIs := func(text string) string { return text }
	for _, kind := range append(seeingOpens, readOnly) {
		t.Run(kind.name, func(t *testing.T) {
			tree, r := kind.tree(t, "--rule", "*=gbk,crlf"), random(0)
			tree.Put("x/a.c", e.bytes(0))
			tree.Mount()
			c := newCrowd(tree)
			for stream := range 3 {
				r := random(1 + stream)
				c.repeat("look", func(int) error { describeName(tree.Dir, pick(r, names), asIs); return nil })
			}
			defer c.stop()
			root, text := tree.Source, e.bytes
			folder := func() string { return filepath.Join(root, pick(r, folders)) }
			file := func() string { return folder() + pick(r, []string{"/a.c", "/b.c"}) }
			ways := []func() error{
				func() error { return overwrite(file(), text(r.Int())) },
				func() error { return renameFrom(filepath.Join(root, "temp"), file(), text(r.Int())) },
				func() error { return unix.Rename(file(), file()) },
				func() error { return unix.Unlink(file()) },
				func() error { return unix.Chmod(file(), 0o600|r.Uint32N(64)) },
				func() error { return unix.Rename(folder(), folder()) },
				func() error { return errors.Join(unix.Mkdir(folder(), 0o755), unix.Mkdir(folder(), 0o755)) },
				func() error { return os.RemoveAll(pick(r, []string{folder(), file(), file()})) },
				func() error { return unix.Unlink(folder() + "/link") },
				func() error { return unix.Symlink(strconv.Itoa(r.IntN(2000)), folder()+"/link") },
			}
			for range 2 * *changes {
				for range 1 + r.IntN(6) {
					if root, text = tree.Source, e.bytes; kind.flags == nil && r.IntN(2) == 0 {
						root, text = tree.Dir, e.view
					}
					_ = pick(r, ways)() // many do not apply, and only the outcome is judged
					time.Sleep(time.Duration(r.IntN(3)/2*r.IntN(12)) * time.Millisecond)
				}
				want := describe(tree.Source, asIs)
				awaitSame(t, want, func() string { return describe(tree.Dir, func(view string) string { return stored[view] }) })
			}
		})
	}
}

// awaitSame gives a busy machine far longer than the promised second, and far less than the kernel's caches last.
func awaitSame(t *testing.T, want string, got func() string) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(3 * time.Millisecond) {
		now := got()
		if now == want {
			return
		}
		if time.Since(start) > 20*time.Second {
			t.Fatalf("the mount shows\n%s\nand the source\n%s", now, want)
		}
	}
}
