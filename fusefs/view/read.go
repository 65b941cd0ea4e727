//go:build linux

package view

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// readTries bounds the attempts to read a file that keeps changing behind the mount.
const readTries = 5

// errOvertaken comes with plain text that was read during a change, and so may be cut or in another form.
var errOvertaken = errors.New("the file changed while it was read")

func readStored(data io.ReaderAt, p []byte, off int64) (int, error) {
	n, err := data.ReadAt(p, off)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// ReadStored reads through a stored handle. It needs no lock. Like every read here, it is short only at the end.
func (h *Handle) ReadStored(p []byte, off int64) (int, error) { return readStored(h.own, p, off) }

// ReadStored reads the stored bytes of a file that is open, or kept open.
func (f *File) ReadStored(p []byte, off int64) (int, error) { return readStored(f.data, p, off) }

func (f *File) readView(p []byte, off int64) (int, error) {
	switch {
	case f.isAhead():
		return f.rare.draft.ReadAt(p, off)
	case f.frozen:
		return readStored(f.data, p, off)
	}
	r := f.record
	n, err := r.ReadAt(f.data, p, off)
	if err != nil || r.Converted() || r.Binary() && bytes.IndexByte(p[:n], 0) < 0 {
		return n, err
	}
	switch info, err := f.data.Stat(); {
	case err != nil || info.SameData(r.Version):
	case info.Size < off+int64(n) && bytes.IndexByte(p[:n], 0) >= 0: // zeros for what a truncation cut off
		return 0, records.ErrChanged
	case !r.Binary():
		return n, errOvertaken
	}
	return n, nil
}

// isCurrent reports whether f can be read as it was last measured.
func (f *File) isCurrent() bool {
	if f.isAhead() {
		return true
	}
	if f.data == nil || f.record == nil {
		return false
	}
	info, err := f.data.Stat()
	return err == nil && info.Version == f.record.Version
}

// ReadUnchanged reads the view if that needs no new look at the file. The lock may be held for reading.
func (f *File) ReadUnchanged(p []byte, off int64) (n int, ok bool) {
	if !f.isCurrent() {
		return 0, false
	}
	n, err := f.readView(p, off)
	return n, err == nil
}

// ReadAt reads the view of a file that is open, or kept open.
func (f *File) ReadAt(p []byte, off int64) (n int, err error) {
	for range readTries {
		if !f.isCurrent() {
			if err = f.Refresh(); err == nil {
				err = f.Measure()
			}
		}
		if err == nil {
			n, err = f.readView(p, off)
		}
		if errors.Is(err, errOvertaken) {
			err = nil // the last try stands, as a log may never rest
			continue
		}
		if !errors.Is(err, records.ErrChanged) || f.isAhead() {
			break
		}
		f.tree.Forms.Discard(f.info.ID)
		f.notify(Changed)
		f.record, err = nil, nil
	}
	if err == nil && f.record == nil && !f.isAhead() {
		err = records.ErrChanged
	}
	return n, f.reportUnreadable(err)
}

// FindData finds data or a hole, in the view or in the stored bytes. h is a stored handle, or nil.
func (f *File) FindData(inStored bool, h *Handle, off int64, whence int) (int64, error) {
	if err := f.Update(); err != nil {
		return 0, err
	}
	data, size := f.data, f.info.Size
	if h != nil {
		data = h.own
	} else if !inStored && f.HasTwoSides() {
		data = nil // text has no holes
		size, _ = f.Size()
	}
	switch stored := source.Descriptor(data); {
	case stored != nil:
		return stored.Seek(off, whence)
	case off < 0 || off >= size:
		return 0, unix.ENXIO
	case whence == unix.SEEK_HOLE:
		return size, nil
	}
	return off, nil
}
