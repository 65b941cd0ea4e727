package torture

import (
	"errors"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/fusefs/view/viewtest"
)

// These are the faults that random operations have found, and their kin, each at its shortest.

func gbk(text string) string { return mounttest.Encode("gbk,crlf", text) }

func mountedGBK(t *testing.T) *mounttest.Tree {
	t.Helper()
	return mounttest.Mounted(t, mounttest.Files{"a.c": gbk(mounttest.Chinese)})
}

func hold(tree *mounttest.Tree, name string, flags int) *os.File {
	tree.T.Helper()
	f, err := open(tree.In(name), flags)
	must(tree.T, err)
	tree.T.Cleanup(func() { _ = f.Close() }) // the test may have closed it
	return f
}

// The server is this process's child, and holds a file of the same name.
func TestEmptyingIsStoredByClose(t *testing.T) {
	tree := mountedGBK(t)
	for range 50 {
		must(t, tree.Write("a.c", mounttest.Chinese))
		must(t, overwrite(tree.In("a.c"), ""))
		if stored := tree.Stored("a.c"); stored != "" {
			t.Fatalf("after close the source has %s", sketch(stored))
		}
	}
}

func TestLinkReplacedBehind(t *testing.T) {
	tree, other := mountedGBK(t), mounttest.Chinese+"int other;\n"
	for range 20 {
		must(t, os.Link(tree.In("a.c"), tree.In("b.c")))
		must(t, tempAndRename(tree.Behind("b.c"), gbk(other)))
		must(t, appendTo(tree.In("b.c"), "int more;\n"))
		tree.Want("b.c", other+"int more;\n", gbk(other+"int more;\n"))
		tree.Want("a.c", mounttest.Chinese, gbk(mounttest.Chinese))
		must(t, os.Remove(tree.In("b.c")))
		if t.Failed() {
			return
		}
	}
}

// The kernel writes a mapping back only up to the size that it last heard.
func TestMappingAfterRefusal(t *testing.T) {
	tree := mountedGBK(t)
	must(t, refused(redirect(tree.In("a.c"), "int first, second;\n"+unmappable)))
	f := hold(tree, "a.c", os.O_RDWR)
	pages, err := unix.Mmap(int(f.Fd()), 0, len(mounttest.Chinese), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err)
	copy(pages[strings.Index(mounttest.Chinese, "80"):], "99")
	must(t, errors.Join(unix.Munmap(pages), f.Close()))
	want := strings.Replace(mounttest.Chinese, "80", "99", 1)
	tree.Want("a.c", want, gbk(want))
}

func TestRedirectToSecondName(t *testing.T) {
	tree := mountedGBK(t)
	must(t, os.Link(tree.In("a.c"), tree.In("b.c")))
	f := hold(tree, "b.c", os.O_WRONLY|os.O_TRUNC)
	must(t, flush(f))
	if stored := tree.Stored("a.c"); stored != gbk(mounttest.Chinese) {
		t.Errorf("before any write the source has %s", sketch(stored))
	}
	must(t, f.Close())
	must(t, redirect(tree.In("b.c"), "状态机"))
	tree.Want("a.c", "状态机", gbk("状态机"))
}

func TestRenameAsideOfSecondName(t *testing.T) {
	const euro = "\xa2\xe3" // a duplicate code
	tree := mounttest.Mounted(t, mounttest.Files{"a.c": gbk(mounttest.Chinese) + euro})
	must(t, os.Link(tree.In("a.c"), tree.In("b.c")))
	must(t, renameAside(tree.In("b.c"), mounttest.Chinese+"€;"))
	tree.Want("b.c", mounttest.Chinese+"€;", gbk(mounttest.Chinese)+euro+";")
}

func TestMoveAfterRefusedCreate(t *testing.T) {
	tree := mountedGBK(t)
	tree.Put("b.c", gbk(mounttest.Chinese+"int b;\n"))
	must(t, refused(unlinkAndCreate(tree.In("a.c"), unmappable)))
	must(t, os.Rename(tree.In("a.c"), tree.In("b.c")))
	tree.Want("b.c", mounttest.Chinese, gbk(mounttest.Chinese))
}

// A write leaves a page that is only partly known, which the kernel reads with no second attempt.
func TestReadAfterShrinkAndWrite(t *testing.T) {
	text := strings.Repeat("plain text\n", 600)
	tree := mounttest.Mounted(t, mounttest.Files{"a.txt": text})
	f := hold(tree, "a.txt", os.O_RDWR)
	for size := len(text) - 100; size > 0; size -= 500 {
		must(t, f.Truncate(int64(size)))
		must(t, overwriteThenTruncate(tree.In("a.txt"), text[:size+10]))
		got := make([]byte, len(text))
		n, err := unix.Pread(int(f.Fd()), got, 0)
		must(t, err)
		must(t, difference(string(got[:n]), text[:size+10]))
	}
}

