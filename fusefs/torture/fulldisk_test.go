package torture

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/fusefs/view/viewtest"
)

// smallDisk mounts a tmpfs on dir, and returns a function that leaves only some pages of it free.
func smallDisk(tree *mounttest.Tree, dir string) (leave func(pages int)) {
	if os.Geteuid() != 0 {
		tree.T.Skip("only root can mount a tmpfs")
	}
	must(tree.T, os.MkdirAll(dir, 0o755))
	tree.Run(dir, `mount -t tmpfs -o size=1m,huge=never tmpfs "$PWD"`)
	tree.T.Cleanup(func() { tree.Run("/", "umount -l "+dir) })
	filler := filepath.Join(dir, "filler")
	return func(pages int) {
		if err := overwrite(filler, strings.Repeat("x", 1<<20+1)); !errors.Is(err, unix.ENOSPC) {
			tree.T.Fatalf("filling the disk gave %v", err)
		}
		info, err := os.Stat(filler)
		must(tree.T, err)
		must(tree.T, os.Truncate(filler, max(0, info.Size()-int64(pages*os.Getpagesize()))))
	}
}

// TestFullDisk saves with more and more room, so that each step of a save meets the end of the disk.
func TestFullDisk(t *testing.T) {
	ways := slices.Concat(viewtest.InPlace, viewtest.Anew, []viewtest.Way{appending, {Name: "linked", Save: viewtest.Program.Overwrite}})
	for _, disk := range []string{"src", "state"} {
		for _, way := range ways {
			t.Run(disk+"/"+way.Name, func(t *testing.T) {
				tree := mounttest.New(t, nil)
				leave := smallDisk(tree, filepath.Join(tree.Root, disk))
				tree.Mount()
				var err error
				for _, pages := range []int{0, 1, 2, 4, 6, 8, 12, 100} {
					err = saveWithRoom(tree, way, fmt.Sprintf("room%d.c", pages), func() { leave(pages) })
					leave(200)
				}
				if err != nil {
					t.Errorf("with room enough the save failed: %v", err)
				}
				wantNoTemps(tree)
			})
		}
	}
}

// saveWithRoom wants the file wholly new if the save succeeds, and wholly old if it fails.
func saveWithRoom(tree *mounttest.Tree, way viewtest.Way, name string, fill func()) error {
	e := newEditions("gbk,crlf", 150, 300)
	tree.Put(name, e.bytes(0))
	if way.Name == "linked" {
		must(tree.T, os.Link(tree.Behind(name), tree.Behind(name+".link")))
	}
	fill()
	err, want := way.Save(program, tree.In(name), e.view(1)), e.view(1)
	switch {
	case err != nil && !errors.Is(err, unix.ENOSPC) && !errors.Is(err, unix.EIO):
		tree.T.Errorf("%s: the save failed with %v", name, err)
		fallthrough
	case err != nil:
		want = e.view(0)
	case way.Name == "append":
		want = e.view(0) + e.view(1)
	}
	if stored := tree.Stored(name); stored != gbk(want) {
		tree.T.Errorf("%s: the save gave %v, and the source has %s", name, err, sketch(stored))
	} else {
		tree.Want(name, want, stored)
	}
	must(tree.T, os.Remove(tree.Behind(name)))
	return err
}
