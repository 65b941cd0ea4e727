//go:build linux

package fusefs

import (
	"bytes"
	"errors"
	"path"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// appendTries bounds the attempts to add to a file that others are adding to.
const appendTries = 200

// commit says on what occasion a stage is stored.
type commit struct {
	// last says that no more text will come, so a cut character is a fault.
	last bool
	// timed is a commit in the middle of a program's writing.
	timed bool
	// firm makes the result stand even if the save is refused later.
	firm    bool
	durable bool
	// as is set for a temp file that is about to get the stage's path.
	as bool
}

// committed is what a stage knows of its earlier commits.
type committed struct {
	// form is the one remembered for the source's present content.
	form codec.Form
	// floor is what a refusal puts back; nil while the source still holds that.
	floor *floor
	// grows says that what follows the first grown bytes of the text can be appended with no new splice.
	grows          bool
	grown, commits int
	isCanonical    *bool
	copied         bool
	// reported counts the folds that have been logged.
	reported int
}

// floor is an earlier content of the file: bytes, or its first size bytes if those are nil.
type floor struct {
	bytes []byte
	size  int64
	form  codec.Form
}

func (m *mount) commitOrRefuse(h *handle, pid uint32, c commit) error {
	if err := m.commit(h.node.file, c); err != nil {
		return m.refuseSave(h, pid, err, nil)
	}
	return nil
}

// commit stores the staged text.
func (m *mount) commit(f *file, c commit) error {
	st := f.stage
	place, err := m.placeOf(f)
	if err != nil {
		return err
	}
	defer place.Close()
	// Locks belong to the inode, and so does a temp file's other name.
	step := source.Step{At: place, InPlace: c.as || len(f.locks) > 0, Durable: c.durable}
	if c.as {
		step.As = st.path
	}
	text := st.text
	if !c.last && !st.raw {
		if text = whole(text); c.timed {
			text = bytes.TrimSuffix(text, []byte{'\r'})
		}
	}
	intact := len(text)
	if seam := st.next; !c.last && !st.raw && !st.tail && seam > 0 && seam < len(text) && len(whole(text[:seam])) == seam {
		// A program that overwrites and then truncates has left the end of an old character here.
		if rest := restOfCharacter(text[seam:]); rest > 0 {
			text, intact, st.grows = slices.Concat(text[:seam], text[seam+rest:]), seam, false
		}
	}
	before := st.save.Info()
	e, err := m.store(f, st, text, step)
	if err == nil && st.times != nil {
		// Only the owner may set times; the kernel let the request pass for the old inode.
		_ = st.save.Retouch(func(open *source.Handle) error { return open.SetTimes(st.times[0], st.times[1]) })
	}
	if err != nil {
		m.stored(f, before, false)
		return err
	}
	st.form = e.form
	asWritten := !st.raw && e.readsBack(text)
	m.stored(f, before, asWritten)
	if asWritten && !st.tail && !c.as && st.converted() && e.form == st.record.Form && !f.info.Recent() {
		m.src.Forms.Resaved(st.path, st.record, f.info.Version, int64(len(text)))
	}
	if st.tail {
		st.text = slices.Delete(st.text, 0, len(text))
		st.next, st.unchecked, st.dirty = st.next-len(text), max(0, st.unchecked-len(text)), len(st.text) > 0
		if st.dirty && m.measure(f) == nil {
			st.base = f.record
		}
	} else {
		st.intact, st.dirty = intact, intact < len(st.text)
	}
	if st.excused, st.copied = false, e.copy; c.firm || st.onlyAppends || len(st.writers) > 1 {
		st.floor = nil
	}
	if m.touchTemp(f, e.copy); e.copy {
		m.src.Forms.Changed(path.Dir(st.path)) // unlike other saves, it may go against its neighbours
	}
	m.logFolds(f, st, e)
	return nil
}

// placeOf returns nil for a file that has no name, unless it lost its name behind
// the mount: then a save would vanish with it.
func (m *mount) placeOf(f *file) (*source.Place, error) {
	if err := m.refresh(f); err != nil {
		return nil, err
	}
	place, err := at(m, f, m.src.Root.Locate)
	if !errors.Is(err, errStale) {
		return place, err
	}
	// A log that was rotated still takes what is added to it.
	if _, wasNamed := m.linkOf(f); (f.lost || wasNamed) && (!f.stage.tail || f.info.Links == 0) {
		return nil, source.ErrConflict
	}
	return nil, nil
}

// store picks the cheapest step that gives the right bytes.
func (m *mount) store(f *file, st *stage, text []byte, step source.Step) (encoded, error) {
	if st.tail {
		e, err := m.storeAddition(f, st, text, step)
		if !errors.Is(err, codec.ErrNeedsRewrite) {
			return e, err
		}
		rest := len(st.text) - len(text)
		if err := st.widen(st.size()); err != nil {
			return e, err
		}
		text = st.text[:len(st.text)-rest]
	} else if added := text[min(st.intact, len(text)):]; st.grows && st.intact == st.grown && isText(added) && !hasCR(added) && m.measure(f) == nil {
		if r := f.record; r.Form == st.form && (!r.ASCII() || isASCII(added)) {
			if st.floor == nil {
				st.floor = &floor{size: r.Version.Size, form: st.form}
			}
			if e, err := m.storeAddition(f, st, added, step); !errors.Is(err, codec.ErrNeedsRewrite) {
				st.grown = len(text)
				return e, err
			}
		}
	}
	return m.storeWhole(f, st, text, step)
}

func (m *mount) storeWhole(f *file, st *stage, text []byte, step source.Step) (encoded, error) {
	e, err := m.encode(f, st, text)
	if err != nil {
		return e, err
	}
	current, err := st.save.Stored()
	if err != nil {
		return e, err
	}
	if st.floor == nil {
		st.floor = &floor{size: int64(len(current)), form: st.form}
	}
	if st.floor.bytes == nil {
		st.floor.bytes = current[:st.floor.size]
	}
	step.Form = e.form
	if err := st.save.Store(e.data, step); err != nil {
		return e, err
	}
	// A program that writes much in many pieces must not pay for the whole each
	// time. Appending is exact if the old bytes had nothing that a splice would keep.
	const worthIt = 64 << 10
	st.grown, st.commits = len(text), st.commits+1
	st.grows = len(text) > worthIt && st.commits > 1 && e.form.Encoding != nil && !e.copy && !m.options.Fold && st.canonical()
	return e, nil
}

// canonical reports whether the origin's bytes are what encoding its text would give.
func (st *stage) canonical() bool {
	if st.isCanonical == nil {
		same := len(st.stored) == 0 || !st.converted()
		if !same {
			again, err := st.record.Form.Encode(st.record.Form.Decode(st.stored))
			same = err == nil && bytes.Equal(again, st.stored)
		}
		st.isCanonical = &same
	}
	return *st.isCanonical
}

// storeAddition appends text. With O_APPEND it goes after whatever others have added.
func (m *mount) storeAddition(f *file, st *stage, text []byte, step source.Step) (e encoded, err error) {
	for range appendTries {
		if err = m.measure(f); err != nil {
			return e, err
		}
		r := f.record
		if info := st.save.Info(); !r.Version.SameData(info.Version) {
			if !st.onlyAppends || !st.tail {
				return e, source.ErrConflict
			}
			_ = st.save.Close()
			st.save, st.base = m.src.Begin(f.rw.Share(), f.info), r
			st.save.Undoable(r)
		}
		if e, err = m.encodeAddition(f, st, r, text); err == nil {
			step.Form = e.form
			err = st.save.Append(e.data, step)
		}
		if !errors.Is(err, source.ErrConflict) && !errors.Is(err, records.ErrChanged) || m.refresh(f) != nil || f.lost {
			break
		}
	}
	return e, err
}

// stored takes in what a step of the save has done to the file. If the view is
// what was written, the kernel's pages of it are right.
func (m *mount) stored(f *file, before source.Info, asWritten bool) {
	st := f.stage
	now := st.save.Info()
	if now.ID != before.ID {
		m.inodes.replaced(before.ID, now.ID)
		m.temps.Remove(now.ID)
		if t := m.takeTemp(before.ID); t != nil {
			m.temps.Add(now.ID, t)
		}
		// Only now may the old inode be freed, as a new file can get its ID at once.
		open := st.save.File().Share()
		f.use(open, open)
	}
	if now.Version != before.Version {
		f.info, f.record, f.form = now, nil, st.form
		m.own.Add(now.ID, now.Mtime)
		if st.form.Encoding == nil && st.converted() && !st.loose() && !st.raw {
			f.form = st.record.Form // put back, to a form that was detected and not remembered
		}
	}
	m.notify(&f.view, !asWritten)
	if f.epoch++; f.raw != nil {
		m.notify(f.raw, now.ID == before.ID)
	}
}
