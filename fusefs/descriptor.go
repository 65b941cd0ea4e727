//go:build linux

package fusefs

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// All handles of a view node share one descriptor in the source, so that a save can swap it for its new inode.

// use makes data the file's open descriptor.
func (f *file) use(data source.File, rw *source.Handle) {
	if f.data != nil {
		_ = f.data.Close()
	}
	f.data, f.rw = data, rw
}

// closeIfIdle closes the file's descriptor once nothing needs it.
func (f *file) closeIfIdle() {
	if len(f.view.handles) == 0 && f.lent == nil {
		f.use(nil, nil)
	}
}

// lendTime is how long a file stays open for a reader that has no handle.
const lendTime = 5 * time.Second

// lend keeps f open for a while, so that a reader on a mount with no OPEN, or
// one that is about to open it, keeps this file when another takes its name.
func (m *mount) lend(f *file) error {
	if f.data == nil {
		if err := m.openData(f, unix.O_RDONLY); err != nil {
			return err
		}
	}
	if f.lent != nil {
		f.lent.Reset(lendTime)
		return nil
	}
	f.lent = time.AfterFunc(lendTime, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.endLoan()
	})
	return nil
}

func (f *file) endLoan() {
	if f.lent != nil {
		f.lent.Stop()
		f.lent = nil
		f.closeIfIdle()
	}
}

// refer opens f for its metadata. The caller closes the handle.
func (m *mount) refer(f *file) (*source.Handle, error) {
	if open, ok := f.data.(*source.Handle); ok {
		return open.Share(), nil
	}
	if m.src.Root == nil {
		return nil, unix.ENOTSUP
	}
	return at(m, f, m.src.Root.Refer)
}

// openData opens f in the source, which checks the permission, and refreshes it from there.
func (m *mount) openData(f *file, access int) error {
	for tries := 0; ; tries++ {
		opened, err := m.openStored(f, access)
		if err == nil {
			var info source.Info
			if info, err = opened.Stat(); err == nil && (info.ID == f.info.ID || m.canAdopt(f, &info)) {
				m.observe(f, info, false)
				f.keep(opened, access)
				return nil
			}
			_ = opened.Close()
			err = errStale
		}
		if !errors.Is(err, errStale) || tries > 2 {
			return err
		}
		// Another of its names may still be right.
		if err := m.refresh(f); err != nil || f.lost {
			return errStale
		}
	}
}

// keep takes over a descriptor unless the file has one that is as good.
func (f *file) keep(opened source.File, access int) {
	rw, _ := opened.(*source.Handle)
	switch {
	case access != unix.O_RDONLY && f.rw == nil:
		f.use(opened, rw)
	case f.data == nil:
		f.use(opened, nil)
	default:
		_ = opened.Close()
	}
}

// openStored opens f by its name, or through its descriptor if it has none.
func (m *mount) openStored(f *file, access int) (source.File, error) {
	if m.src.Root == nil {
		return at(m, f, m.src.Open)
	}
	var opened *source.Handle
	var err error
	if _, named := m.linkOf(f); named || f.lost {
		opened, err = at(m, f, func(path string) (*source.Handle, error) { return m.src.Root.OpenFile(path, access) })
	} else if held, ok := f.data.(*source.Handle); ok {
		opened, err = held.Reopen(access)
	} else {
		err = errStale
	}
	if err != nil {
		return nil, err
	}
	return opened, nil
}