func TestMoveAfterChangeBehind(t *testing.T) {
	tree := mountedGBK(t)
	tree.Put("b.c", gbk(mounttest.Chinese))
	must(t, unlinkAndCreate(tree.In("a.c"), mounttest.Chinese))
	other := mounttest.Chinese + "int other;\n"
	tree.Put("a.c", gbk(other))
	must(t, os.Rename(tree.In("a.c"), tree.In("b.c")))
	tree.Want("b.c", other, gbk(other))
}

func TestCloseAfterOneNameIsGone(t *testing.T) {
	tree := mountedGBK(t)
	f := hold(tree, "a.c", os.O_WRONLY|os.O_APPEND)
	must(t, errors.Join(os.Link(tree.In("a.c"), tree.In("b.c")), os.Remove(tree.In("a.c"))))
	appendInHalves(t, f, "状态机")
	tree.Want("b.c", mounttest.Chinese+"状态机", gbk(mounttest.Chinese+"状态机"))
}

// Nothing but the remembered form says how a short file is stored.
func TestFormOutlivesTheNameItWasSavedUnder(t *testing.T) {
	const form = "big5,cr"
	tree := mounttest.Mounted(t, mounttest.Files{"a.c": mounttest.Encode(form, strings.Repeat(traditional+"\n", 3))})
	must(t, tree.Write("a.c", "int a;"))
	must(t, os.Link(tree.In("a.c"), tree.In("b.c")))
	for _, text := range []string{"int b;", "int c;"} {
		must(t, tempAndRename(tree.In("a.c"), text))
	}
	tree.Remount()
	must(t, appendTo(tree.In("b.c"), "\n// 功\n"))
	tree.Want("b.c", "int a;\n// 功\n", mounttest.Encode(form, "int a;\n// 功\n"))
}

func TestFormOutlivesANameReplacedBehind(t *testing.T) {
	const form = "big5,cr"
	long := mounttest.Encode(form, strings.Repeat(traditional+"\n", 3))
	tree := mounttest.Mounted(t, mounttest.Files{"a.c": long})
	must(t, tree.Write("a.c", "int a;"))
	must(t, os.Link(tree.In("a.c"), tree.In("b.c")))
	must(t, errors.Join(tempAndRename(tree.Behind("a.c"), long), os.Remove(tree.In("a.c"))))
	tree.Remount()
	must(t, appendTo(tree.In("b.c"), "\n// 功\n"))
	tree.Want("b.c", "int a;\n// 功\n", mounttest.Encode(form, "int a;\n// 功\n"))
}

// Both ends of the old content are still there, as they are in a log that has only grown.
func TestLargeFileGrowsAndChangesInTheMiddle(t *testing.T) {
	old := newEditions("gbk,crlf", 12_000).view(0)
	middle := len(old) / 2
	text := old[:middle] + strings.Replace(old[middle:], "读取配置", "readconf", 50) + "int added;\n"
	for name, change := range map[string]func(*mounttest.Tree) error{
		"behind the mount":  func(tree *mounttest.Tree) error { return overwrite(tree.Behind("a.c"), gbk(text)) },
		"through the mount": func(tree *mounttest.Tree) error { return overwrite(tree.In("a.c"), text) },
	} {
		t.Run(name, func(t *testing.T) {
			tree := mounttest.Mounted(t, mounttest.Files{"a.c": gbk(old)})
			must(t, os.Link(tree.In("a.c"), tree.In("b.c"))) // so that a save keeps the inode
			must(t, difference(tree.View("a.c"), old))
			must(t, change(tree))
			size, err := viewtest.Descriptor{File: hold(tree, "a.c", os.O_RDONLY)}.Size()
			must(t, wantSize(size, err, text))
			must(t, difference(tree.View("a.c"), text))
		})
	}
}

func TestMappingOutlivesItsDescriptor(t *testing.T) {
	tree := mountedGBK(t)
	f := hold(tree, "a.c", os.O_RDWR)
	pages, err := unix.Mmap(int(f.Fd()), 0, len(mounttest.Chinese), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, errors.Join(err, f.Close()))
	copy(pages[strings.Index(mounttest.Chinese, "读取"):], "写入")
	must(t, unix.Munmap(pages))
	want := strings.Replace(mounttest.Chinese, "读取", "写入", 1)
	tree.Eventually("the change was stored", func() bool { return tree.Stored("a.c") == gbk(want) })
	tree.Want("a.c", want, gbk(want))
}

// The refused text is shorter than the file, and is the last size that the kernel heard.
func TestHeldReaderAfterRefusal(t *testing.T) {
	tree := mountedGBK(t)
	reader, got := hold(tree, "a.c", os.O_RDONLY), make([]byte, 1000)
	for range 10 * *changes {
		f := hold(tree, "a.c", os.O_WRONLY|os.O_TRUNC)
		_, err := f.WriteString("int")
		must(t, err)
		_, err = f.WriteString(unmappable)
		must(t, refused(err))
		n, err := unix.Pread(int(reader.Fd()), got, 0)
		must(t, errors.Join(err, difference(string(got[:max(n, 0)]), mounttest.Chinese)))
		must(t, refused(f.Close()))
	}
}
