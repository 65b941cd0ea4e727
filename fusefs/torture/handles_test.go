package torture

import (
	"errors"
	"os"
	"testing"

	"github.com/utf8fs/utf8fs/internal/mounttest"
)

// These finds of the model test need two writers at once.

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
