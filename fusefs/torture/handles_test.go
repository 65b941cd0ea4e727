package torture

import (
	"errors"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// These finds of the model test are about files that are held open for writing.

// A writer goes on from what was the end of the file before another one added to it.
func TestWriteAtFormerEnd(t *testing.T) {
	tree := mountedGBK(t)
	f, end := hold(tree, "a.c", os.O_WRONLY), int64(len(mounttest.Chinese))
	_, err := f.WriteAt([]byte("one\n"), end)
	must(t, errors.Join(err, flush(f), appendTo(tree.In("a.c"), "two\nthree\n")))
	_, err = f.WriteAt([]byte("TWO\n"), end+4)
	must(t, errors.Join(err, f.Close()))
	want := mounttest.Chinese + "one\nTWO\nthree\n"
	tree.Want("a.c", want, gbk(want))
}

func TestMoveKeepsTruncationOfTwoWriters(t *testing.T) {
	tree := mountedGBK(t)
	tree.Put("b.c", gbk(mounttest.Chinese))
	must(t, unlinkAndCreate(tree.In("a.c"), mounttest.Chinese))
	first, second := hold(tree, "a.c", os.O_WRONLY|os.O_TRUNC), hold(tree, "a.c", os.O_WRONLY|os.O_TRUNC)
	must(t, os.Rename(tree.In("a.c"), tree.In("b.c")))
	_, err := first.WriteString("状态\n")
	must(t, errors.Join(err, first.Close(), second.Close()))
	tree.Want("b.c", "状态\n", gbk("状态\n"))
}

// moveAsideOneName leaves a file that was opened as a.c with only its other name, b.c.
func moveAsideOneName(tree *mounttest.Tree) {
	must(tree.T, os.Link(tree.In("a.c"), tree.In("b.c")))
	must(tree.T, os.Rename(tree.In("a.c"), tree.In("a.c~")))
	must(tree.T, os.Remove(tree.In("a.c~")))
}

func TestCloseAfterOneNameIsMovedAside(t *testing.T) {
	tree := mountedGBK(t)
	f := hold(tree, "a.c", os.O_WRONLY|os.O_APPEND)
	moveAsideOneName(tree)
	appendInHalves(t, f, "状态机")
	tree.Want("b.c", mounttest.Chinese+"状态机", gbk(mounttest.Chinese+"状态机"))
}

func TestRuleAfterOneNameIsMovedAside(t *testing.T) {
	tree := mounttest.Mounted(t, mounttest.Files{"a.c": "int a;\n"}, "--rule", "*.c=gbk")
	f := hold(tree, "a.c", os.O_WRONLY|os.O_TRUNC)
	moveAsideOneName(tree)
	_, err := f.WriteString("状态机\n")
	must(t, errors.Join(err, f.Close()))
	tree.Want("b.c", "状态机\n", mounttest.Encode("gbk", "状态机\n"))
}

// appendInHalves closes a duplicate after each half, which may end inside a character.
func appendInHalves(t *testing.T, f *os.File, text string) {
	t.Helper()
	for _, half := range []string{text[:len(text)/2], text[len(text)/2:]} {
		_, err := f.WriteString(half)
		must(t, errors.Join(err, flush(f)))
	}
}

// After a write through a mapping, any handle's close stores the text, but is not its last.
func TestBystanderClosesInMidCharacter(t *testing.T) {
	tree := mountedGBK(t)
	writer, bystander := hold(tree, "a.c", os.O_RDWR), hold(tree, "a.c", os.O_WRONLY)
	pages, err := unix.Mmap(int(writer.Fd()), 0, len(mounttest.Chinese), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err)
	copy(pages, "##")
	must(t, unix.Munmap(pages))
	end := int64(len(mounttest.Chinese))
	_, err = writer.WriteAt([]byte("状"[:1]), end)
	must(t, errors.Join(err, bystander.Close()))
	time.Sleep(50 * time.Millisecond) // nothing shows when the kernel has released it
	_, err = writer.WriteAt([]byte("状"[1:]), end+1)
	must(t, errors.Join(err, writer.Close()))
	want := "##" + mounttest.Chinese[2:] + "状"
	tree.Want("a.c", want, gbk(want))
}

func TestTruncateAfterAppendChoseTheEncoding(t *testing.T) {
	tree := mounttest.Mounted(t, mounttest.Files{"a.c": "int a;\n"}, "--rule", "*.c=gbk")
	f := hold(tree, "a.c", os.O_WRONLY|os.O_APPEND)
	_, err := f.WriteString("// 状态机\n")
	const want = "int a;\n// 状态"
	must(t, errors.Join(err, flush(f), f.Truncate(int64(len(want))), f.Close()))
	tree.Want("a.c", want, mounttest.Encode("gbk", want))
}
