//go:build linux

package viewtest

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/fusefs/view"
	"github.com/utf8fs/utf8fs/records"
)

// Tree is a view of a folder, called as the kernel would. It is for one goroutine.
type Tree struct {
	// Source and FS are new after each [Tree.Restart].
	Source *source.Source
	FS     *view.FS
	// Who makes the calls.
	Who *caller.Program

	t       testing.TB
	dir     string
	options control.Options
	ahead   time.Duration
	// known are the files that have been looked up, as the kernel keeps them.
	known map[*view.File]bool
	open  map[*handle]bool
	locks uint64
}

var _ System = (*Tree)(nil)

// New starts a view of the folder dir, which ends with the test.
func New(t testing.TB, dir string, options control.Options) *Tree {
	t.Helper()
	tree := &Tree{t: t, dir: dir, options: options, Who: &caller.Program{PID: caller.PID(os.Getpid()), Job: 1, Name: "test"}}
	tree.start()
	t.Cleanup(tree.stop)
	return tree
}

func (t *Tree) must(err error) {
	t.t.Helper()
	if err != nil {
		t.t.Fatal(err)
	}
}

func (t *Tree) start() {
	t.t.Helper()
	t.must(source.Repair(t.options.Config))
	src, err := source.Open(t.dir, t.options.Config)
	t.must(err)
	ahead := t.ahead
	src.State.SetClock(func() time.Time { return time.Now().Add(ahead) })
	src.State.Tidy()
	t.Source, t.known, t.open = src, map[*view.File]bool{}, map[*handle]bool{}
	t.FS, err = view.New(src, filepath.Join(t.dir, "..", "view"), t.options, unobserved{})
	t.must(err)
	t.FS.Start()
}

func (t *Tree) stop() {
	t.t.Helper()
	for h := range t.open {
		_ = h.locked(func() error { h.open.Abandon(func() bool { return false }); return nil })
		_ = h.Close() // it fails, as the view has ended
	}
	t.Forget()
	t.must(errors.Join(t.FS.Close(), t.Source.Close()))
}

// Restart ends the view as an unmount does, moves the clock, and starts another.
func (t *Tree) Restart(jump time.Duration) {
	t.t.Helper()
	t.stop()
	t.ahead += jump
	t.start()
}

// Forget drops the files that are not open, as the kernel does when it needs the memory.
func (t *Tree) Forget() {
	for f := range t.known {
		t.forget(f)
	}
}

func (t *Tree) forget(f *view.File) {
	if t.known[f] {
		delete(t.known, f)
		t.FS.Release(f, 1)
	}
}

func (t *Tree) know(f *view.File) error {
	if !t.known[f] {
		t.known[f] = t.FS.Hold(f, view.Name{})
	}
	return nil
}

// Log returns the log's entries of one kind.
func (t *Tree) Log(event records.Event) (entries []records.Entry) {
	t.t.Helper()
	t.must(t.Source.Log.Read("/", func(e records.Entry) {
		if e.Event == event {
			entries = append(entries, e)
		}
	}))
	return entries
}

// folderOf looks up the folders on the way to a path.
func (t *Tree) folderOf(name string) (dir *view.File, err error) {
	dir = t.FS.Root()
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		if part != "." && err == nil {
			err = t.FS.With(t.FS.Resolve(dir, part), func(f *view.File) error { dir = f; return t.know(f) })
		}
	}
	return dir, err
}

// Name returns the entry at a path, which need not exist.
func (t *Tree) Name(name string) (view.Name, error) {
	dir, err := t.folderOf(name)
	return t.FS.Resolve(dir, path.Base(name)), err
}

// With calls use with the file at a path, locked and measured.
func (t *Tree) With(name string, use func(*view.File) error) error {
	n, err := t.Name(name)
	if err != nil {
		return err
	}
	return t.FS.With(n, func(f *view.File) error {
		if err := errors.Join(t.know(f), f.Update()); err != nil {
			return err
		}
		return use(f)
	})
}

