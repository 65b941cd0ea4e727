//go:build linux

package view_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/fusefs/view"
	"github.com/utf8fs/utf8fs/fusefs/view/viewtest"
)

// savedFiles returns a view in which each of some files has been given a new inode by a save.
func savedFiles(t *testing.T) (tree *viewtest.Tree, dir string, names []string) {
	var o control.Options
	o.StateDir, dir = t.TempDir(), t.TempDir()
	tree = viewtest.New(t, dir, o)
	numbers := map[uint64]bool{}
	number := func(name string) (inode uint64) {
		mounttest.Must(t, tree.With(name, func(f *view.File) error { inode = f.Attributes().Inode; return nil }))
		return inode
	}
	for i := range 20 {
		name := fmt.Sprint(i, ".c")
		mounttest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(mounttest.Encode("gbk,crlf", mounttest.Chinese)), 0o644))
		before := number(name)
		numbers[before] = true
		for turn := range i%3 + 1 {
			mounttest.Must(t, viewtest.Program{System: tree}.Overwrite(name, fmt.Sprint(mounttest.Chinese, turn)))
		}
		if tree.Forget(); number(name) != before || len(numbers) != i+1 {
			t.Fatalf("%s had the number %d and has %d; there are %d numbers", name, before, number(name), len(numbers))
		}
		names = append(names, name)
	}
	return tree, dir, names
}

func TestTablesShrinkWithTheTree(t *testing.T) {
	for way, remove := range map[string]func(p viewtest.Program, dir, name string) error{
		"unlink": func(p viewtest.Program, _, name string) error { return p.Remove(name) },
		"while it is open": func(p viewtest.Program, _, name string) error {
			f, err := p.Open(name, os.O_RDONLY)
			if err != nil {
				return err
			}
			return errors.Join(p.Remove(name), f.Close())
		},
		"with a second name": func(p viewtest.Program, _, name string) error {
			return errors.Join(p.Link(name, "twin"), p.Remove(name), p.Remove("twin"))
		},
		"by a rename over it": func(p viewtest.Program, _, name string) error {
			return errors.Join(p.TempAndRename(name, "a\n"), p.Remove(name))
		},
		"behind the view": func(p viewtest.Program, dir, name string) error {
			_, err := p.Size(name)
			err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
			if _, gone := p.Size(name); gone == nil {
				return errors.New("it is still there")
			}
			return err
		},
	} {
		t.Run(way, func(t *testing.T) {
			tree, dir, names := savedFiles(t)
			for _, name := range names {
				mounttest.Must(t, remove(viewtest.Program{System: tree}, dir, name))
			}
			if tree.Forget(); tree.FS.Entries() != 0 {
				t.Errorf("%d entries are left", tree.FS.Entries())
			}
		})
	}
}
