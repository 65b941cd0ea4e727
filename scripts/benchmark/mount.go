//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/moby/sys/mountinfo"
)

// A mount is a source seen through one file system, at a folder that is its own.
type mount struct {
	name string
	dir  string
	argv []string
	// stays tells that the program stays in the foreground. Once mounted, server is its process.
	stays  bool
	server *exec.Cmd
}

// bindfsOptions let the kernel keep all that it can, which makes bindfs twice as fast.
const bindfsOptions = "attr_timeout=3600,entry_timeout=3600,negative_timeout=3600,kernel_cache"

func (b *bench) utf8fs(source string, flags ...string) mount {
	dir := filepath.Join(b.scratch, "utf8fs-"+filepath.Base(source))
	return mount{name: "utf8fs", dir: dir, argv: append([]string{"utf8fs", "mount", source, dir}, flags...)}
}

// foreground is utf8fs as a process that can be looked at.
func (b *bench) foreground(source string, flags ...string) mount {
	m := b.utf8fs(source, append(flags, "-f")...)
	m.stays = true
	return m
}

// peer is a mount by a program whose last argument is the mount point.
func (b *bench) peer(name string, argv ...string) mount {
	dir := filepath.Join(b.scratch, name)
	return mount{name: name, dir: dir, argv: append(argv, dir)}
}

func (b *bench) bindfs(source string) mount {
	return b.peer("bindfs", "bindfs", "--no-allow-other", "-o", bindfsOptions, source)
}

// convmvfs converts names alone. Here it is given none to convert.
func (b *bench) convmvfs(source string) mount {
	return b.peer("convmvfs", "convmvfs", "-o", "srcdir="+source+",icharset=latin1,ocharset=latin1")
}

func (b *bench) floor(source string) mount {
	m := b.peer("floor", "floor", source)
	m.stays = true
	return m
}

// A workplace is a copy of a project, and where a command works on it.
type workplace struct {
	name, dir, source string
	target            target
}

// workplaces returns three: in utf8fs, on the disk and in bindfs, with targets for the last two.
func (b *bench) workplaces(project string, disk, bindfs target) ([]workplace, error) {
	if err := b.do(b.scratch, shell(`for copy in ours direct theirs; do cp -a "$1" $copy; done`, project)...); err != nil {
		return nil, err
	}
	ours, direct, theirs := filepath.Join(b.scratch, "ours"), filepath.Join(b.scratch, "direct"), filepath.Join(b.scratch, "theirs")
	view, bind := b.utf8fs(ours), b.bindfs(theirs)
	return []workplace{{view.name, view.dir, ours, noTarget}, {"the source", direct, direct, disk}, {bind.name, bind.dir, theirs, bindfs}}, b.mount(view, bind)
}

// clear makes m's folder ready for a first mount: nothing is mounted, and nothing cached.
func (b *bench) clear(m mount) error {
	if err := b.unmount(m); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(filepath.Join(b.scratch, ".cache")), os.MkdirAll(m.dir, 0o700))
}

func (b *bench) start(m mount) (err error) {
	if m.stays {
		m.server, err = startServer(m)
	} else {
		err = b.do("", m.argv...)
	}
	if err == nil {
		b.mounted = append(b.mounted, m)
	}
	return err
}

func startServer(m mount) (*exec.Cmd, error) {
	server := exec.Command(m.argv[0], m.argv[1:]...)
	if err := server.Start(); err != nil {
		return nil, err
	}
	for start := time.Now(); time.Since(start) < 20*time.Second; time.Sleep(10 * time.Millisecond) {
		if mounted, _ := mountinfo.Mounted(m.dir); mounted {
			return server, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("%s did not mount", m.name), server.Process.Kill(), server.Wait())
}

// proc returns the folder in /proc of a server that stays in the foreground.
func (b *bench) proc(m mount) string {
	return fmt.Sprint("/proc/", b.mounted[b.find(m)].server.Process.Pid)
}

func (b *bench) find(m mount) int {
	return slices.IndexFunc(b.mounted, func(other mount) bool { return other.dir == m.dir })
}

// mount mounts each afresh.
func (b *bench) mount(mounts ...mount) error {
	for _, m := range mounts {
		if err := b.clear(m); err != nil {
			return err
		}
		if err := b.start(m); err != nil {
			return err
		}
	}
	return nil
}

// fresh returns an entrant that runs a command in a mount made for each run.
func (b *bench) fresh(m mount, t target, check func([]byte) error, argv ...string) *entrant {
	return &entrant{name: m.name, target: t, prepare: func() error { return b.mount(m) }, run: b.command(m.dir, argv...), check: check}
}

func (b *bench) unmount(m mount) error {
	i := b.find(m)
	if i < 0 {
		return nil
	}
	uninterrupted := bench{ctx: context.WithoutCancel(b.ctx)}
	err := uninterrupted.do("", pick(m.argv[0] == "utf8fs", []string{"utf8fs", "unmount", m.dir}, []string{"fusermount3", "-u", m.dir})...)
	if err != nil {
		// Nobody could reach a mount left in our private namespace.
		return errors.Join(err, uninterrupted.do("", "fusermount3", "-uz", m.dir))
	}
	if server := b.mounted[i].server; server != nil {
		err = server.Wait()
	}
	b.mounted = slices.Delete(b.mounted, i, i+1)
	return err
}

func (b *bench) unmountAll() (err error) {
	for _, m := range slices.Clone(b.mounted) {
		err = errors.Join(err, b.unmount(m))
	}
	return err
}
