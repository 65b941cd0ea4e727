package save

import (
	"cmp"
	"slices"
	"time"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// State says what a draft does with a write. The package comment has the transitions.
type State uint8

// The states of a draft.
const (
	Passing State = iota
	Appending
	Rewriting
	StoredBytes
	Refused
)

// Saver starts the drafts of one source.
type Saver struct {
	*Origins
	fold bool
}

// NewSaver returns the saver of a source. With fold, a look-alike stands for a character that an encoding lacks.
func NewSaver(src *source.Source, fold bool) *Saver { return &Saver{newOrigins(src), fold} }

// Target is a file that is open for reading and writing.
type Target struct {
	Path string
	// File stays its opener's, to close.
	File *source.Handle
	Info source.Info
}

// Writer is one open of the file.
type Writer struct {
	// next is where its last write ended.
	next int64
}

// Draft is one save of one file.
type Draft struct {
	saver *Saver
	state State
	// err is what every call returns once the draft is refused.
	err     error
	save    *source.Save
	encoder encoder
	// documents is set for the text of a Word document.
	documents *Documents
	named     bool
	writers   []*Writer
	// creator is set for a file that is new, or was empty. It may turn out to be a copy.
	creator *Creator
	// created says that the path had no file before the draft.
	created bool
	// dirty says that something has been written since the last store.
	dirty bool

	passing passing
	held
	checker
	progress
}

func (s *Saver) newDraft(t Target, state State, r *records.Record) *Draft {
	return &Draft{
		saver: s, state: state, save: s.src.Begin(t.File.Share(), t.Info), named: true,
		encoder: encoder{Base: Base{Path: t.Path, Record: r}, forms: s.src.Forms, fold: s.fold},
		passing: passing{opaque: records.InRepository(t.Path)}, held: held{onlyAppends: true},
	}
}

// Begin starts the save of a file that r describes.
func (s *Saver) Begin(t Target, r *records.Record, job Job) *Draft {
	switch {
	case r.Size == 0 && !r.Saved && !r.Converted() && !r.Binary():
		d := s.newDraft(t, Passing, nil)
		d.creator = s.newCreator(job, t.Info.ID)
		return d
	case !r.Converted() && !Guards(s.src.Forms, t.Path, r):
		return s.newDraft(t, Passing, r)
	}
	d := s.newDraft(t, Appending, r)
	if d.before = r; r.Saved {
		d.form = r.Form
	}
	d.save.Undoable(r)
	return d
}

// BeginStored starts the save of a program whose bytes are stored as it writes them.
func (s *Saver) BeginStored(t Target) *Draft {
	d := s.newDraft(t, Passing, records.Opaque(t.Info.Version))
	d.passing.opaque = true
	return d
}

// BeginNew starts the save of a file that has just been created.
func (s *Saver) BeginNew(t Target, job Job) *Draft {
	d := s.newDraft(t, Passing, nil)
	d.creator, d.created = s.newCreator(job, t.Info.ID), true
	return d
}

// KeepAsWritten keeps a new file from taking the form of its neighbours.
func (d *Draft) KeepAsWritten() { d.passing.opaque = true }

// State returns what the draft does with a write.
func (d *Draft) State() State { return d.state }

// Err returns the error of a draft that has been refused, or nil.
func (d *Draft) Err() error { return d.err }

// Dirty reports whether something has been written since the last store.
func (d *Draft) Dirty() bool { return d.dirty }

// Holds reports whether the draft holds writes instead of passing them on.
func (d *Draft) Holds() bool { return d.state != Passing && d.state != Refused }

// Adds reports whether the draft has only added to the end of the file.
func (d *Draft) Adds() bool { return d.before != nil }

// IsNew reports whether the file was absent or empty before the draft.
func (d *Draft) IsNew() bool { return d.creator != nil }

// Replaces reports whether the draft would take the place of stored text.
func (d *Draft) Replaces() bool { return !d.Adds() && d.encoder.Record != nil }

// Wrote reports whether the draft has put anything into the file.
func (d *Draft) Wrote() bool { return d.stores > 0 || d.passing.wrote }

// PutBack reports whether a refusal has given a new file the bytes of the one that it continued.
func (d *Draft) PutBack() bool {
	return d.state == Refused && !d.firm && d.earlier != nil && d.earlier.Stored != nil
}

// Creator returns who made the file, if it is new.
func (d *Draft) Creator() *Creator { return d.creator }

// Making returns how a new file has got its bytes so far.
func (d *Draft) Making() records.Making {
	if d.making == "" && d.earlier != nil && d.earlier.Making != records.Written {
		return records.Continued
	}
	return cmp.Or(d.making, records.Written)
}

// MayConvert reports whether the view may differ from the stored bytes before the draft ends.
func (d *Draft) MayConvert() bool { return d.Holds() || d.IsNew() && !d.passing.opaque }

// File returns the file as it is now, which a store may replace. It is the draft's to close.
func (d *Draft) File() *source.Handle { return d.save.File() }

// Info describes the file after the last store.
func (d *Draft) Info() source.Info { return d.save.Info() }

// Form returns the form of what is in the source. Its Encoding is nil for bytes that are stored as written.
func (d *Draft) Form() codec.Form {
	if d.form.Encoding == nil && d.state != StoredBytes && d.encoder.converted() {
		return d.encoder.Record.Form // it was detected, and so is not remembered
	}
	return d.form
}

// Path returns the path for which the text is encoded.
func (d *Draft) Path() string { return d.encoder.Path }

// SetPath tells the draft where its file is now, or last was if it has no name.
func (d *Draft) SetPath(path string, named bool) { d.encoder.Path, d.named = path, named }

// Has reports whether w has joined.
func (d *Draft) Has(w *Writer) bool { return slices.Contains(d.writers, w) }

// Join makes w one of the draft's writers.
func (d *Draft) Join(w *Writer) {
	if !d.Has(w) {
		d.writers = append(d.writers, w)
	}
}

// Leave reports whether w was the last writer.
func (d *Draft) Leave(w *Writer) bool {
	d.writers = slices.DeleteFunc(d.writers, func(other *Writer) bool { return other == w })
	return len(d.writers) == 0
}

// Mtime returns the time that the view shows while text is held.
func (d *Draft) Mtime() int64 { return d.mtime }

// SetTimes has them set when the held text is stored, as cp -p sets them before its close.
func (d *Draft) SetTimes(atime, mtime source.Time) {
	if d.times = &[2]source.Time{atime, mtime}; mtime != source.Unchanged {
		d.mtime = int64(mtime)
	}
}

// Retouch runs a change of metadata, which then does not count as someone else's.
func (d *Draft) Retouch(change func(*source.Handle) error) error { return d.save.Retouch(change) }

// touch notes a change at an offset in the held text.
func (d *Draft) touch(off int) {
	d.dirty, d.intact, d.spooled = true, min(d.intact, off), min(d.spooled, off)
	d.mtime, d.times = time.Now().UnixNano(), nil
}

// Close releases the draft. What it still holds is lost.
func (d *Draft) Close() {
	d.discardSpool()
	d.release()
	d.held, d.encoder.Stored, d.encoder.editor, d.rollback = held{}, nil, nil, nil
	_ = d.save.Close()
}
