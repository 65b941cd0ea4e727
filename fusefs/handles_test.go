package fusefs_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// These tests hold descriptors, so they run alone: a process that another test
// started would close its copy of them, and the mount would see that.

// opened is an open file whose failures end the test.
type opened struct {
	*os.File
	t testing.TB
}

func openIn(tree *mounttest.Tree, name string, flags int) opened {
	tree.T.Helper()
	f, err := os.OpenFile(tree.In(name), flags, 0o644)
	mounttest.Must(tree.T, err)
	tree.T.Cleanup(func() { _ = f.Close() })
	return opened{f, tree.T}
}

func (f opened) put(text string) opened {
	f.t.Helper()
	mounttest.Must(f.t, f.try(text))
	return f
}

func (f opened) try(text string) error {
	_, err := f.WriteString(text)
	return err
}

func (f opened) done() {
	f.t.Helper()
	mounttest.Must(f.t, f.Close())
}

// flush closes a duplicate, as a child's exit does.
func (f opened) flush() opened {
	f.t.Helper()
	twin, err := unix.Dup(int(f.Fd()))
	mounttest.Must(f.t, err)
	mounttest.Must(f.t, unix.Close(twin))
	return f
}

func (f opened) reads(want string) {
	f.t.Helper()
	got, err := io.ReadAll(io.NewSectionReader(f, 0, 1<<30))
	mounttest.Must(f.t, err)
	info, err := f.Stat()
	mounttest.Must(f.t, err)
	if string(got) != want || info.Size() != int64(len(want)) {
		f.t.Errorf("the handle reads %.300q with the size %d, want %.300q", got, info.Size(), want)
	}
}

func (f opened) mapped(size int) []byte {
	f.t.Helper()
	pages, err := unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	mounttest.Must(f.t, err)
	return pages
}

const (
	overwrite = os.O_WRONLY | os.O_TRUNC
	appendTo  = os.O_WRONLY | os.O_APPEND
	create    = os.O_RDWR | os.O_CREATE
)

// eachOnGBKFile runs every row on its own f.c, which has GBK neighbours.
func eachOnGBKFile(t *testing.T, rows map[string]func(*testing.T, *mounttest.Tree)) {
	mount := mounttest.Mounted(t, nil)
	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			tree := mount.Folder(t, amongGBK(justGBK))
			row(t, tree)
			wantNoLitter(tree)
		})
	}
}

