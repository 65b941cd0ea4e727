package fusefs_test

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

func TestEndOfTheMountWithOpenFiles(t *testing.T) {
	tree := mounttest.Mounted(t, files{"log.c": gbkFile.stored, "f.c": gbkFile.stored})
	log, half := openIn(tree, "log.c", appendTo).put(gbkLine.view), openIn(tree, "f.c", overwrite).put("half")
	tree.Stop()
	_, _ = log.Close(), half.Close() // the mount is gone
	tree.Mount()
	wantSides(tree, "log.c", gbkFile.plus(gbkLine))
	wantSides(tree, "f.c", gbkFile)
}

// openOnEndedThread truncates and holds a file, in such a way that its opener cannot be seen to hold it.
func openOnEndedThread(tree *mounttest.Tree, name string) {
	type opened struct {
		file   *os.File
		thread int
		err    error
	}
	result := make(chan opened)
	var open func()
	open = func() {
		if runtime.LockOSThread(); unix.Gettid() == os.Getpid() {
			// The main thread cannot end, so it is kept out of the way.
			defer runtime.UnlockOSThread()
			done := make(chan struct{})
			go func() { open(); close(done) }()
			<-done
			return
		}
		file, err := os.OpenFile(tree.In(name), overwrite, 0)
		result <- opened{file, unix.Gettid(), err}
	}
	go open()
	o := <-result
	mounttest.Must(tree.T, o.err)
	tree.T.Cleanup(func() { _ = o.file.Close() })
	tree.Eventually("the thread has ended", func() bool {
		_, err := os.Stat("/proc/self/task/" + strconv.Itoa(o.thread))
		return err != nil
	})
}

func TestTruncationWaitsForAnUnseenHolder(t *testing.T) {
	tree := mounttest.Mounted(t, files{"f.c": gbkFile.stored})
	openOnEndedThread(tree, "f.c")
	tree.Stop()
	tree.Mount()
	wantSides(tree, "f.c", gbkFile)

	openOnEndedThread(tree, "f.c")
	tree.Sh("true") // a child closes what it inherits
	if stored := tree.Stored("f.c"); stored != gbkFile.stored {
		t.Errorf("after a child's close the source holds %q", stored)
	}
}

func TestSavesFinishWhileTheMountEnds(t *testing.T) {
	tree := mounttest.Mounted(t, files{"f.c": gbkFile.stored, "other.bin": "\x00kept"})
	f, dir := openIn(tree, "f.c", overwrite).put(gbkFile.view), openIn(tree, ".", os.O_RDONLY)
	mounttest.Must(t, unix.Kill(tree.PID(), unix.SIGTERM))
	tree.Eventually("new saves are turned away", func() bool {
		again, err := os.OpenFile("/proc/self/fd/"+strconv.Itoa(int(dir.Fd()))+"/other.bin", os.O_WRONLY, 0)
		_ = again.Close()
		return errors.Is(err, unix.ENOTCONN)
	})
	wantErrno(t, "unlink", unix.Unlinkat(int(dir.Fd()), "f.c", 0), unix.ENOTCONN)
	f.put(gbkLine.view).done()
	tree.Stop()
	tree.Mount()
	wantSides(tree, "f.c", gbkFile.plus(gbkLine))
}
