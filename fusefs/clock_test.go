package fusefs_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// withinOneTick mounts a source whose clock is as coarse as FAT's. Its put
// changes a file behind the mount, and leaves all times as they were.
func withinOneTick(t *testing.T, given files, flags ...string) (tree *mounttest.Tree, put func(name, stored string)) {
	t.Parallel()
	tree = mounttest.New(t, given, flags...)
	tree.Unwatched("--ctime-from-mtime", "-o direct_io")
	tick := time.Now().Add(1900 * time.Millisecond).Truncate(10 * time.Millisecond) // ahead, to leave a busy machine time
	stamp := func(name string) { mounttest.Must(t, os.Chtimes(tree.Behind(name), tick, tick)) }
	for name := range given {
		stamp(name)
	}
	stamp(".")
	return tree, func(name, stored string) {
		tree.Put(name, stored)
		stamp(name)
		stamp(".")
	}
}

func TestLegacyNameAppearsWithinOneTick(t *testing.T) {
	tree, put := withinOneTick(t, files{sjis("ソフト一覧表.txt"): "", sjis("説明書.txt"): ""})
	tree.View("説明書.txt")
	put(sjis("追加"), "new\n")
	tree.Eventually("the name showed", func() bool {
		data, _ := os.ReadFile(tree.In("追加"))
		return string(data) == "new\n"
	})
}

func TestReadOnlyMountShowsChangesWithinOneTick(t *testing.T) {
	tree, put := withinOneTick(t, justGBK, "--read-only")
	now := gbkFile.with("80", "90")
	wantNames(t, "the first reader", namesIn(t, tree.Dir), []string{"f.c"})
	tree.View("f.c")
	put("f.c", now.stored)
	put("g.c", "")
	tree.Eventually("the text changed", func() bool { return tree.View("f.c") == now.view })
	tree.Eventually("the listing changed", func() bool { return slices.Contains(namesIn(t, tree.Dir), "g.c") })
}

// A database relies on seeing what the last holder of its lock wrote.
func TestLockShowsChangeWithinOneTick(t *testing.T) {
	tree, put := withinOneTick(t, files{"db": "\x00old"})
	db, err := os.OpenFile(tree.In("db"), os.O_RDWR, 0)
	mounttest.Must(t, err)
	defer db.Close()
	for _, want := range []string{"\x00old", "\x00new"} {
		put("db", want)
		mounttest.Must(t, unix.FcntlFlock(db.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_RDLCK}))
		got := make([]byte, len(want))
		if _, err := db.ReadAt(got, 0); string(got) != want {
			t.Errorf("it reads %q, %v; want %q", got, err, want)
		}
	}
}