func (t *Tree) create(name string, mode uint32, create func(view.Name, *view.Creation) error) error {
	dir, err := t.folderOf(name)
	if err != nil {
		return err
	}
	n, err := t.FS.NewName(dir, path.Base(name), t.Who)
	if err != nil {
		return err
	}
	return create(n, &view.Creation{Who: t.Who, UID: uint32(os.Getuid()), GID: uint32(os.Getgid()), Mode: mode})
}

// Open implements [System].
func (t *Tree) Open(name string, flags int) (File, error) {
	h := &handle{tree: t, who: t.Who, appends: flags&os.O_APPEND != 0}
	err := t.With(name, func(f *view.File) (err error) {
		switch {
		case flags&os.O_EXCL != 0:
			return unix.EEXIST
		case t.Who.Stored():
			h.open, err = f.OpenStored(t.Who, uint32(flags), nil)
		default:
			h.open, err = f.Open(t.Who, uint32(flags), nil)
		}
		if err == nil && flags&os.O_TRUNC != 0 {
			if err = h.open.Truncate(0); err != nil {
				h.open.Close()
			}
		}
		return err
	})
	if errors.Is(err, os.ErrNotExist) && flags&os.O_CREATE != 0 {
		err = t.create(name, unix.S_IFREG|0o644, func(n view.Name, c *view.Creation) error {
			return t.FS.Create(n, c, uint32(flags), func(open *view.Handle) error { h.open = open; return t.know(open.File) })
		})
	}
	if err != nil {
		return nil, err
	}
	t.open[h] = t.FS.Hold(h.open.File, view.Name{})
	return h, nil
}

// Size implements [System].
func (t *Tree) Size(name string) (size int64, err error) {
	err = t.With(name, func(f *view.File) error { size = f.Attributes().Size; return nil })
	return size, err
}

// Truncate implements [System].
func (t *Tree) Truncate(name string, size int64) error {
	return Program{t}.with(name, os.O_WRONLY, func(f File) error {
		h, _ := f.(*handle)
		return errors.Join(h.Truncate(size), h.flush(true))
	})
}

// Mkdir implements [System].
func (t *Tree) Mkdir(name string) error {
	return t.create(name, 0o755, func(n view.Name, c *view.Creation) error { return t.FS.Mkdir(n, c, t.know) })
}

// Rename implements [System].
func (t *Tree) Rename(from, to string) error {
	old, err1 := t.Name(from)
	now, err2 := t.Name(to)
	if err := errors.Join(err1, err2, t.With(from, t.know)); err != nil {
		return err
	}
	_ = t.With(to, t.know) // there may be none
	return t.unname(now, func() error {
		_, err := t.FS.Rename(old, now.Dir, path.Base(to), 0, t.Who)
		return err
	})
}

// Link implements [System].
func (t *Tree) Link(from, to string) error {
	return t.create(to, 0, func(n view.Name, _ *view.Creation) error {
		return t.With(from, func(f *view.File) error { return t.FS.Link(f, n, t.Who) })
	})
}

// Remove implements [System].
func (t *Tree) Remove(name string) error {
	remove := t.FS.Unlink
	err := t.With(name, func(f *view.File) error {
		if f.IsDir() {
			remove = t.FS.Rmdir
		}
		return nil
	})
	if err != nil {
		return err
	}
	n, _ := t.Name(name) // it has just been found
	return t.unname(n, func() error { return remove(n, t.Who, false) })
}

// unname runs a call that takes a name from its file, and forgets the file if that was its last.
func (t *Tree) unname(n view.Name, call func() error) error {
	f := n.Known()
	err := call()
	if f != nil {
		if _, named := f.Name(); !named {
			t.forget(f)
		}
	}
	return err
}

// unobserved stands for a kernel that caches nothing.
type unobserved struct{}

func (unobserved) Observe(*view.File) view.FileObserver { return unobserved{} }
func (unobserved) NameGone(view.Name)                   {}
func (unobserved) NameAdded(view.Name)                  {}
func (unobserved) Notify(view.Event)                    {}
func (unobserved) Irreplaceable() bool                  { return false }
