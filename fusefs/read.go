//go:build linux

package fusefs

import (
	"bytes"
	"errors"
	"io"

	"github.com/hanwen/go-fuse/v2/fuse"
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

// readView needs f's mu, for reading at least, and its data and record.
func (f *file) readView(p []byte, off int64) (int, error) {
	switch {
	case f.staged():
		return f.stage.readAt(f, p, off)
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
func (f *file) isCurrent() bool {
	if f.staged() {
		return true
	}
	if f.data == nil || f.record == nil {
		return false
	}
	info, err := f.data.Stat()
	return err == nil && info.Version == f.record.Version
}

func (m *mount) Read(_ <-chan struct{}, in *fuse.ReadIn, buf []byte) (fuse.ReadResult, fuse.Status) {
	n, off := m.node(in.NodeId), int64(in.Offset)
	f, h := n.file, m.handles.get(in.Fh)
	if h != nil && n.raw {
		got, err := readStored(h.own, buf, off)
		return fuse.ReadResultData(buf[:got]), statusOf(err)
	}
	paged, arrived := fillsPages(h, in), thisMoment()
	if !n.raw {
		f.mu.RLock()
		if f.isCurrent() {
			if got, err := f.readView(buf, off); err == nil && (!paged || !n.endsShort(in, got) && !n.isStale(off)) && (h != nil || f.renew(n, off+int64(got))) {
				f.mu.RUnlock()
				return fuse.ReadResultData(buf[:got]), fuse.OK
			}
		}
		f.mu.RUnlock()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var got int
	var err error
	if paged {
		got, err = m.readPages(n, h, in, buf, arrived)
	} else {
		got, err = m.readAnew(n, h == nil, buf, off)
	}
	if h == nil && off+int64(got) >= n.told && f.settled() {
		f.endLoan()
	}
	return fuse.ReadResultData(buf[:got]), statusOf(err)
}

// renew extends the loan of a file that is being read, and reports whether there is more to read.
func (f *file) renew(n *node, reached int64) bool {
	return reached < n.told && f.lent != nil && f.lent.Reset(lendTime)
}

// readAnew measures the file first, and opens it for a reader that has no handle.
func (m *mount) readAnew(n *node, unopened bool, buf []byte, off int64) (got int, err error) {
	f := n.file
	if unopened {
		paged := n.paged
		f.firstRead, n.paged = paged == 0, f.epoch
		err := m.lend(f)
		if f.firstRead = false; err != nil {
			return 0, m.reportUnreadable(f, err)
		}
		if paged != f.epoch && f.info.Recent() {
			m.expire(f)
		}
	}
	if n.raw {
		return readStored(f.data, buf, off)
	}
	for range readTries {
		if !f.isCurrent() {
			if err = m.refresh(f); err == nil {
				err = m.measure(f)
			}
		}
		if err == nil {
			got, err = f.readView(buf, off)
		}
		if errors.Is(err, errOvertaken) {
			err = nil // the last try stands, as a log may never rest
			continue
		}
		if !errors.Is(err, records.ErrChanged) || f.staged() {
			break
		}
		m.src.Forms.Discard(f.info.ID)
		m.changed(f)
		f.record, err = nil, nil
	}
	if err == nil && f.record == nil && !f.staged() {
		err = records.ErrChanged
	}
	return got, m.reportUnreadable(f, err)
}

func (m *mount) Lseek(_ <-chan struct{}, in *fuse.LseekIn, out *fuse.LseekOut) fuse.Status {
	n, h := m.node(in.NodeId), m.handles.get(in.Fh)
	f := n.file
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := m.look(f); err != nil {
		return statusOf(err)
	}
	data, size := f.data, n.size()
	if n.raw && h != nil {
		data = h.own
	}
	if stored, ok := data.(*source.Handle); ok && (n.raw || !f.twoFaced()) {
		off, err := stored.Seek(int64(in.Offset), int(in.Whence))
		out.Offset = uint64(off)
		return statusOf(err)
	}
	// Text has no holes.
	if in.Offset >= uint64(size) {
		return fuse.Status(unix.ENXIO)
	}
	if out.Offset = in.Offset; in.Whence == unix.SEEK_HOLE {
		out.Offset = uint64(size)
	}
	return fuse.OK
}
