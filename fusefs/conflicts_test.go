package fusefs_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

func TestConflicts(t *testing.T) {
	theirs := gbkFile.with("80", "90")
	rows := map[string]func(*testing.T, *mounttest.Tree){}
	for how, change := range changesBehind {
		refused := func(t *testing.T, tree *mounttest.Tree, err error) {
			t.Helper()
			wantErrno(t, "the save", err, unix.EIO)
			wantSides(tree, "f.c", theirs)
			if kept, err := os.ReadFile(wantRefusal(tree, records.Conflict).Kept); !strings.Contains(string(kept), gbkLine.view) {
				t.Errorf("the text was not kept: %q, %v", kept, err)
			}
		}
		rows[how+", before the close"] = func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", overwrite).put(gbkLine.view)
			change(tree, "f.c", theirs.stored)
			refused(t, tree, f.Close())
		}
		rows[how+", before the write"] = func(t *testing.T, tree *mounttest.Tree) {
			f := openIn(tree, "f.c", os.O_RDWR)
			f.reads(gbkFile.view)
			change(tree, "f.c", theirs.stored)
			_ = f.try(gbkLine.view) // the close fails either way
			refused(t, tree, f.Close())
		}
		rows[how+", before the rename"] = func(t *testing.T, tree *mounttest.Tree) {
			tree.View("f.c")
			openIn(tree, "tmp", create).put(gbkLine.view).done()
			time.Sleep(20 * time.Millisecond) // past a tick of the source's clock
			change(tree, "f.c", theirs.stored)
			refused(t, tree, os.Rename(tree.In("tmp"), tree.In("f.c")))
		}
	}
	// Until the save has read the old bytes, such a change looks like a chmod.
	delete(rows, "with old times, before the write")
	delete(rows, "with old times, before the rename")
	rows["removed"] = func(t *testing.T, tree *mounttest.Tree) {
		f := openIn(tree, "f.c", overwrite).put(gbkLine.view)
		mounttest.Must(t, os.Remove(tree.Behind("f.c")))
		wantErrno(t, "close", f.Close(), unix.EIO)
		wantRefusal(tree, records.Conflict)
	}
	rows["chmod and touch are none"] = func(_ *testing.T, tree *mounttest.Tree) {
		f := openIn(tree, "f.c", overwrite).put(gbkLine.view)
		mounttest.Must(tree.T, os.Chmod(tree.Behind("f.c"), 0o600))
		mounttest.Must(tree.T, os.Chtimes(tree.Behind("f.c"), time.Now(), time.Now()))
		f.done()
		wantSides(tree, "f.c", gbkLine)
		runChecked(tree, tree.Source, `same "$(stat -c %a f.c)" 600`)
	}
	rows["two appends are none"] = func(_ *testing.T, tree *mounttest.Tree) {
		f := openIn(tree, "f.c", appendTo).put("甲\n").flush()
		tree.Run(tree.Source, `printf 'b\r\n' >> f.c`)
		f.put("乙\n").done()
		wantSides(tree, "f.c", gbkFile.plus(inGBK("甲\nb\n乙\n")))
	}
	eachOnGBKFile(t, rows)
}

func TestTwoMounts(t *testing.T) {
	one := mounttest.Mounted(t, justGBK)
	two := one.Beside()
	wantSides(two, "f.c", gbkFile)
	one.Sh("echo 状态 > f.c")
	wantSides(two, "f.c", inGBK("状态\n"))
	two.Sh("sed -i s/状态/模式/ f.c")
	wantSides(one, "f.c", inGBK("模式\n"))
	one.Sh("utf8fs undo f.c")
	wantSides(two, "f.c", inGBK("状态\n"))

	slow := openIn(one, "f.c", overwrite).put("慢\n")
	mounttest.Must(t, two.Write("f.c", gbkLine.view))
	wantErrno(t, "close", slow.Close(), unix.EIO)
	wantSides(one, "f.c", gbkLine)

	runChecked(one, one.Root, `for m in mnt mnt2; do for i in $(seq 40); do echo "$m 第 $i 行" >> $m/f.c; done & done; wait
		same "$(iconv -f gbk src/f.c | sort -u | grep -c $'行\r$')" 80`)
	one.Sh("utf8fs pin f.c gb18030")
	mounttest.Must(t, two.Write("f.c", "😀\n"))
	wantSides(one, "f.c", inForm("gb18030,crlf", "😀\n"))
}
