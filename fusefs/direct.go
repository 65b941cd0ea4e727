//go:build linux

package fusefs

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// maxLateStage is the size up to which a new file can still be taken off the direct path.
const maxLateStage = 64 << 20

// direct is the state of a plain file whose writes go straight to the source.
type direct struct {
	// origin is the file before the first write; nil for a new or empty one.
	origin *records.Record
	// former is the plain file that a new one replaces, and whose form it keeps.
	former  *records.Record
	creator *caller
	// dirty is set from a write to the next flush.
	dirty bool
	// notable says that the text has a CR or more than ASCII, so detection could misread it.
	notable bool
	// opaque says that the bytes are not text that was written through the view.
	opaque bool
	// foreign says that they may be text in another encoding.
	foreign bool
}

func (d *direct) isNew() bool { return d.origin == nil }

func (m *mount) startDirect(h *handle, path string, origin *records.Record) {
	h.node.file.direct = &direct{origin: origin, creator: h.opener, opaque: records.InRepository(path)}
}

func (m *mount) writeDirect(h *handle, p piece) (int, error) {
	f := h.node.file
	d := f.direct
	if d.dirty = true; !h.paged {
		f.epoch++
	}
	if !d.opaque {
		d.opaque = p.off == 0 && m.writtenRaw(f, p) || bytes.IndexByte(p.data, 0) >= 0
		d.foreign = d.foreign || p.off == 0 && bytes.IndexByte(p.data, 0) < 0 && !isUTF8(whole(p.data))
		// ESC $ begins ISO-2022-JP, which is made of ASCII bytes.
		d.notable = d.notable || hasCR(p.data) || !isASCII(p.data) || bytes.Contains(p.data, []byte("\x1b$"))
	}
	return p.writeTo(f.rw)
}

// writtenRaw reports whether p is stored bytes, which git writes to a
// descriptor that its shell opened to replace the file.
func (m *mount) writtenRaw(f *file, p piece) bool {
	if p.mapped || p.appends || !m.identify(p.pid).raw {
		return false
	}
	m.temps.Remove(f.info.ID) // renaming it is not a save of text
	return true
}

// stageIfLegacy takes a new file off the direct path once its first bytes show
// that it needs another form. A declaration may come in any of its first writes.
func (m *mount) stageIfLegacy(h *handle, p *piece) (*stage, error) {
	f := h.node.file
	d := f.direct
	if p == nil || !d.isNew() || d.former != nil || d.opaque || h.opener.raw || p.off >= codec.HeadSize {
		return nil, nil
	}
	path, named := m.pathOf(f)
	head := p.data[:min(len(p.data), codec.HeadSize)]
	if p.off > 0 {
		before := make([]byte, p.off)
		_, _ = f.rw.ReadAt(before, 0) // a hole reads as NULs either way
		head = slices.Concat(before, head)
	}
	if !named || !isText(whole(head)) || m.src.Forms.ForNew(path, head).Plain() {
		return nil, nil
	}
	if m.reobserve(f); f.info.Size > maxLateStage || p.off == 0 && f.info.Size == 0 && m.writtenRaw(f, *p) {
		d.opaque = true
		return nil, nil
	}
	return m.stageNew(h, path, d.creator)
}

// stageNew moves a new file, with what has been written to it, into a stage.
func (m *mount) stageNew(h *handle, path string, creator *caller) (*stage, error) {
	st := m.beginStage(h, origin{path: path, creator: creator})
	written, err := st.save.Stored()
	st.tail, st.text, st.floor = false, slices.Clone(written), &floor{bytes: []byte{}}
	return st, err
}

// settle ends a run of direct writes. From here the file is detected afresh,
// unless it is a copy or its form is remembered.
func (m *mount) settle(h *handle, pid uint32) error {
	f := h.node.file
	d := f.direct
	// The copy of a file that is only a BOM is never written to.
	if d == nil || !d.dirty && (!d.isNew() || f.info.Size > 0) {
		return nil
	}
	err := f.rw.Flush()
	m.reobserve(f)
	if path, named := m.pathOf(f); err == nil && named && d.isNew() && !h.opener.raw && !records.InRepository(path) {
		copied := m.findOriginal(f, path, d.creator, f.rw, f.info.Size, false)
		if copied != nil && copied.record.Converted() {
			st, err := m.stageNew(h, path, d.creator)
			if st.dirty = true; err != nil {
				return m.refuseSave(h, pid, err, nil)
			}
			return m.commitOrRefuse(h, pid, commit{last: true})
		}
		m.touchTemp(f, copied != nil)
	}
	if m.rememberDirect(f); d.foreign {
		m.src.Forms.Changed(filepath.Dir(m.lastPathOf(f))) // it may be in a form that is new there
	}
	d.dirty = false
	return err
}

// rememberDirect records that the file is to read as it was written, and
// reports whether that was needed.
func (m *mount) rememberDirect(f *file) bool {
	d := f.direct
	if d == nil || !d.dirty || d.opaque {
		return false
	}
	m.reobserve(f)
	path, named := m.pathOf(f)
	form := records.AsWritten
	switch was := cmp.Or(d.origin, d.former); {
	case !named:
		return false
	case d.notable, was != nil && !was.Binary() && !was.ASCII():
	case was != nil && was.ASCII() && (was.Saved || f.info.Size == 0):
		form = was.Form // an emptied file is not a new one
	default:
		return false
	}
	m.remember(path, f.info, f.rw, form)
	return true
}

// remember records the form of bytes that are already stored, so a failure can only be logged.
func (m *mount) remember(path string, info source.Info, data source.File, form codec.Form) {
	if err := m.src.Forms.Remember(path, info.ID, data, info.Size, form); err != nil {
		m.notice(records.StoreFailed, path, "the file's form cannot be remembered: "+err.Error())
	}
}
