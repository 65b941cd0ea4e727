package save

import (
	"bytes"
	"errors"
	"path"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/format"
	"github.com/utf8fs/utf8fs/codec/normalize"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Occasion is why a draft is stored.
type Occasion uint8

const (
	// Timer is in the middle of a program's writing: a second has passed, or the draft is [Draft.Due].
	Timer Occasion = iota
	// Close is that of one descriptor; others may be left.
	Close
	// LastClose says that no more will come, so a cut character is a fault.
	LastClose
	// Sync makes the result durable, and it stands even if the save is refused later.
	Sync
	// Rename is the last close of a temp file that is about to get the draft's path.
	Rename
)

func (o Occasion) isLast() bool { return o == LastClose || o == Rename }

// appendTries bounds the attempts to add to a file that others are adding to.
const appendTries = 200

// worthAppending is the size from which text that is stored again and again goes on as an append.
const worthAppending = 64 << 10

// Place is where the file is when it is stored.
type Place struct {
	// At is nil for a file that has no name.
	At *source.Place
	// KeepInode is for a file that has locks, which belong to the inode.
	KeepInode bool
}

// Outcome says what a store has changed.
type Outcome struct {
	// Exact says that the view is what was written, byte for byte.
	Exact bool
	// Remembered says that the state folder has been given the file's form.
	Remembered bool
	// Folds are the characters that were stored as look-alikes, since the last store.
	// They have no place if the text was an addition.
	Folds   []normalize.Change
	Notices []format.Notice
}

// progress is what a draft knows of its earlier stores.
type progress struct {
	stores int
	// form is the one remembered for the source's present content.
	form codec.Form
	// rollback is what a refusal puts back; nil while the source still holds that.
	rollback *rollback
	// firm says that something stands that the save has stored.
	firm bool
	// earlier is the file that a new one continues by its path, or nil.
	earlier *Earlier
	copied  bool
	making  records.Making
	// wholeUntil is the size below which the text has been found unfit to go on as an append.
	wholeUntil int
	// folds counts those that have been reported.
	folds int

	spool       *source.Spool
	spooled     int
	spoolFailed bool
}

// Due reports whether the draft should be stored now, on the occasion [Timer].
func (d *Draft) Due() bool {
	switch {
	case !d.Holds() || !d.dirty:
		return false
	case d.state == StoredBytes && !d.encoder.converted() && !d.passing.storedForm:
		return true // so that the rest can be passed on
	case d.Adds():
		return len(d.text) > addedAtMost
	}
	return d.hasOutgrownBase()
}

// hasOutgrownBase reports whether a rewrite has become so long that it is a log or a generated file, and no edit.
func (d *Draft) hasOutgrownBase() bool {
	old := int64(0)
	if d.encoder.Record != nil {
		old = d.encoder.Record.Size
	}
	return d.isGrowing() && int64(len(d.text)) > 2*old+heldAtMost
}

// isGrowing reports whether the last write ended the text, and an append is worth a try.
func (d *Draft) isGrowing() bool { return d.next == len(d.text) && len(d.text) >= d.wholeUntil }

// stayWhole puts off the next try until the text has doubled, so that all tries together cost no more than two.
func (d *Draft) stayWhole() {
	if d.isGrowing() {
		d.wholeUntil = 2 * len(d.text)
	}
}

// Unfinished reports whether the text can be stored only at the last close:
// shells close once before they write, and a character may come in pieces.
func (d *Draft) Unfinished() bool {
	cut, broken := d.flaws()
	return cut || broken || d.Size() == 0 || d.documents != nil
}

// flaws reports whether the text ends inside a character, and whether it is not UTF-8 before that.
func (d *Draft) flaws() (cut, broken bool) {
	if d.state == StoredBytes {
		return false, false
	}
	changed := d.text[len(whole(d.text[:d.intact])):]
	complete := whole(changed)
	return len(complete) < len(changed), !isUTF8(complete)
}

// Store brings the source up to date, as far as the occasion allows.
func (d *Draft) Store(p Place, occasion Occasion) (Outcome, error) {
	switch d.state {
	case Refused:
		return Outcome{}, d.err
	case Passing:
		if isCopy, err := d.settle(occasion); !isCopy || err != nil {
			return Outcome{Exact: true, Remembered: d.passing.remembered}, err
		}
		occasion = LastClose
	}
	if occasion == Sync && !d.dirty {
		d.makeFirm()
	}
	switch {
	case !d.dirty:
	case occasion == Timer && !d.Adds() && !d.IsNew() && !d.Due():
		d.keepSoFar() // half of a rewrite must not be all that a crash leaves
	case occasion == Close && d.documents != nil:
	case occasion == Timer, occasion == Close:
		if _, broken := d.flaws(); broken || d.Size() == 0 {
			d.stayWhole()
			break
		}
		fallthrough
	default:
		return d.store(p, occasion)
	}
	return Outcome{Exact: true}, nil
}

// storable returns the text without what is still to be completed, and how much of the held text that covers.
func (d *Draft) storable(occasion Occasion) (text []byte, covers int) {
	if occasion.isLast() || d.state == StoredBytes {
		return d.text, len(d.text)
	}
	if text = whole(d.text); occasion == Timer {
		text = bytes.TrimSuffix(text, []byte{'\r'})
	}
	if seam := d.next; !d.Adds() && seam > 0 && seam < len(text) && len(whole(text[:seam])) == seam {
		// A program that overwrites and then truncates has left the end of an old character here.
		if rest := restOfCharacter(text[seam:]); rest > 0 {
			return slices.Concat(text[:seam], text[seam+rest:]), seam
		}
	}
	return text, len(text)
}

func (d *Draft) store(p Place, occasion Occasion) (out Outcome, err error) {
	step := source.Step{At: p.At, InPlace: p.KeepInode || occasion == Rename, Durable: occasion == Sync}
	if occasion == Rename {
		step.As = d.Path()
	}
	var e Encoded
	text, covers := d.storable(occasion)
	switch {
	case d.documents != nil:
		e, err = d.storeDocument(text, step)
	case d.Adds():
		if e, err = d.storeAddition(text, step); errors.Is(err, codec.ErrNeedsRewrite) {
			if err = d.loadWhole(true); err == nil {
				return d.store(p, occasion)
			}
		}
	default:
		e, err = d.storeWhole(text, step)
	}
	if occasion == Timer && records.IsTextError(err) && !d.Adds() && d.mayBeCopy() {
		d.stayWhole()
		d.keepSoFar()
		return Outcome{Exact: true}, nil
	}
	if err != nil {
		return out, err
	}
	if d.times != nil {
		// Only the owner may set times; the kernel let the request pass for the old inode.
		_ = d.Retouch(func(file *source.Handle) error { return file.SetTimes(d.times[0], d.times[1]) })
	}
	d.discardSpool()
	d.stores, d.form, d.excused, d.copied = d.stores+1, e.Form, false, e.Copy
	if occasion == Sync || occasion == Rename || d.onlyAppends || len(d.writers) > 1 {
		d.makeFirm()
	}
	if d.IsNew() && occasion != Rename && d.named {
		d.noteMade(d.Info().ID, e.Copy, d.state != StoredBytes)
	}
	if e.Copy || d.state == StoredBytes {
		d.encoder.forms.Changed(path.Dir(d.Path())) // unlike other saves, it may go against its neighbours
	}
	out = Outcome{Exact: e.Exact, Folds: d.newFolds(e.Folds), Notices: e.Notices}
	return out, d.goOn(&e, covers, occasion)
}

// makeFirm lets what is stored stand, whatever comes of the rest of the save.
func (d *Draft) makeFirm() { d.rollback, d.firm = nil, true }

func (d *Draft) newFolds(folds []normalize.Change) []normalize.Change {
	if d.Adds() {
		for i := range folds {
			folds[i].Line, folds[i].Column = 0, 0 // it does not know how many lines come before it
		}
		return folds
	}
	reported := min(d.folds, len(folds))
	d.folds = len(folds)
	return folds[reported:]
}

// goOn sets the draft up for the writes that may follow a store of the first part of its text.
func (d *Draft) goOn(e *Encoded, stored int, occasion Occasion) error {
	src := d.saver.src
	info, base := d.Info(), d.encoder.Record
	if e.Exact && !d.Adds() && occasion != Rename && d.encoder.converted() && e.Form == base.Form && !info.Recent() {
		src.Forms.Resaved(d.Path(), base, info.Version, int64(stored))
	}
	if d.state == StoredBytes && !d.encoder.converted() && !d.passing.storedForm {
		d.state, d.dirty, d.passing.opaque, d.passing.notUTF8 = Passing, true, true, !isUTF8(whole(d.text))
		d.release()
		d.held, d.encoder.Record = held{}, records.Opaque(info.Version)
		return nil
	}
	if !d.Adds() && (occasion.isLast() || !d.canAppend(e, stored)) {
		d.intact, d.dirty = stored, stored < len(d.text)
		return nil
	}
	wasWhole := !d.Adds()
	d.text = slices.Clone(d.text[stored:])
	d.next, d.unchecked, d.intact, d.dirty = d.next-stored, max(0, d.unchecked-stored), 0, len(d.text) > 0
	if d.state == Rewriting {
		d.state = Appending
	}
	if d.dirty || wasWhole {
		d.release()
		return d.follow()
	}
	return nil
}

// canAppend reports whether a text that has been stored whole may go on as an append, so
// that a program which writes much in many pieces does not pay for the whole each time.
func (d *Draft) canAppend(e *Encoded, stored int) bool {
	grows := d.hasOutgrownBase() || d.isGrowing() && stored > worthAppending && d.stores > 1
	if !grows || stored < len(whole(d.text))-1 {
		return false
	}
	if d.state != StoredBytes && (!e.Exact || e.Copy || !d.baseIsCanonical() || d.mayBeCopy()) {
		d.stayWhole()
		return false
	}
	return true
}

func (d *Draft) mayBeCopy() bool { return d.IsNew() && d.saver.mayBeCopy(d.Path(), d.creator, d.text) }

// baseIsCanonical reports whether the base's bytes are what encoding its text
// would give. Then an append loses nothing that a splice would keep.
func (d *Draft) baseIsCanonical() bool {
	b := &d.encoder.Base
	if len(b.Stored) == 0 || !b.converted() {
		return true
	}
	again, err := b.Record.Form.Encode(b.Record.Form.Decode(b.Stored))
	return err == nil && bytes.Equal(again, b.Stored)
}

// encode returns the stored bytes for the whole text.
func (d *Draft) encode(text []byte) (Encoded, error) {
	if d.passing.storedForm {
		return asStored(text, nil), nil
	}
	if d.IsNew() && isUTF8(text) {
		if o := d.saver.find(d.Path(), d.creator, d.earlier, bytes.NewReader(text), int64(len(text))); o != nil {
			if e, ok := d.saver.copyOf(o, text); ok {
				return e, nil
			}
		}
	}
	if !d.emptied || isText(text) {
		return d.encoder.encode(text)
	}
	own := d.ownEncoding()
	switch class := classify(text, own); {
	case class == detect.OwnEncoding:
		return asStored(text, own), nil
	case class != detect.DamagedUTF8, d.state == StoredBytes && !d.encoder.converted():
		return asStored(text, nil), nil
	}
	return d.encoder.encode(text)
}

// asStored is for bytes that are no UTF-8 text. With no encoding they are detected afresh.
func asStored(data []byte, enc *codec.Encoding) (e Encoded) {
	if e.Stored = bytes.Clone(data); enc != nil {
		e.Form = detect.Examine(data).Form(enc)
	}
	return e
}

func (d *Draft) storeWhole(text []byte, step source.Step) (Encoded, error) {
	e, err := d.encode(text)
	if err != nil {
		return e, err
	}
	if d.rollback == nil {
		current, err := d.save.Stored()
		if err != nil {
			return e, err
		}
		d.rollback = &rollback{current, d.form}
	}
	step.Form = e.Form
	return e, d.save.Store(e.Stored, step)
}

// storeAddition appends text. With O_APPEND it goes after whatever others have added.
func (d *Draft) storeAddition(text []byte, step source.Step) (e Encoded, err error) {
	overtaken := false
	for range appendTries {
		var r *records.Record
		if r, err = d.measure(); err != nil {
			return e, err
		}
		if !r.Version.SameData(d.Info().Version) {
			if !d.onlyAppends {
				return e, source.ErrConflict
			}
			if err := d.restart(); err != nil {
				return e, err
			}
			d.save.Undoable(r)
			d.before, overtaken = r, true
			continue
		}
		if e, err = d.encodeAddition(r, text); err == nil {
			step.Form = e.Form
			err = d.save.Append(e.Stored, step)
		}
		if !errors.Is(err, source.ErrConflict) && !errors.Is(err, records.ErrChanged) {
			e.Exact = e.Exact && !overtaken
			return e, err
		}
		if step.At != nil {
			if now, err := step.At.Stat(); err != nil || now.ID != r.Version.ID {
				break // it has been replaced
			}
		}
	}
	return e, source.ErrConflict
}

// encodeAddition returns the bytes to add to the file that r describes.
func (d *Draft) encodeAddition(r *records.Record, text []byte) (e Encoded, err error) {
	if d.state == StoredBytes {
		e.Stored = text
		if d.class == detect.OwnEncoding && !d.emptied {
			if e.Form = d.formForAddition(r).WithoutSubset(); e.Form.EOL == codec.LF && hasCR(text) {
				e.Form.EOL = codec.CRLF
			}
		}
		return e, nil
	}
	if d.IsNew() && !d.encoder.converted() && r.Converted() && r.Form.EOL != codec.Keep && hasCR(text) {
		return e, codec.ErrNeedsRewrite // a new file that is written with a CR keeps all its line endings
	}
	form := narrow(d.formForAddition(r), r, text)
	if !r.Converted() && (form.Plain() || form.Encoding == codec.ASCII) {
		return asWritten(text, form), nil
	}
	opened := r.Content()
	if e.Form = form.WithoutSubset(); e.Form != r.Form {
		opened = nil
	}
	e.Result, err = d.encoder.format(form).Append(d.File(), r.Version.Size, opened, text)
	e.Exact = e.Exact && (!r.ASCII() || !r.Declares()) // the file's label may now read as UTF-8
	return e, err
}

func (d *Draft) formForAddition(r *records.Record) codec.Form {
	var text []byte
	if r.ASCII() && r.Version.Size < codec.HeadSize && !isASCII(d.text) { // what is added may declare
		text, _ = records.ReadAll(d.File(), r.Version.Size) // a change is found when storing
		text = append(text, d.text[:min(len(d.text), codec.HeadSize)]...)
	}
	return d.encoder.forms.ForEdit(d.Path(), r, text)
}
