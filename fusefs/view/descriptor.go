//go:build linux

package view

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// keepTime is how long a file stays open for a reader that has no handle.
const keepTime = 5 * time.Second

// use makes data the file's descriptor.
func (f *File) use(data source.File, rw *source.Handle) {
	if f.data != nil {
		_ = f.data.Close()
	}
	f.data, f.rw = data, rw
}

// closeUnneeded gives up the file's descriptor, or its right to write, once nothing needs that.
func (f *File) closeUnneeded() {
	switch {
	case len(f.handles) == 0 && f.seldom().keptOpen == nil:
		if f.data != nil && (f.lost || f.info.Links == 0) && f.sibling == source.NoSibling {
			f.tree.fs.inodes.drop(f.info.ID) // while no other file can have its inode
		}
		f.use(nil, nil)
	case f.rw != nil && f.writers == 0:
		// A file that is open for writing cannot be run.
		if reading, err := f.rw.Reopen(unix.O_RDONLY); err == nil {
			f.use(reading, nil)
		}
	}
}

// KeepOpen keeps the file open for a while, so that a reader who has no handle, or
// is about to get one, keeps this file when another takes its name.
func (f *File) KeepOpen() error {
	if f.data == nil {
		if err := f.openData(unix.O_RDONLY); err != nil {
			return f.reportUnreadable(err)
		}
	}
	if f.KeepLonger() {
		return nil
	}
	f.extra().keptOpen = time.AfterFunc(keepTime, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.StopKeeping()
	})
	return nil
}

// KeepLonger reports whether the file is being kept open, and renews that. The lock may be held for reading.
func (f *File) KeepLonger() bool {
	timer := f.seldom().keptOpen
	if timer != nil {
		timer.Reset(keepTime)
	}
	return timer != nil
}

// StopKeeping ends what KeepOpen began.
func (f *File) StopKeeping() {
	if timer := f.seldom().keptOpen; timer != nil {
		timer.Stop()
		f.rare.keptOpen = nil
	}
	f.closeUnneeded()
}

// refer opens f for its metadata. The caller closes the handle.
func (f *File) refer() (*source.Handle, error) {
	if held := source.Descriptor(f.data); held != nil {
		return held.Share(), nil
	}
	if f.standsIn {
		return nil, unix.ENOENT
	}
	root, err := f.tree.Writable()
	if err != nil {
		return nil, err
	}
	return at(f, root.Refer)
}

// openData opens f in the source, which checks the permission, and refreshes it from there.
func (f *File) openData(access int) error {
	for tries := 0; ; tries++ {
		opened, err := f.openInSource(access)
		if err == nil {
			var info source.Info
			if info, err = opened.Stat(); err == nil && (info.ID == f.info.ID || f.canAdopt(&info)) {
				f.takeIn(info, false)
				f.adoptDescriptor(opened, access)
				return nil
			}
			_ = opened.Close()
			err = ErrStale
		}
		if !errors.Is(err, ErrStale) || tries > 2 {
			return err
		}
		// Another of its names may still be right.
		if err := f.Refresh(); err != nil || f.lost {
			return ErrStale
		}
	}
}

// adoptDescriptor takes one over, unless the file has one that is as good.
func (f *File) adoptDescriptor(opened source.File, access int) {
	switch {
	case access != unix.O_RDONLY && f.rw == nil:
		f.use(opened, source.Descriptor(opened))
	case f.data == nil:
		f.use(opened, nil)
	default:
		_ = opened.Close()
	}
}

// openInSource opens f by its name, or through its descriptor if it has none.
func (f *File) openInSource(access int) (source.File, error) {
	if _, named := f.Name(); named || f.lost {
		return at(f, func(path string) (source.File, error) { return f.tree.OpenFor(path, access) })
	}
	held := source.Descriptor(f.data)
	if held == nil {
		return nil, ErrStale
	}
	opened, err := held.Reopen(access)
	if err != nil {
		return nil, err
	}
	return opened, nil
}
