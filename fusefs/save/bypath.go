package save

import (
	"errors"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

const (
	// movesFollowed ends a search that a damaged trace has sent in a ring.
	movesFollowed = 1024
	// maxPutBack is the size up to which an earlier file's bytes are put back while its successor is written.
	maxPutBack = 16 << 20
)

// Earlier is the file that was at a path.
type Earlier struct {
	Record *records.Record
	// Stored is nil if the bytes are not needed, or have left the history. Then Metadata is too.
	Stored   []byte
	Metadata *records.Metadata
	Making   records.Making
	// MovedAside says that it was renamed by itself, as editors do before they write it anew.
	MovedAside bool
	// CameFrom is the path from which it had been moved there, or "".
	CameFrom string

	history  string
	viewSize int64
	viewHash uint64
}

func (e *Earlier) load(file *source.Handle, info source.Info) {
	if stored, err := records.ReadAll(file, info.Size); err == nil {
		e.Stored = stored
		e.Metadata, _ = file.Metadata(info) // the bytes matter more than an xattr that cannot be read
	}
}

// savedForm is the form to remember when its bytes come back.
func (e *Earlier) savedForm() codec.Form {
	if e.Record.Saved {
		return e.Record.Form
	}
	return codec.Form{}
}

// Present returns a file that is still at its path as an earlier one, for a save that replaces it.
func (o *Origins) Present(l *Leaving) (*Earlier, error) {
	r := l.Record
	if r.Size == 0 && !r.Saved && !r.Converted() {
		return nil, nil
	}
	e := &Earlier{Record: r, Making: o.Making(l.Path, r), viewSize: r.Size}
	if !r.Converted() && !r.ASCII() {
		return e, nil
	}
	if err := fits(r.Size); err != nil && r.Converted() {
		return nil, err
	} else if err != nil {
		return e, nil
	}
	file, err := l.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if e.load(file, l.Info); e.Stored == nil {
		return nil, source.ErrConflict
	}
	return e, nil
}

// AtPath returns the file that was last removed or moved from a path, alone or with its folder, or nil.
// It fails if that file's bytes are too many for the memory.
func (o *Origins) AtPath(name string) (*Earlier, error) {
	o.mu.Lock()
	e := o.unwritten[name]
	o.mu.Unlock()
	if e != nil || records.InRepository(name) {
		return e, nil
	}
	events := o.src.State.LastEvents(o.real(name), 2) // the last decides, with how its file had come
	for i, event := range slices.Backward(events) {
		switch {
		case event.WithFolder && (event.Kind == records.Came || o.cameLater(&event.Trace)):
		case event.WithFolder:
			if fate, present := o.follow(event.Other, event.Stamp); fate.Kind != "" || o.exists(present) {
				return o.recall(name, &fate, present)
			}
		case event.Kind == records.Left:
			return o.recallMoved(name, &event.Trace)
		case event.Kind == records.Removed:
			e, err := o.recall(name, &event.Trace, "")
			if e != nil {
				e.history = event.History
				if i > 0 && events[i-1].Kind == records.Came {
					e.CameFrom, _ = o.src.Relative(events[i-1].Other)
				}
			}
			return e, err
		default:
			return nil, nil
		}
	}
	return nil, nil
}

// cameLater reports whether a folder lacked a name when it was moved, and gained it only afterwards.
func (o *Origins) cameLater(left *records.Trace) bool {
	realPath, since := left.Other, left.Stamp
	for range movesFollowed {
		events := o.src.State.Events(realPath)
		next := slices.IndexFunc(events, func(e records.PathEvent) bool { return e.Stamp > since })
		switch {
		case next < 0 || !events[next].Arrives() && !events[next].WithFolder:
			return false
		case events[next].Arrives():
			// A file that was made through the view is made again by each save that replaces it.
			_, wasThere := o.arrival(left.Path, left.Stamp)
			return !wasThere
		}
		realPath, since = events[next].Other, events[next].Stamp
	}
	return false
}

func (o *Origins) recallMoved(name string, left *records.Trace) (*Earlier, error) {
	fate, present := o.follow(left.Other, left.Stamp)
	e, err := o.recall(name, &fate, present)
	if err == nil && (e == nil || o.src.Forms.Spell(e.Record) != left.Form) {
		e, err = o.recall(name, left, "") // what has become of it has another form
	}
	if e != nil {
		e.MovedAside, e.Making = true, left.Making
	}
	return e, err
}

func (o *Origins) exists(name string) bool {
	if name == "" {
		return false
	}
	_, err := o.src.Stat(name)
	return err == nil
}

// follow finds what has become of the file that was at a real path at some
// time: the trace of its removal, or else the path at which it should still be.
func (o *Origins) follow(realPath string, since records.Stamp) (removal records.Trace, present string) {
	for range movesFollowed {
		events := o.src.State.Events(realPath)
		next := slices.IndexFunc(events, func(e records.PathEvent) bool { return e.Stamp > since && !e.Arrives() })
		switch {
		case next < 0:
			if name, inside := o.src.Relative(realPath); inside {
				return records.Trace{}, name
			}
			return records.Trace{}, ""
		case events[next].Kind != records.Left:
			return events[next].Trace, ""
		}
		realPath, since = events[next].Other, events[next].Stamp
	}
	return records.Trace{}, ""
}

// recall describes, as the earlier file at name, the one that is present at another path, or else the one in a trace.
func (o *Origins) recall(name string, t *records.Trace, present string) (*Earlier, error) {
	e, form := &Earlier{Making: t.Making, viewSize: t.Size, viewHash: t.Hash}, t.Form
	if present != "" {
		var err error
		if form, err = o.readPresent(name, present, e); err != nil {
			return nil, err
		}
	} else if t.History != "" {
		if err := fits(t.Size); err != nil {
			return nil, err
		}
		if u, err := o.src.State.History(t.History); err == nil { // or else its form still applies
			e.Stored, e.Metadata = u.Old, u.Removed
		}
	}
	if e.Record = o.src.Forms.Earlier(name, form, e.Stored); e.Record == nil {
		return nil, nil
	}
	return e, nil
}

// readPresent returns the spelled form of a file that has been moved, or "" if it has none.
func (o *Origins) readPresent(name, present string, e *Earlier) (form string, err error) {
	file, err := o.src.Root.OpenFile(present, 0)
	if err != nil {
		return "", nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.IsRegular() {
		return "", nil
	}
	info, r, err := o.src.Measure(present, file)
	if err != nil || r.Binary() || r.Size == 0 && !r.Saved && !r.Converted() {
		return "", nil
	}
	if e.viewSize, e.Making = r.Size, o.Making(present, r); r.Size <= maxHashed {
		e.viewHash, _, _ = hashView(r, file) // with none, it is known by its size
	}
	if o.needsBytes(&Leaving{Path: name, Record: r}) {
		if err := fits(r.Size); err != nil {
			return "", err
		}
		e.load(file, info)
	}
	return o.src.Forms.Spell(r), nil
}

// Continue makes a file that has just been created the save of an earlier one.
// A converted file comes back at once, as if it had been opened with O_TRUNC, so
// that a crash finds its old bytes in place. With O_APPEND, only its form does.
func (d *Draft) Continue(e *Earlier, at *source.Place, appends bool) error {
	if appends {
		e = &Earlier{Record: e.Record, Making: e.Making}
	}
	d.earlier, d.encoder.Record = e, e.Record
	if !e.Record.Converted() && !Guards(d.encoder.forms, d.Path(), e.Record) {
		return nil
	}
	d.state, d.emptied, d.encoder.Stored, d.onlyAppends = Rewriting, true, e.Stored, appends
	d.rollback = &rollback{e.Stored, e.savedForm()}
	d.touch(0)
	switch {
	case e.Stored == nil:
	case len(e.Stored) > maxPutBack:
		d.save.Replaces(d.Path(), e.Record, e.Stored)
		return d.reserve(e.Record.Size)
	default:
		if err := d.save.Store(e.Stored, source.Step{At: at, Form: e.savedForm(), Rescue: true}); err != nil {
			return err
		}
		d.form = e.savedForm()
		d.save.Undoable(e.Record)
		d.saver.takeBack(d.Path(), e)
	}
	return nil
}

// takeBack leaves undo no step for a removal whose bytes are at their path again, or in the history of a save.
func (o *Origins) takeBack(name string, e *Earlier) {
	if o.dropUnwritten(name); e.history != "" {
		_ = o.src.State.RetireHistory(e.history) // left over, it is one more step for undo
	}
}

// Restore puts an earlier file back at its path, if its bytes are known.
func (o *Origins) Restore(name string, e *Earlier) error {
	if e == nil || e.Stored == nil {
		return nil
	}
	err := o.src.Restore(name, e.Stored, e.savedForm(), e.Metadata)
	if err == nil {
		o.takeBack(name, e)
		o.noteMade(name, records.ID{}, e.Making)
	}
	return err
}

// Restore takes back a removal that was asked to be restorable.
func (r *Removal) Restore() error {
	o := r.origins
	if e := o.dropUnwritten(r.path); e != nil && e.Stored != nil {
		return o.Restore(r.path, e)
	}
	if r.history == "" {
		return errors.New("its bytes could not be kept")
	}
	u, err := o.src.State.History(r.history)
	if err == nil {
		err = o.src.Restore(r.path, u.Old, u.Form, u.Removed)
	}
	if err == nil {
		r.Cancel()
	}
	return err
}
