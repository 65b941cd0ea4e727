//go:build linux

package fusefs

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// How long after its last write a file that was created through the view counts as a temp file.
const (
	tempForNewName = 5 * time.Second
	// tempForOldName is long, because moving such a file over another can only be meant as a save.
	tempForOldName = 10 * time.Minute
)

// maxTemps is far above the files that a script writes before it moves any into place.
const maxTemps = 1 << 18

// temp is a file that was just created through the view. It is under the file's mu.
type temp struct {
	born    int64 // by the source's clock
	touched time.Time
	refused bool
	// spurned says that its text was refused for another path, which copying must not get around.
	spurned bool
	// copied and inherited say that its stored bytes came from an older file.
	copied, inherited bool
}

func (m *mount) touchTemp(f *file, copied bool) {
	if t, ok := m.temps.Peek(f.info.ID); ok && (f.stage == nil || !f.stage.tail) {
		t.touched, t.copied, t.refused = time.Now(), copied, false
	}
}

// takeTemp makes a file a temp file no longer, and returns what it was, or nil.
func (m *mount) takeTemp(id records.ID) *temp {
	t, _ := m.temps.Peek(id)
	m.temps.Remove(id)
	return t
}

// unnaming runs a change that takes a name from f, which may be nil. With its last name its ID can pass to a new file.
func (m *mount) unnaming(f *file, change func() error) error {
	if f == nil || f.info.Links > 1 {
		return change()
	}
	t, err := m.takeTemp(f.info.ID), change()
	if err != nil && t != nil {
		m.temps.Add(f.info.ID, t)
	}
	return err
}

func (t *temp) isFresh(f *file, age time.Duration) bool {
	return f.writers > 0 || time.Since(t.touched) < age
}

var errRefusedTemp = records.Refuse(unix.EIO, records.RefusedTemp,
	"a file whose save was refused cannot replace another", "see the refusal before this one")

// saveAs prepares f for a rename or link to the name at to, where old, if not
// nil, is now. For a temp file that is a save: it takes the form of the path.
func (m *mount) saveAs(f *file, to link, old *file, who *caller) error {
	path, _ := m.paths(to)
	t, isTemp := m.temps.Get(f.info.ID)
	refused := slices.ContainsFunc(f.view.handles, func(h *handle) bool { return h.refused != nil && !h.closed })
	if who.raw || records.InRepository(path) || !refused && (!isTemp || !t.isFresh(f, tempForOldName)) {
		return nil
	}
	var g *ghost
	if old != nil {
		g = m.haunt(old, path, false)
	} else {
		g = m.ghosts.take(path)
	}
	defer g.release()
	r := refusal{at: to, program: who.name}
	var err error
	switch {
	case g == nil && old == nil && (refused || t.refused || t.inherited || !t.isFresh(f, tempForNewName)):
		return nil
	case refused || t.refused && !t.inherited:
		err = errRefusedTemp
	default:
		err = m.takeForm(f, t, path, g, old, &r)
	}
	if err == nil {
		if g != nil && !g.ofTemp {
			m.temps.Remove(f.info.ID)
		} else if g != nil {
			t.touched = time.Now().Add(-tempForNewName) // it has a form now, which a free name must not change
		}
		return nil
	}
	if isTemp {
		t.spurned = true
	}
	if old == nil && g != nil && (g.record.Converted() || g.record.ASCII()) {
		if failed := m.restore(g); failed != nil {
			m.notice(records.StoreFailed, path, "the file could not be put back after a refused save: "+failed.Error())
		}
	}
	return m.refuse(err, r)
}

