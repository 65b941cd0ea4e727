//go:build linux

package view

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// move is a rename or a link, with what it means for the forms of the two paths.
type move struct {
	// old is the file at the new name, or nil.
	file, old       *File
	from, to        Name
	who             *caller.Program
	exchange, links bool

	fromPath, toPath string
	// save is set if the move is a save to the new path. If not, removal may be set for the old file.
	save    *save.Move
	draft   *save.Draft
	removal *save.Removal
}

var errRefusedTemp = records.Refuse(unix.EIO, records.RefusedTemp,
	"a file whose save was refused cannot replace another", "see the refusal before this one")

// prepare comes before the move. It gives the file the form of its new path if the move is a save.
func (m *move) prepare(from, to string) error {
	f, old, fs := m.file, m.old, m.file.tree.fs
	if m.fromPath, m.toPath = from, to; !f.IsRegular() && (old == nil || !old.IsRegular()) {
		return nil
	}
	if f.IsRegular() && !m.who.Stored() && !records.InRepository(to) && (old == nil || old.IsRegular()) {
		if err := m.saveIfText(); err != nil {
			return err
		}
	}
	if m.save == nil && old != nil && !m.exchange {
		m.removal = fs.keepRemoved(old, to, m.who)
	}
	if m.who.Has(caller.AppliesPatch) && f.IsRegular() && !m.links {
		return fs.guardPatched(f, m.to, m.who)
	}
	return nil
}

func (m *move) saveIfText() error {
	f, saver := m.file, m.file.tree.saver
	r := refusal{at: m.to, program: m.who.Name}
	if f.seldom().made != nil && f.rare.draft != nil && f.rare.draft.Dirty() {
		if err := f.storeForWriters(save.Close); err != nil {
			return err
		}
	}
	plan, err := m.plan()
	switch {
	case err != nil:
	case plan == nil:
		return nil
	case m.wasRefused() && (m.old != nil || plan.Earlier != nil && plan.Earlier.CameFrom != m.fromPath):
		err = errRefusedTemp
	case m.wasRefused() || !plan.IsSave():
		return nil
	default:
		err = m.store(plan, &r)
	}
	if err == nil {
		return nil
	}
	if made := f.seldom().made; made != nil {
		made.refusedElsewhere = true
	}
	if m.old == nil && plan != nil {
		if failed := saver.Restore(m.toPath, plan.Earlier); failed != nil {
			f.tree.Notice(records.StoreFailed, m.toPath, "the file could not be put back after a refused save: "+failed.Error())
		}
	}
	return r.log(err)
}

// wasRefused reports whether the file lacks what the job that moves it has written to it.
func (m *move) wasRefused() bool {
	f := m.file
	isOwnTemp := f.isWritten() && f.rare.made.creator.Job == save.Job(m.who.Job)
	return isOwnTemp && f.rare.made.refused || slices.ContainsFunc(f.handles, func(h *Handle) bool { return h.refused != nil && !h.closed })
}

// plan describes the move. It is nil for a file that cannot be read.
func (m *move) plan() (plan *save.Move, err error) {
	f, saver := m.file, m.file.tree.saver
	if plan = (&save.Move{From: m.fromPath, To: m.toPath, Record: m.ownRecord(), Replaces: m.old != nil}); plan.Record == nil {
		return nil, nil
	}
	if made := f.seldom().made; made == nil {
		plan.Making = saver.Making(m.fromPath, plan.Record)
	} else if plan.Making = made.making; made.creator.Job == save.Job(m.who.Job) {
		plan.Creator, plan.SameProcess = made.creator, made.process == m.who.PID
	}
	if m.old == nil {
		if plan.Making != "" || m.wasRefused() {
			plan.Earlier, err = saver.AtPath(m.toPath)
		}
	} else if l := m.old.leaving(m.toPath); l != nil && (&save.Move{Record: plan.Record, Making: plan.Making, Replaces: true, Earlier: &save.Earlier{Record: l.Record}}).IsSave() {
		plan.Earlier, err = saver.Present(l)
	} else if !m.wasRefused() {
		return nil, nil
	}
	return plan, err
}

