package torture

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// TestStressNames moves files and folders about while they are saved and read,
// which takes the mount's locks in every order.
func TestStressNames(t *testing.T) {
	e := newEditions("gbk,crlf", 70, 70, 70)
	tree := mounttest.New(t, nil, "--rule", "*=gbk,crlf")
	folders := []string{"x", "y", "x/z", "y/z"}
	anyFolder := func(r *rand.Rand) string { return tree.In(pick(r, folders)) }
	anyFile := func(r *rand.Rand) string { return anyFolder(r) + pick(r, []string{"/a.c", "/b.c"}) }
	tree.Put("x/a.c", e.bytes(0))
	tree.Mount()
	idle, c, stream := descriptors(tree), newCrowd(tree), 0
	for _, job := range []struct {
		name string
		do   func(r *rand.Rand, turn int) error
	}{
		{"save in place", func(r *rand.Rand, turn int) error { return overwriteThenTruncate(anyFile(r), e.view(turn)) }},
		{"save by rename", func(r *rand.Rand, turn int) error {
			return renameFrom(tree.In(fmt.Sprint("temp", r.Uint64())), anyFile(r), e.view(turn))
		}},
		{"read", func(r *rand.Rand, turn int) error { return readAndCheck(anyFile(r), turn, e.lines) }},
		{"rename", func(r *rand.Rand, _ int) error { return unix.Rename(anyFile(r), anyFile(r)) }},
		{"link", func(r *rand.Rand, _ int) error { return os.Link(anyFile(r), anyFile(r)) }},
		{"unlink", func(r *rand.Rand, _ int) error { time.Sleep(5 * time.Millisecond); return unix.Unlink(anyFile(r)) }},
		{"move a folder", func(r *rand.Rand, _ int) error {
			return errors.Join(unlessRaced(unix.Rename(anyFolder(r), anyFolder(r))), unlessRaced(unix.Mkdir(anyFolder(r), 0o755)))
		}},
		{"list", func(r *rand.Rand, _ int) error { _, err := os.ReadDir(anyFolder(r)); return err }},
	} {
		for range 2 {
			stream++
			r := random(stream)
			c.repeat(job.name, func(turn int) error { return unlessRaced(job.do(r, turn)) })
		}
	}
	time.Sleep(*stressTime / 2)
	c.stop()

	must(t, filepath.WalkDir(tree.Source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(path, tree.Source)
		view := tree.View(name)
		tree.Want(name, view, gbk(view))
		return e.whole(view)
	}))
	const list = `find . | sort`
	must(t, difference(tree.Sh(list), tree.Run(tree.Source, list)))
	tree.Eventually("the server closed its files", func() bool { return descriptors(tree) <= idle })
}

// unlessRaced drops the errors that any file system gives when names change at random.
func unlessRaced(err error) error {
	for _, errno := range []unix.Errno{unix.ENOENT, unix.EEXIST, unix.ENOTEMPTY, unix.EINVAL} {
		if errors.Is(err, errno) {
			return nil
		}
	}
	return err
}
