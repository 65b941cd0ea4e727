package warmup

import (
	"context"
	"os"
	"os/exec"
	"path"
	"runtime"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

const (
	// delay spares a command that ends at once.
	delay = 300 * time.Millisecond
	// mostEntries and mostBytes bound the work, and the memory of the server and the kernel.
	mostEntries, mostBytes = 20_000, 128 << 20
)

// Start has the source read through view, unless that is "". stop returns once nothing of that holds the mount.
func Start(sourcePath, view string) (stop func()) {
	if view == "" {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		runtime.LockOSThread() // the signal below comes when this thread ends
		self, _ := os.Executable()
		cmd := exec.CommandContext(ctx, self, Command, "--", sourcePath, view)
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL}
		_ = cmd.Run() // the first search is then slower, and meets any error itself
	}()
	return func() {
		cancel()
		<-ended
	}
}

// Read reads the project's small files through view, the top folders first.
func Read(sourcePath, view string) error {
	runtime.LockOSThread()
	if err := unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_IDLE}, 0); err != nil {
		return err
	}
	root, err := source.OpenRoot(sourcePath)
	if err != nil {
		return err
	}
	defer root.Close()
	if !root.IsLocal() {
		return nil
	}
	top, err := unix.Open(view, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer unix.Close(top)
	buf := make([]byte, 2*records.SmallFile)
	return walk(root, mostEntries, mostBytes, func(name string, isDir bool) {
		fd, err := unix.Openat(top, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
		if err != nil {
			return
		}
		defer unix.Close(fd)
		read := unix.Read
		if isDir {
			read = unix.Getdents
		}
		for n := 1; n > 0; {
			n, _ = read(fd, buf)
		}
	})
}

// walk goes by the source, since asking the view for a large file's size would have all of it read.
func walk(root *source.Root, entries int, bytes int64, visit func(name string, isDir bool)) error {
	top, err := root.Stat(".")
	for dirs := []string{"."}; err == nil && len(dirs) > 0; dirs = dirs[1:] {
		list, _ := root.List(dirs[0]) // what cannot be listed cannot be searched
		if entries -= len(list); entries < 0 {
			break
		}
		visit(dirs[0], true)
		for _, e := range list {
			// A name that is not UTF-8 has another in the view.
			if !utf8.ValidString(e.Name) || e.Type == unix.S_IFDIR && records.Foreign(e.Name) {
				continue
			}
			name := path.Join(dirs[0], e.Name)
			switch info, err := root.Stat(name); {
			case err != nil || info.Dev != top.Dev:
			case info.IsDir():
				dirs = append(dirs, name)
			case info.IsRegular() && info.Size <= min(records.SmallFile, bytes):
				bytes -= info.Size
				visit(name, false)
			}
		}
	}
	return err
}