// ownRecord describes the file that is moved, or is nil. An O_TMPFILE file holds what was written to it.
func (m *move) ownRecord() *records.Record {
	f := m.file
	if _, named := f.Name(); named || f.seldom().made == nil || f.data == nil {
		if f.measureStored() != nil {
			return nil
		}
		return f.record
	}
	f.takeInOwn()
	if r, err := f.tree.Forms.Lookup(f.lastPath, f.info.Version, f.data); err == nil && !r.Binary() && r.Evidence().ValidUTF8() {
		if text, err := records.InForm(f.info.Version, f.data, records.AsWritten); err == nil {
			return text
		}
	}
	return records.Opaque(f.info.Version)
}

// store gives the moved file the bytes that its text has at the new path.
func (m *move) store(plan *save.Move, r *refusal) error {
	f := m.file
	if f.isAhead() {
		if err := f.storeForWriters(save.LastClose); err != nil {
			return err
		}
		if plan.Record = m.ownRecord(); plan.Record == nil {
			return source.ErrConflict
		}
	}
	f.endDraft()
	if err := m.openToSave(); err != nil {
		return err
	}
	defer f.closeUnneeded()
	d, err := f.tree.saver.BeginMove(save.Target{File: f.rw, Info: f.info}, plan)
	if d == nil {
		if !plan.KeepsBytes {
			m.save = plan
		}
		return err
	}
	f.begin(d)
	if made := f.rare.made; err == nil && made != nil && m.old != nil && m.old.record.Converted() && f.tree.fs.takeConflict(m.old, made.born) {
		err = source.ErrConflict
	}
	if err == nil {
		err = f.store(save.Rename)
	}
	if err != nil {
		r.describe(d)
		f.endDraft()
		return err
	}
	m.save, m.draft = plan, d
	// A program may go on writing after the rename.
	d.GuardEmptied()
	for _, h := range f.handles {
		if h.writes {
			d.Join(&h.writer)
		}
	}
	if f.writers == 0 {
		f.endDraft()
	}
	return nil
}

// openToSave opens a file for writing, even if its program has given it the mode of a read-only target.
func (m *move) openToSave() error {
	f := m.file
	if f.rw != nil {
		return nil
	}
	err, mode := f.openData(unix.O_RDWR), f.info.Permissions()
	if !errors.Is(err, unix.EACCES) {
		return err
	}
	chmod := func(mode uint32) error {
		return f.Retouch(func(open *source.Handle) error { return open.Chmod(mode) })
	}
	if err := chmod(mode | 0o600); err != nil {
		return err
	}
	return errors.Join(f.openData(unix.O_RDWR), chmod(mode))
}

// finish leaves the traces of a move that has been made.
func (m *move) finish() {
	f, saver := m.file, m.file.tree.saver
	switch {
	case m.exchange:
	case f.IsDir():
		saver.MoveFolder(m.fromPath, m.toPath)
	case m.links || f.record == nil && m.save == nil:
	case m.save != nil && (m.save.Replaces || m.save.Earlier != nil):
		saver.Clear(m.fromPath)
	case m.save != nil:
		saver.Move(&save.Leaving{Path: m.fromPath, Record: m.save.Record}, m.toPath, m.save.Making)
	case !m.who.Stored() || f.record.Converted():
		saver.Move(&save.Leaving{Path: m.fromPath, Record: f.record}, m.toPath, saver.Making(m.fromPath, f.record))
	}
	if m.save == nil {
		return
	}
	making := saver.Saved(m.save, m.draft, f.info.ID)
	if made := f.seldom().made; made != nil && making == "" {
		f.rare.made = nil // it is the file that it has replaced
	} else if made != nil {
		// It has its name now, which only a move over another file makes a save.
		made.making, made.creator, made.process = making, &save.Creator{Job: ^save.Job(0)}, 0
	}
}
