package fusefs_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

// These tests are about what is left when the server is killed, or short of memory or of a state folder.

func TestOpenLogsOutliveAKill(t *testing.T) {
	tree := mounttest.Mounted(t, amongGBK(files{"added.c": gbkFile.stored, "emptied.c": gbkFile.stored}))
	openIn(tree, "added.c", appendTo).put(gbkLine.view)
	openIn(tree, "emptied.c", overwrite).put(gbkLine.view)
	openIn(tree, "new.c", os.O_WRONLY|os.O_CREATE).put(gbkLine.view)
	holds := func(name string) bool {
		text, _ := os.ReadFile(name)
		return string(text) == gbkLine.view
	}
	tree.Eventually("all three were on disk", func() bool {
		kept, _ := filepath.Glob(filepath.Join(tree.StateDir(), "kept", "*"))
		return slices.ContainsFunc(kept, holds) && tree.Stored("new.c") == gbkLine.stored && tree.Stored("added.c") != gbkFile.stored
	})
	tree.Kill()
	tree.Mount()
	wantSides(tree, "added.c", gbkFile.plus(gbkLine))
	wantSides(tree, "new.c", gbkLine)
	wantSides(tree, "emptied.c", gbkFile)
	if log := tree.Log(records.Notice); len(log) != 1 || log[0].Path != "emptied.c" || !holds(log[0].Kept) {
		t.Errorf("the notices are %+v", log)
	}
}

func TestRemovalsOutliveAKill(t *testing.T) {
	t.Parallel()
	tree := mounttest.Mounted(t, files{"d/removed.c": gbkFile.stored, "replaced.c": gbkFile.stored, "j.c": sjisFile.stored, "out.c": gbkFile.stored})
	tree.Sh("rm -r d; mv j.c replaced.c; mv out.c ..")
	tree.Kill()
	tree.Run(tree.Source, "utf8fs undo d replaced.c")
	tree.Mount()
	tree.Sh("mv ../out.c .")
	for _, name := range []string{"d/removed.c", "replaced.c", "out.c"} {
		wantSides(tree, name, gbkFile)
	}
}

func TestMemoryLimit(t *testing.T) {
	t.Parallel()
	large := inGBK(strings.Repeat(mounttest.Chinese, 1000))
	large = sides{strings.Repeat(large.view, 200), strings.Repeat(large.stored, 200)} // 30 MB
	tree := mounttest.New(t, amongGBK(files{"f.c": gbkFile.stored, "large.c": large.stored}))
	tree.Env = append(tree.Env, "GOMEMLIMIT=150MiB")
	tree.Mount()
	runChecked(tree, tree.Dir, `fails_with 'too large' 'truncate -s 1G f.c'
		fails_with 'too large' 'echo a | dd of=large.c conv=notrunc'
		fails_with 'too large' 'echo a > t; mv t large.c'
		echo '// 新增' >> large.c; { echo a; cat large.c large.c; } > log.c; sed -i s/80/90/ f.c`)
	wantRefusal(tree, records.TooLarge)
	wantSides(tree, "f.c", gbkFile.with("80", "90"))
	large = large.plus(gbkLine)
	if tree.Stored("large.c") != large.stored || tree.Stored("log.c") != "a\r\n"+large.stored+large.stored {
		t.Error("the large files are not what was written")
	}
}

func TestAppendNeedsNoMemorySetAside(t *testing.T) {
	t.Parallel()
	tree := mounttest.New(t, justGBK)
	tree.Env = append(tree.Env, "GOMEMLIMIT=48MiB")
	tree.Mount()
	tree.Sh(`yes '// 新增' | head -n 1000000 >> f.c`)
	if tree.Stored("f.c") != gbkFile.stored+strings.Repeat(gbkLine.stored, 1000000) {
		t.Error("the file is not what was written")
	}
}

func TestStateFolderThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	tree := mounttest.New(t, files{"f.c": gbkFile.stored, "u.md": "é\n"})
	runChecked(tree, tree.Root, `touch file; export XDG_STATE_HOME=$PWD/file; trap 'cd; fusermount3 -uzq mnt || true' EXIT
		utf8fs mount --read-only src mnt 2>said; refused 'grep refused said'; grep -q 读取 mnt/f.c; utf8fs unmount mnt
		utf8fs mount src mnt 2>&1 | grep 'state folder cannot be written'; cd mnt
		grep -q 读取 f.c; echo ✅ >> u.md; echo 新增 > ../new
		for save in 'cat ../new > f.c' 'cat ../new >> f.c' 'sed -i 1d f.c' 'install ../new f.c'; do refused "$save"; done
		xattr user.utf8fs.refusal f.c | grep -q state; cd ..; utf8fs unmount mnt`)
	if tree.Stored("f.c") != gbkFile.stored || tree.Stored("u.md") != "é\n✅\n" {
		t.Errorf("the source has %q and %q", tree.Stored("f.c"), tree.Stored("u.md"))
	}
}