func TestOneHandle(t *testing.T) {
	eachOnGBKFile(t, map[string]func(*testing.T, *mounttest.Tree){
		"a refusal fails all that follows": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", overwrite).put("新\n")
			wantErrno(t, "write", f.try("✅"), unix.EIO)
			wantSides(tree, "f.c", gbkFile)
			wantErrno(t, "later write", f.try("a"), unix.EIO)
			wantErrno(t, "ftruncate", f.Truncate(0), unix.EIO)
			wantErrno(t, "fsync", f.Sync(), unix.EIO)
			wantErrno(t, "rename", os.Rename(tree.In("f.c"), tree.In("n1.c")), unix.EIO)
			wantErrno(t, "close", f.Close(), unix.EIO)
			wantSides(tree, "f.c", gbkFile)
		},
		"a refused handle reads the old text": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", os.O_RDWR)
			f.reads(gbkFile.view)
			wantErrno(t, "write", f.try("✅✅✅"), unix.EIO)
			f.reads(gbkFile.view)
			wantSides(tree, "f.c", gbkFile)
		},
		"a refused character arrives in pieces": func(t *testing.T, tree *mounttest.Tree) {
			wantErrno(t, "write", openIn(tree, "f.c", appendTo).put("\xe2").put("\x9c").try("\x85"), unix.EIO)
			wantSides(tree, "f.c", gbkFile)
		},
		"a cut character fails the close": func(t *testing.T, tree *mounttest.Tree) {
			wantErrno(t, "close", openIn(tree, "f.c", overwrite).put("a\xe6\x96").Close(), unix.EIO)
			wantSides(tree, "f.c", gbkFile)
		},
		"an overwrite that leaves half a character": func(t *testing.T, tree *mounttest.Tree) {
			wantErrno(t, "close", openIn(tree, "f.c", os.O_RDWR).put("abcd").Close(), unix.EIO)
			wantSides(tree, "f.c", gbkFile)
		},
		"fsynced data stays": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", overwrite).put(gbkLine.view)
			mounttest.Must(t, f.Sync())
			wantSides(tree, "f.c", gbkLine)
			wantErrno(t, "write", f.put("a").flush().try("✅"), unix.EIO)
			wantSides(tree, "f.c", gbkLine)
		},
		"a truncation waits for the last close": func(_ *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", overwrite).flush()
			tree.Want("f.c", "", gbkFile.stored)
			f.done()
			wantSides(tree, "f.c", sides{})
		},
		"the source changes at a close": func(_ *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", overwrite).put(gbkLine.view)
			tree.Want("f.c", gbkLine.view, gbkFile.stored)
			f.flush()
			wantSides(tree, "f.c", gbkLine)
			f.put(euroLine.view).done()
			if got := tree.View("f.c"); got != gbkLine.view+euroLine.view {
				tree.T.Errorf("it reads %q", got)
			}
		},
		"the splice uses the bytes from before the open": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", overwrite).put("a\n").flush()
			_, err := f.WriteAt([]byte(gbkFile.view), 0)
			mounttest.Must(t, err)
			f.done()
			wantSides(tree, "f.c", gbkFile)
		},
		"a handle reads its own writes": func(_ *testing.T, tree *mounttest.Tree) {
			for _, name := range []string{"f.c", "new.c"} {
				f := openIn(tree, name, create|os.O_TRUNC).put(gbkLine.view)
				f.reads(gbkLine.view)
				f.flush().put("a\n").reads(gbkLine.view + "a\n")
				f.done()
				wantSides(tree, name, gbkLine.plus(inGBK("a\n")))
			}
		},
		"written CRLFs between closes": func(_ *testing.T, tree *mounttest.Tree) {
			openIn(tree, "f.c", overwrite).put("a\r\n").flush().put("新\r\n").flush().put("b\r\n").done()
			wantSides(tree, "f.c", inGBK("a\n新\nb\n"))
		},
		"a log reaches the source while it is open": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", appendTo).put(gbkLine.view)
			tree.Eventually("the line was stored", func() bool { return tree.Stored("f.c") == gbkFile.stored+gbkLine.stored })
			wantErrno(t, "write", f.try("✅"), unix.EIO)
			wantSides(tree, "f.c", gbkFile.plus(gbkLine))
		},
		"so does a new log": func(_ *testing.T, tree *mounttest.Tree) {
			openIn(tree, "new.c", create).put(gbkLine.view)
			tree.Eventually("the line was stored", func() bool { return tree.Stored("new.c") == gbkLine.stored })
		},
		"an append stays in the same inode": func(_ *testing.T, tree *mounttest.Tree) {
			runChecked(tree, tree.Dir, `was=$(stat -c %i "$SRC/f.c"); echo 新 >> f.c; same "$(stat -c %i "$SRC/f.c")" $was`)
		},
	})
}

