package fusefs_test

import (
	"os"
	"sync/atomic"
	"testing"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// slowDisk is a file system that stops answering once it is asked to open a file.
type slowDisk struct {
	fuse.RawFileSystem
	paused  atomic.Bool
	resumed chan struct{}
}

func (d *slowDisk) wait() {
	if d.paused.Load() {
		<-d.resumed
	}
}

func (d *slowDisk) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	d.paused.Store(true)
	d.wait()
	return d.RawFileSystem.Open(cancel, in, out)
}

func (d *slowDisk) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	d.wait()
	return d.RawFileSystem.Lookup(cancel, in, name, out)
}

func (d *slowDisk) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	d.wait()
	return d.RawFileSystem.GetAttr(cancel, in, out)
}

func (d *slowDisk) OpenDir(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	d.wait()
	return d.RawFileSystem.OpenDir(cancel, in, out)
}

func TestPausedSubmountStallsNothingElse(t *testing.T) {
	t.Parallel()
	tree := mounttest.New(t, files{"src/f.c": gbkFile.stored, "src/short.c": inGBK("// 状态\n").stored, "../disk/slow.c": gbkFile.stored})
	mounttest.Must(t, os.Mkdir(tree.Behind("slow"), 0o755))
	root, err := fs.NewLoopbackRoot(tree.Behind("../disk"))
	mounttest.Must(t, err)
	disk := &slowDisk{RawFileSystem: fs.NewNodeFS(root, &fs.Options{}), resumed: make(chan struct{})}
	server, err := fuse.NewServer(disk, tree.Behind("slow"), &fuse.MountOptions{DirectMount: os.Geteuid() == 0})
	mounttest.Must(t, err)
	go server.Serve()
	tree.Mount()

	read := make(chan string, 1)
	go func() {
		out, _ := tree.Try(tree.Dir, "cat slow/slow.c")
		read <- out
	}()
	defer func() {
		close(disk.resumed)
		if got := <-read; got != gbkFile.view {
			t.Errorf("the slow file read as %q", got)
		}
		tree.Stop()
		mounttest.Must(t, server.Unmount())
	}()
	tree.Eventually("the server asked the slow disk", disk.paused.Load)
	var ended atomic.Bool
	go func() {
		defer ended.Store(true)
		_, err = tree.Try(tree.Dir, `set -e; cat src/f.c src/short.c; sed -i s/80/90/ src/f.c; cp src/f.c src/copy.c; echo '// 新增' > src/new.c
			mkdir src/a; mv src/copy.c src/a; mv src/a src/b; rm src/short.c; ls -l src`)
	}()
	tree.Eventually("work on other files ended", ended.Load)
	mounttest.Must(t, err)
	wantSides(tree, "src/b/copy.c", gbkFile.with("80", "90"))
	wantSides(tree, "src/new.c", gbkLine)
}

func TestUnmountReleasesTheSource(t *testing.T) {
	t.Parallel()
	tree := mounttest.New(t, justGBK)
	runChecked(tree, tree.Root, `mkdir disk; trap 'fusermount3 -uzq mnt || true; fusermount3 -uzq disk || true' EXIT
		for i in 1 2 3 4 5; do
			bindfs --no-allow-other src disk; utf8fs mount disk mnt; echo $i >> mnt/f.c
			utf8fs unmount mnt; fusermount3 -u disk
		done`)
	if got, want := tree.Stored("f.c"), gbkFile.plus(inGBK("1\n2\n3\n4\n5\n")).stored; got != want {
		t.Errorf("the source has %q", got)
	}
}
