package save

import (
	"bytes"
	"errors"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// rollback is an earlier content of the file.
type rollback struct {
	stored []byte
	form   codec.Form
}

// Describe returns the form that the held text would take, and the readings of a file that is undecided.
func (d *Draft) Describe() (form codec.Form, candidates []records.Candidate) {
	if d.documents != nil {
		return form, nil
	}
	r, stored := d.encoder.Record, d.encoder.Stored
	if d.Adds() {
		r = d.before
	}
	if r != nil && r.Undecided() {
		if d.Adds() {
			stored, _ = records.ReadAll(d.File(), min(r.Version.Size, records.SmallFile)) // only for samples
		}
		candidates = r.Candidates(stored)
	}
	return d.formNow(), candidates
}

// Abort takes back what the save has stored so far, and makes every further call
// return cause. It leaves alone a file that someone else has changed. It reports
// whether the path had no file before, so that its owner has this one to remove.
func (d *Draft) Abort(p Place, cause error) (remove bool) {
	if d.state != Refused {
		remove = d.created && !d.firm && (d.earlier == nil || d.earlier.Stored == nil)
		if err := d.revert(p, remove); errors.Is(err, source.ErrConflict) {
			remove = false
		} else if err != nil {
			d.saver.src.Notice(records.StoreFailed, d.Path(), "the part of a refused save that was stored could not be taken back; run utf8fs undo: "+err.Error())
		}
	}
	if remove && d.making != "" {
		d.saver.unmake(d.Path(), d.earlier)
	}
	d.state, d.err, d.dirty = Refused, cause, false
	return remove
}

func (d *Draft) revert(p Place, remove bool) error {
	old := d.rollback
	switch {
	case remove && d.state == Passing, old == nil && !remove:
		return nil
	case remove:
		return d.save.Check(p.At)
	}
	current, err := d.save.Stored()
	if err == nil && !bytes.Equal(current, old.stored) {
		err = d.save.Store(old.stored, source.Step{At: p.At, Form: old.form, InPlace: p.KeepInode, Rescue: true})
	}
	if d.form = old.form; err == nil && d.earlier != nil && d.earlier.Metadata != nil && !d.firm {
		_ = d.Retouch(func(file *source.Handle) error { return file.Restore(d.earlier.Metadata) })
		d.saver.noteMade(d.Path(), d.Info().ID, d.earlier.Making)
	}
	return err
}

// keepSoFar puts the held text on disk, in the state folder. A failure costs only that safety, and is logged once.
func (d *Draft) keepSoFar() {
	var err error
	if d.spool == nil {
		d.spool, err = d.saver.src.NewSpool(d.Path())
		d.spooled = 0
	}
	if err == nil {
		_, err = d.spool.WriteAt(d.text[d.spooled:], int64(d.spooled))
	}
	if err == nil {
		err = d.spool.Truncate(int64(len(d.text)))
	}
	switch {
	case err == nil:
		d.spooled = len(d.text)
	case !d.spoolFailed:
		d.spoolFailed = true
		d.saver.src.Notice(records.StoreFailed, d.Path(), "the text of a save that is still open cannot be kept: "+err.Error())
	}
}

func (d *Draft) discardSpool() {
	if d.spool != nil {
		d.spool.Discard()
		d.spool = nil
	}
}
