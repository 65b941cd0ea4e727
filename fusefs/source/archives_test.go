package source_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/archivetest"
	"github.com/utf8fs/utf8fs/records"
)

func orPanic[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// shelfOf opens a new folder of files, or one of them, as a source.
func shelfOf(t *testing.T, root string, files ...archivetest.File) *source.Source {
	dir := t.TempDir()
	for _, f := range files {
		orPanic(0, os.WriteFile(filepath.Join(dir, f.Name), f.Data, 0o600))
	}
	s := orPanic(source.Open(filepath.Join(dir, root), source.Config{StateDir: t.TempDir()}))
	t.Cleanup(func() { orPanic(0, s.Close()) })
	return s
}

func archiveIn(t *testing.T, s *source.Source, in source.Tree, path, name string) source.Tree {
	reopen := func() (source.File, error) { return in.Open(path) }
	tree := orPanic(s.OpenArchive(name, orPanic(reopen()), reopen))
	t.Cleanup(func() { orPanic(0, tree.Close()) })
	return tree
}

func readIn(tree source.Tree, path string) (string, error) {
	file, err := tree.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, 1<<20))
	return string(data), err
}

func TestArchivesInATreeHaveTheirOwnIDsAndFewDescriptors(t *testing.T) {
	inner := archivetest.LZH(2, "lh5", archivetest.File{Name: "f", Data: []byte("inner")})
	var files []archivetest.File
	for i := range 200 {
		files = append(files, archivetest.File{Name: fmt.Sprint(i), Data: archivetest.Rar4(
			archivetest.File{Name: "f", Data: fmt.Append(nil, i)}, archivetest.File{Name: "a.lzh", Data: inner}, archivetest.File{Name: "unread", Data: inner})})
	}
	s := shelfOf(t, ".", files...)
	before := len(orPanic(os.ReadDir("/dev/fd")))
	var trees []source.Tree
	for _, f := range files {
		outer := archiveIn(t, s, s.Tree, f.Name, f.Name)
		trees = append(trees, outer, archiveIn(t, s, outer, "a.lzh", f.Name+"/a.lzh"))
	}
	numbers := map[uint64]bool{}
	for i, tree := range trees {
		numbers[orPanic(tree.Stat("f")).Ino] = true
		if got, err := readIn(tree, "f"); got != []string{fmt.Sprint(i / 2), "inner"}[i%2] {
			t.Errorf("archive %d reads %q, %v", i, got, err)
		}
	}
	if open := len(orPanic(os.ReadDir("/dev/fd"))) - before; len(numbers) != len(trees) || open > 70 {
		t.Errorf("%d archives have %d inode numbers and %d descriptors", len(trees), len(numbers), open)
	}
	if again := archiveIn(t, s, s.Tree, "199", "199"); orPanic(again.Stat("f")).ID != orPanic(trees[398].Stat("f")).ID {
		t.Error("an archive has other IDs when it is opened again")
	}
	orPanic(0, os.WriteFile(filepath.Join(s.Path, "0"), files[100].Data, 0o600))
	if _, err := readIn(trees[0], "unread"); !errors.Is(err, archive.ErrChanged) {
		t.Errorf("an archive that changed while it was closed gives %v", err)
	}
}

func TestAPinAroundAnArchiveSettlesItsNames(t *testing.T) {
	s := shelfOf(t, ".", archivetest.File{Name: "a.lzh", Data: archivetest.LZH(0, "lh0", archivetest.File{Name: "\x93\x8c\x8b\x9e"})})
	orPanic(0, s.State.Pin(s.Path, codec.GBK))
	if got := orPanic(archiveIn(t, s, s.Tree, "a.lzh", "a.lzh").List("."))[0].Name; got != "搶嫗" {
		t.Errorf("got %q", got)
	}
}

func TestDamageThatReadersFindTogetherIsLogged(t *testing.T) {
	var files []archivetest.File
	r := archivetest.Rar5{Sums: map[string][]byte{}}
	for i := range 50 {
		files, r.Sums[fmt.Sprint(i)] = append(files, archivetest.File{Name: fmt.Sprint(i), Data: []byte("data")}), make([]byte, 4)
	}
	s := shelfOf(t, "a.rar", archivetest.File{Name: "a.rar", Data: r.Pack(files...)})
	var readers sync.WaitGroup
	for i := range 2 * len(files) {
		readers.Go(func() { _, _ = readIn(s.Tree, files[i/2].Name) })
	}
	readers.Wait()
	logged := 0
	orPanic(0, s.Log.Read(s.Path, func(records.Entry) { logged++ }))
	if logged != len(files) {
		t.Errorf("%d damaged entries made %d notices", len(files), logged)
	}
}
