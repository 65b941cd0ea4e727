//go:build linux

package viewtest

import (
	"bytes"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/view"
)

// handle is a [File] that a [Tree] has opened.
type handle struct {
	tree    *Tree
	open    *view.Handle
	who     *caller.Program
	appends bool
	offset  int64
	lock    uint64
}

func (h *handle) program() *caller.Program { return h.who }

func (h *handle) locked(call func() error) error {
	h.open.File.Mutex().Lock()
	defer h.open.File.Mutex().Unlock()
	return call()
}

func (h *handle) Pread(p []byte, off int64) (n int, err error) {
	if h.open.IsStored() {
		return h.open.ReadStored(p, off)
	}
	err = h.locked(func() error { n, err = h.open.File.ReadAt(p, off); return err })
	return n, err
}

func (h *handle) write(w view.Write) (n int, err error) {
	w.Writer = h.program
	err = h.locked(func() error { n, err = h.open.Write(w); return err })
	return n, err
}

func (h *handle) Pwrite(p []byte, off int64) (int, error) {
	return h.write(view.Write{Data: p[:min(len(p), save.MaxWrite)], Offset: off, Appends: h.appends})
}

func (h *handle) WriteString(text string) (done int, err error) {
	for p := []byte(text); done < len(p) && err == nil; {
		var n int
		n, err = h.Pwrite(p[done:], h.offset)
		done, h.offset = done+n, h.offset+int64(n)
	}
	return done, err
}

func (h *handle) Size() (size int64, err error) {
	err = h.locked(func() error {
		err := h.open.File.Update()
		size = h.open.File.Attributes().Size
		return err
	})
	return size, err
}

func (h *handle) Truncate(size int64) error {
	return h.locked(func() error {
		err := h.open.Truncate(size)
		if err == nil {
			h.open.File.AfterChange(true)
		}
		return err
	})
}

func (h *handle) flush(last bool) error {
	return h.locked(func() error { return h.open.Flush(h.program, func() bool { return last }) })
}

func (h *handle) Flush() error { return h.flush(false) }

func (h *handle) Sync() error { return h.locked(func() error { return h.open.Sync(h.program) }) }

func (h *handle) Lock() error {
	if h.lock == 0 {
		h.tree.locks++
		h.lock = h.tree.locks
	}
	return h.locked(func() error {
		_, err := h.open.Lock(view.LockOwner{ID: h.lock, Flock: true}, unix.Flock_t{Type: unix.F_RDLCK})
		return err
	})
}

// Map writes each changed page back whole.
func (h *handle) Map(size, _ int, use func([]byte)) error {
	old := make([]byte, size)
	_, err := h.Pread(old, 0)
	pages := bytes.Clone(old)
	use(pages)
	for off := 0; off < size && err == nil; off += os.Getpagesize() {
		if page := pages[off:min(size, off+os.Getpagesize())]; !bytes.HasPrefix(old[off:], page) {
			_, err = h.write(view.Write{Data: page, Offset: int64(off), Mapped: true})
		}
	}
	return err
}

func (h *handle) Close() error {
	if !h.tree.open[h] {
		return os.ErrClosed
	}
	delete(h.tree.open, h)
	last := true
	for other := range h.tree.open {
		last = last && (other.open.File != h.open.File || !other.open.Writes())
	}
	defer h.tree.FS.Release(h.open.File, 1)
	return errors.Join(h.flush(last), h.locked(func() error { h.open.Close(); return nil }))
}
