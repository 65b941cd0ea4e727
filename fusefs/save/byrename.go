package save

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Move is the rename or link of a regular file to another path.
type Move struct {
	From, To string
	Record   *records.Record
	// Making is how the file got its bytes, if it was created through the view.
	Making records.Making
	// Creator is set if the job that moves the file has made it, and SameProcess if that very process has.
	Creator     *Creator
	SameProcess bool
	// Earlier is the file that is or was at the new path, or nil. Replaces says that there is one now, if only an empty one.
	Earlier  *Earlier
	Replaces bool
	// KeepsBytes is set by [Saver.BeginMove] for a file that has turned out to hold no UTF-8 text.
	KeepsBytes bool
}

// IsSave reports whether the move is a save to the new path, if the file holds text. Any other move changes no byte.
func (m *Move) IsSave() bool {
	r, e := m.Record, m.Earlier
	switch {
	case e != nil && e.Record.Binary():
		return m.Making == records.Written && r.Converted()
	case e == nil:
		return m.Making == records.Written && (m.Replaces || m.isFirstName())
	case !m.Replaces:
		// A file that goes where its own backups have gone is one more of them.
		return (m.Making == records.Written || m.Making != "" && e.MovedAside && m.Creator != nil) && e.CameFrom != m.From
	}
	return m.Making != "" || e.Record.Converted() && !r.Converted() && !r.Binary()
}

// isFirstName reports whether a file that was written through the view was only a temp file for its new name.
func (m *Move) isFirstName() bool {
	from, to := path.Base(m.From), path.Base(m.To)
	namedAfter := from != to && strings.Contains(from, to)
	return m.SameProcess || namedAfter || m.Creator != nil && (m.Record.Converted() || records.IsScratch(m.From))
}

// BeginMove starts the save that a move is, in the moved file itself, to be stored on the occasion [Rename].
// It returns nil if the file's bytes are right for the new path as they are.
func (s *Saver) BeginMove(t Target, m *Move) (*Draft, error) {
	e := m.Earlier
	t.Path = m.To
	d := s.newDraft(t, Rewriting, nil)
	if d.onlyAppends = false; e != nil && !e.Record.Binary() {
		d.earlier, d.encoder.Record, d.encoder.Stored = e, e.Record, e.Stored
	}
	if !m.Replaces {
		d.creator = new(*cmp.Or(m.Creator, &Creator{}))
		d.creator.file = t.Info.ID
	}
	needed, err := d.takeText(m)
	if !needed || err != nil {
		if err == nil {
			d.Close()
			d = nil
		}
		return d, err
	}
	d.touch(0)
	d.times = &[2]source.Time{source.Time(t.Info.Atime), source.Time(t.Info.Mtime)}
	if d.earlier != nil && e.Stored != nil {
		d.save.Replaces(m.To, e.Record, e.Stored)
	}
	return d, nil
}

// takeText loads the text of a moved file, unless its bytes can stay.
func (d *Draft) takeText(m *Move) (needed bool, err error) {
	own := m.Record
	// Bytes that were not written as UTF-8 text have a view all the same, but it is not what was written.
	isView, base := own.Converted() && own.Saved, &d.encoder.Base
	if !base.converted() && (own.Binary() || own.Converted() && !isView) {
		m.KeepsBytes = true
		return false, nil
	}
	head := make([]byte, min(own.Size, codec.HeadSize))
	if _, err := own.ReadAt(d.File(), head, 0); err != nil {
		return false, err
	}
	if !base.converted() && !own.Converted() && d.encoder.formFor(head).Plain() && !d.isConvertedCopy(own) {
		if base.Record != nil && !base.Record.ASCII() || own.Saved && own.Path() == "" {
			err = d.encoder.forms.Remember(d.Path(), own.Version.ID, d.File(), own.Version.Size, records.AsWritten)
		}
		return false, err
	}
	if err := d.reserve(own.Size); err != nil {
		return false, err
	}
	stored, err := d.save.Stored()
	if err != nil {
		return false, err
	}
	if !isView {
		d.text = slices.Clone(stored)
		m.KeepsBytes = !isText(stored) && classify(stored, d.ownEncoding()) != detect.DamagedUTF8
		return !m.KeepsBytes, nil
	}
	d.text = own.Form.Decode(stored)
	if base.Record != nil && m.Making == records.Continued {
		theirs, ours := base.Record.Form, own.Form
		if theirs.Syntax, ours.Syntax = 0, 0; ours == theirs {
			base.Stored = stored // a backup that is moved back keeps its own bytes
		}
	}
	return true, nil
}

func (d *Draft) isConvertedCopy(own *records.Record) bool {
	if !d.IsNew() {
		return false
	}
	o := d.saver.find(d.Path(), d.creator, d.earlier, d.File(), own.Size)
	return o != nil && o.converted
}

// Saved records that a move has been a save to its new path, and returns how the file there now counts as made.
// d is its draft, or nil if it needed none.
func (o *Origins) Saved(m *Move, d *Draft, id records.ID) records.Making {
	making := records.Written
	switch {
	case m.Earlier != nil && !m.Earlier.Record.Binary():
		if making = m.Earlier.Making; d != nil {
			o.takeBack(m.To, m.Earlier)
		}
	case d != nil && d.copied:
		making = records.Continued
	}
	if making != "" && !isInstalled(m.To) || !m.Replaces && m.Earlier != nil {
		o.noteMade(m.To, id, making)
	}
	return making
}

// GuardEmptied lets a refusal put the replaced bytes back if the moved file was
// empty: a program may go on writing after the rename.
func (d *Draft) GuardEmptied() {
	if e := d.earlier; len(d.text) == 0 && e != nil && e.Stored != nil {
		d.rollback = &rollback{e.Stored, e.savedForm()}
	}
}
