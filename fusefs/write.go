//go:build linux

package fusefs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// piece is one write.
type piece struct {
	data []byte
	off  int64
	// appends is O_APPEND, for which the kernel's offset is only a guess.
	appends bool
	// mapped is a page of a shared mapping, which may be caught in mid-change.
	mapped bool
	pid    uint32
}

func (m *mount) Write(_ <-chan struct{}, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	h := m.handles.get(in.Fh)
	f := h.node.file
	p := piece{data: data, off: int64(in.Offset), mapped: in.WriteFlags&fuse.WRITE_CACHE != 0, pid: in.Pid}
	p.appends = in.Flags&unix.O_APPEND != 0 && !p.mapped
	f.mu.Lock()
	defer m.unlockAfterSave(f)
	m.dropPrivileges(f, in.WriteFlags&fuse.WRITE_KILL_SUIDGID != 0)
	n, err := m.write(h, p)
	if n == 0 {
		return 0, statusOf(err)
	}
	h.node.told = max(h.node.told, p.off+int64(n))
	return uint32(n), fuse.OK
}

func (m *mount) write(h *handle, p piece) (int, error) {
	if h.refused != nil {
		return 0, h.refused
	}
	if h.node.raw {
		if err := m.guardApply(h, p); err != nil {
			return 0, err
		}
		return p.writeTo(h.stored())
	}
	st, err := m.route(h, &p)
	if err == nil && st == nil {
		return m.writeDirect(h, p)
	}
	if err == nil {
		err = m.writeStaged(h, st, p)
	}
	if err != nil {
		return 0, m.refuseSave(h, p.pid, err, p.data)
	}
	return len(p.data), nil
}

func (p *piece) writeTo(file *source.Handle) (int, error) {
	if p.appends {
		return file.Append(p.data)
	}
	return file.WriteAt(p.data, p.off)
}

// stored returns the descriptor through which h writes straight to the source.
func (h *handle) stored() *source.Handle {
	if own, ok := h.own.(*source.Handle); ok {
		return own
	}
	return h.node.file.rw
}

// route returns the stage for a change through h, or nil if it goes straight to
// the source. p is nil for a change of size.
func (m *mount) route(h *handle, p *piece) (*stage, error) {
	f := h.node.file
	h.closed = h.closed && p != nil && p.mapped // a mapping outlives its descriptor
	if st := f.stage; st != nil && !st.has(h) && st.dirty && st.tail {
		// Lines that two programs append stand or fall apart.
		_ = m.commitOrRefuse(st.writers[0], 0, commit{})
	}
	if st := f.stage; st != nil {
		if st.dirty || st.has(h) && st.behind == f.behind {
			st.join(h)
			return st, m.rebase(f, st)
		}
		m.endStage(f) // that save is finished or overtaken, and this is a new one
	}
	if !h.direct {
		if err := errors.Join(m.refresh(f), m.measure(f)); err != nil {
			return nil, err
		}
		path, _ := m.pathOf(f)
		r := f.record
		switch {
		case f.direct != nil && !r.Converted() && (f.direct.dirty || f.direct.isNew()):
		case r.Size == 0 && !r.Saved && !r.Converted():
			m.startDirect(h, path, nil)
		case r.Converted() || m.guards(path, r):
			if h.behind != f.behind && (p == nil || !p.appends) {
				return nil, source.ErrConflict
			}
			return m.beginStage(h, origin{path: path, record: r}), nil
		}
		h.direct = true
	}
	if f.direct == nil {
		path, _ := m.pathOf(f)
		m.startDirect(h, path, f.record)
	}
	return m.stageIfLegacy(h, p)
}

// guards reports whether a plain file's saves are staged, as new text might give it another form.
func (m *mount) guards(path string, r *records.Record) bool {
	return r.ASCII() && (r.Declares() || !m.src.Forms.ForEdit(path, r, nil).Plain())
}

// truncate sets the size of the file that h has open for writing.
func (m *mount) truncate(h *handle, size int64) error {
	if h.refused != nil {
		return h.refused
	}
	f := h.node.file
	if h.node.raw {
		return h.stored().Truncate(size)
	}
	if size < f.size() {
		f.unsettled = thisMoment()
	}
	st, err := m.route(h, nil)
	if err == nil && st == nil {
		f.direct.dirty = true
		f.view.tell(size)
		return f.rw.Truncate(size)
	}
	if err == nil {
		err = st.resize(size)
	}
	if err != nil {
		return m.refuseSave(h, 0, err, nil)
	}
	f.view.tell(size)
	f.epoch++
	return nil
}

func (m *mount) Fallocate(_ <-chan struct{}, in *fuse.FallocateIn) fuse.Status {
	h := m.handles.get(in.Fh)
	f, end := h.node.file, int64(in.Offset+in.Length)
	f.mu.Lock()
	defer f.mu.Unlock()
	if h.refused != nil {
		return statusOf(h.refused)
	}
	if !h.node.raw {
		st, err := m.route(h, nil)
		switch {
		case err != nil:
			return statusOf(m.refuseSave(h, in.Pid, err, nil))
		case st == nil:
			f.direct.dirty = true
		case in.Mode&^keepSize != 0:
			return fuse.ENOTSUP
		case in.Mode == 0 && end > f.size():
			return statusOf(m.truncate(h, end))
		default:
			return fuse.OK
		}
	}
	return statusOf(h.stored().Allocate(in.Mode, int64(in.Offset), int64(in.Length)))
}

// dropPrivileges clears the set-ID bits when the kernel says that the caller may
// not keep them. The source would not, since the server may be root.
func (m *mount) dropPrivileges(f *file, asked bool) {
	bits := f.info.Mode & unix.S_ISUID
	if f.info.Mode&unix.S_IXGRP != 0 {
		bits |= f.info.Mode & unix.S_ISGID
	}
	if asked && bits != 0 {
		// If the server may not do this, the source does it on the write.
		_ = m.retouch(f, func(open *source.Handle) error { return open.Chmod(f.info.Permissions() &^ bits) })
	}
}