// takeForm stores a temp file's text in the form of g, or in that of a new file at path.
func (m *mount) takeForm(f *file, t *temp, path string, g *ghost, old *file, r *refusal) error {
	h, err := m.holdForSave(f)
	if err != nil {
		return err
	}
	defer m.release(h)
	own, o := f.record, origin{path: path}
	if g != nil {
		o.record = g.record
	}
	// Bytes that were not written as UTF-8 text have a view all the same, but it is not what was written.
	isView := own.Converted() && own.Saved
	if old == nil && t.copied || !o.converted() && (own.Binary() || own.Converted() && !isView) {
		return nil
	}
	head := make([]byte, min(own.Size, codec.HeadSize))
	if _, err := own.ReadAt(f.data, head, 0); err != nil {
		return err
	}
	if r.form = m.formOf(&o, head); r.form.Plain() && !own.Converted() && !o.converted() {
		if g != nil && !g.record.Binary() && !g.record.ASCII() {
			return m.src.Forms.Remember(path, f.info.ID, f.data, f.info.Size, records.AsWritten)
		}
		return nil
	}
	st := m.beginStage(h, o)
	err = m.fillFromTemp(f, st, t, g, isView)
	if err == nil && old != nil && o.converted() && m.changedSince(old, t.born) {
		old.behindAt, err = 0, source.ErrConflict
		m.own.Add(old.info.ID, old.info.Mtime) // having been told, the user may insist
	}
	if err == nil {
		err = m.commit(f, commit{last: true, firm: true, as: true})
	}
	if err != nil {
		m.describeStage(f, st, r)
		m.endStage(f)
		return err
	}
	// A program may go on writing after the rename.
	for _, open := range f.view.handles {
		if open.writes {
			st.join(open)
		}
	}
	if len(st.text) == 0 && g != nil {
		st.floor = &floor{bytes: st.stored, size: int64(len(st.stored)), form: g.savedForm()}
	}
	return nil
}

// fillFromTemp loads the temp file's text, and the bytes that it replaces, into st.
func (m *mount) fillFromTemp(f *file, st *stage, t *temp, g *ghost, isView bool) error {
	own := f.record
	st.tail, st.onlyAppends = false, false
	if own.Size > source.MaxRewrite {
		return source.ErrTooLarge
	}
	stored, err := st.save.Stored()
	if err != nil {
		return err
	}
	if st.text = slices.Clone(stored); isView {
		st.text = own.Form.Decode(stored)
	}
	st.touch(0)
	st.times = &[2]source.Time{source.Time(f.info.Atime), source.Time(f.info.Mtime)}
	if g == nil {
		return nil
	}
	if st.stored, err = g.stored(); err != nil {
		return err
	}
	if g.record.Converted() || g.record.ASCII() {
		st.save.Replaces(st.path, g.record, st.stored)
	} else {
		st.save.NoUndo() // its bytes were not kept
	}
	theirs, ours := g.record.Form, own.Form
	if theirs.Syntax, ours.Syntax = 0, 0; (t.copied || t.inherited) && ours == theirs {
		st.stored = stored // a backup that is moved back keeps its own bytes
	}
	return nil
}

// holdForSave opens a temp file for the mount's own use, with all that was written to it stored and measured.
func (m *mount) holdForSave(f *file) (*handle, error) {
	for _, open := range slices.Clone(f.view.handles) {
		if open.refused != nil {
			continue // it is closed, or the rename would not have got here
		}
		if err := m.flush(open, 0, func() bool { return true }); err != nil {
			return nil, err
		}
	}
	if f.staged() {
		if err := m.commitOrRefuse(f.stage.writers[0], 0, commit{last: true}); err != nil {
			return nil, err
		}
	}
	if f.stage != nil {
		m.endStage(f)
	}
	h := newHandle(&f.view, &caller{name: "utf8fs"}, unix.O_WRONLY)
	if f.rw == nil {
		err := m.openData(f, unix.O_RDWR)
		if mode := f.info.Permissions(); errors.Is(err, unix.EACCES) {
			// The program has given it the mode of a read-only target.
			chmod := func(mode uint32) error {
				return m.retouch(f, func(open *source.Handle) error { return open.Chmod(mode) })
			}
			if err = chmod(mode | 0o600); err == nil {
				err = errors.Join(m.openData(f, unix.O_RDWR), chmod(mode))
			}
		}
		if err != nil {
			return nil, err
		}
	}
	m.attach(h)
	if _, named := m.linkOf(f); !named {
		f.record = m.unnamedRecord(f)
	} else if err := m.measure(f); err != nil {
		m.release(h)
		return nil, err
	}
	return h, nil
}

// unnamedRecord describes an O_TMPFILE file, which holds what was written to it.
func (m *mount) unnamedRecord(f *file) *records.Record {
	m.reobserve(f)
	if r, err := m.src.Forms.Lookup(f.lastPath, f.info.Version, f.data); err == nil && !r.Binary() && r.Evidence().ValidUTF8() {
		if text, err := records.InForm(f.info.Version, f.data, records.AsWritten); err == nil {
			return text
		}
	}
	return records.Opaque(f.info.Version)
}
