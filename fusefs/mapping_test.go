package fusefs_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

func TestMappedWrites(t *testing.T) {
	at := strings.Index(gbkFile.view, "80")
	eachOnGBKFile(t, map[string]func(*testing.T, *mounttest.Tree){
		"before the close": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", os.O_RDWR)
			pages := f.mapped(len(gbkFile.view))
			pages[at] = '9'
			mounttest.Must(t, unix.Munmap(pages))
			f.done()
			wantSides(tree, "f.c", gbkFile.with("80", "90"))
		},
		"after the close": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", os.O_RDWR)
			pages := f.mapped(len(gbkFile.view))
			f.done()
			pages[at] = '9'
			mounttest.Must(t, unix.Msync(pages, unix.MS_SYNC))
			wantSides(tree, "f.c", gbkFile.with("80", "90"))
			pages[at] = '7'
			mounttest.Must(t, unix.Munmap(pages))
			tree.Eventually("the page was stored", func() bool { return tree.Stored("f.c") == gbkFile.with("80", "70").stored })
		},
		"a file that is open for appending": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", os.O_RDWR|os.O_APPEND)
			pages, err := unix.Mmap(int(f.Fd()), 0, len(gbkFile.view), unix.PROT_READ, unix.MAP_SHARED)
			mounttest.Must(t, err)
			if string(pages) != gbkFile.view {
				t.Errorf("the mapping holds %q", pages)
			}
			mounttest.Must(t, unix.Munmap(pages))
			tree.Put("f.c", gbkFile.plus(inGBK("behind\n")).stored)
			want := gbkFile.plus(inGBK("behind\n")).plus(gbkLine)
			f.put(gbkLine.view).reads(want.view)
			f.done()
			wantSides(tree, "f.c", want)
		},
		"refused": func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", os.O_RDWR)
			pages := f.mapped(len(gbkFile.view))
			copy(pages, "✅")
			wantErrno(t, "msync", unix.Msync(pages, unix.MS_SYNC), unix.EIO)
			mounttest.Must(t, unix.Munmap(pages))
			wantErrno(t, "close", f.Close(), unix.EIO)
			wantSides(tree, "f.c", gbkFile)
			wantRefusal(tree, "unmappable")
		},
		"a file that is sized, then filled": func(t *testing.T, tree *mounttest.Tree) {
			for _, name := range []string{"f.c", "new.c"} {
				f := openIn(tree, name, create|os.O_TRUNC)
				mounttest.Must(t, f.Truncate(int64(len(gbkLine.view))))
				pages := f.mapped(len(gbkLine.view))
				copy(pages, gbkLine.view)
				mounttest.Must(t, unix.Munmap(pages))
				f.done()
				wantSides(tree, name, gbkLine)
			}
		},
	})
}