func TestSeveralHandles(t *testing.T) {
	eachOnGBKFile(t, map[string]func(*testing.T, *mounttest.Tree){
		"a reader sees a save": func(_ *testing.T, tree *mounttest.Tree) {
			reader := openIn(tree, "f.c", os.O_RDONLY)
			reader.reads(gbkFile.view)
			openIn(tree, "f.c", overwrite).put(gbkLine.view).done()
			reader.reads(gbkLine.view)
			openIn(tree, "f.c", overwrite).put("// 增新\n").done()
			reader.reads("// 增新\n")
		},
		"a reader keeps a file that is replaced": func(_ *testing.T, tree *mounttest.Tree) {
			for _, replace := range []string{"sed -i 1d f.c", "sed -i.bak 1d f.c", "rm f.c"} {
				reader, was := openIn(tree, "f.c", os.O_RDONLY), tree.View("f.c")
				tree.Sh(replace)
				reader.reads(was)
			}
		},
		"appends interleave": func(_ *testing.T, tree *mounttest.Tree) {
			a, b := openIn(tree, "f.c", appendTo), openIn(tree, "f.c", appendTo)
			a.put("甲\n")
			b.put("乙\n")
			a.put("丙\n").done()
			b.put("丁\n").done()
			wantSides(tree, "f.c", gbkFile.plus(inGBK("甲\n乙\n丙\n丁\n")))
		},
		"another's append survives a refusal": func(t *testing.T, tree *mounttest.Tree) {
			a, b := openIn(tree, "f.c", appendTo).put("甲\n"), openIn(tree, "f.c", appendTo)
			wantErrno(t, "write", b.try("✅"), unix.EIO)
			a.put("乙\n").done()
			wantSides(tree, "f.c", gbkFile.plus(inGBK("甲\n乙\n")))
		},
		"another's finished save survives a refusal": func(t *testing.T, tree *mounttest.Tree) {
			for _, save := range []string{"echo '// 新增' > f.c", "echo '// 新增' > t; mv t f.c"} {
				tree.Put("f.c", gbkFile.stored)
				slow := openIn(tree, "f.c", overwrite).put("a\n").flush()
				tree.Sh(save)
				wantErrno(t, "write", slow.try("✅"), unix.EIO)
				wantSides(tree, "f.c", gbkLine)
			}
		},
		"two writers change different places": func(t *testing.T, tree *mounttest.Tree) {
			a, b := openIn(tree, "f.c", os.O_RDWR), openIn(tree, "f.c", os.O_RDWR)
			_, err := b.WriteAt([]byte("90"), int64(strings.Index(gbkFile.view, "80")))
			mounttest.Must(t, err)
			a.put("##").done()
			b.done()
			wantSides(tree, "f.c", gbkFile.with("80", "90").with("// €", "## €").with("// \xa2", "## \xa2"))
		},
		"a log is emptied under its writer": func(_ *testing.T, tree *mounttest.Tree) {
			log := openIn(tree, "f.c", appendTo).put("旧\n")
			tree.Sh("cp f.c f.1; : > f.c")
			wantSides(tree, "f.1", gbkFile.plus(inGBK("旧\n")))
			log.put(gbkLine.view).done()
			wantSides(tree, "f.c", gbkLine)
		},
		"an idle writer does not hold back a save": func(_ *testing.T, tree *mounttest.Tree) {
			openIn(tree, "f.c", appendTo).put("a\n").flush()
			tree.Sh(": > f.c")
			wantSides(tree, "f.c", sides{})
		},
		"renamed while it is written": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", appendTo).put("甲\n")
			mounttest.Must(t, os.Rename(tree.In("f.c"), tree.In("g.md")))
			f.put("乙\n").done()
			wantSides(tree, "g.md", gbkFile.plus(inGBK("甲\n乙\n")))
			tree.Sh(`[ ! -e f.c ] && [ ! -e "$SRC/f.c" ]`)
		},
		"its folder is renamed": func(_ *testing.T, tree *mounttest.Tree) {
			tree.Put("d/f.c", gbkFile.stored)
			f := openIn(tree, "d/f.c", overwrite).put("// ")
			tree.Sh("mv d e")
			f.put("新增\n").done()
			wantSides(tree, "e/f.c", gbkLine)
		},
		"unlinked while it is written": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", os.O_RDWR|os.O_APPEND).put("甲\n")
			mounttest.Must(t, os.Remove(tree.In("f.c")))
			f.put("乙\n").flush().reads(gbkFile.view + "甲\n乙\n")
			f.done()
			tree.Sh(`[ ! -e f.c ] && [ ! -e "$SRC/f.c" ]`)
		},
		"a scratch file with no name": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "scratch.c", create)
			mounttest.Must(t, os.Remove(f.Name()))
			f.put("✅\r\n").flush().reads("✅\r\n")
			f.done()
		},
		"a temp file is written after its rename": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "t", create).put(euroLine.view)
			mounttest.Must(t, os.Rename(tree.In("t"), tree.In("f.c")))
			f.put(gbkLine.view).done()
			wantSides(tree, "f.c", euroLine.plus(gbkLine))
		},
		"a temp file is refused after its rename": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "t", create)
			mounttest.Must(t, os.Rename(tree.In("t"), tree.In("f.c")))
			wantErrno(t, "write", f.try("✅"), unix.EIO)
			wantSides(tree, "f.c", gbkFile)
		},
	})
}
