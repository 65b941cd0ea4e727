//go:build linux

package view

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Flush is for a close by a program, and stores what the handle has written. Text
// that is empty or not whole waits for more, unless isLast says that none can come.
func (h *Handle) Flush(closer func() *caller.Program, isLast func() bool) error {
	defer func() { h.closed = true }()
	f, occasion := h.File, save.Close
	switch d := f.seldom().draft; {
	case h.refused != nil || !h.writes:
		return h.refused
	case h.IsStored():
		return source.Descriptor(h.own).Flush()
	case d == nil, d.Holds() && !d.Dirty():
		return nil
	case !d.Holds():
		if err := h.guardObject(h.Opener); err != nil {
			return err
		}
	case d.Unfinished() && isLast():
		occasion = save.LastClose
	case !d.Has(&h.writer) && !d.Mapped():
		return nil
	}
	return h.store(closer, occasion)
}

func (h *Handle) opener() *caller.Program { return h.Opener }

func (h *Handle) store(who func() *caller.Program, occasion save.Occasion) error {
	err := h.File.store(occasion)
	if err != nil && h.File.HasDraft() {
		return h.refuseSave(who(), err, nil)
	}
	return err
}

// storeForWriters is for a store that none of the draft's writers has asked for.
func (f *File) storeForWriters(occasion save.Occasion) error {
	for _, h := range f.handles {
		if f.rare.draft.Has(&h.writer) {
			return h.store(h.opener, occasion)
		}
	}
	return nil
}

// Sync makes the file, its name and its form durable.
func (h *Handle) Sync(who func() *caller.Program) error {
	f := h.File
	switch {
	case h.refused != nil:
		return h.refused
	case h.IsStored():
		return source.Descriptor(h.own).Sync()
	case f.isAhead():
		return h.store(who, save.Sync)
	}
	var out save.Outcome
	var err error
	if d := f.seldom().draft; d != nil {
		d.SetPath(f.Path())
		out, err = d.Store(save.Place{}, save.Sync)
	}
	if out.Remembered || f.HasTwoSides() {
		// A save may have put a new inode under the name.
		place, _ := at(f, f.tree.Locate)
		defer place.Close()
		if err = errors.Join(err, f.tree.State.Sync()); place != nil {
			err = errors.Join(err, place.SyncDir())
		}
	}
	if open := source.Descriptor(f.data); open != nil {
		err = errors.Join(err, open.Sync())
	}
	return err
}

// store brings the source up to the draft.
func (f *File) store(occasion save.Occasion) error {
	d := f.rare.draft
	if occasion != save.Rename {
		d.SetPath(f.Path())
	}
	if !d.Holds() {
		if d.Dirty() {
			f.takeInOwn()
		}
		if isCopy, err := d.Settle(); !isCopy || err != nil {
			f.noteMaking()
			return err
		}
		occasion = save.LastClose
	}
	place, err := f.place()
	if err != nil {
		return err
	}
	defer place.At.Close()
	before := d.Info()
	out, err := d.Store(place, occasion)
	f.takeInStore(before, out.Exact)
	if err == nil {
		f.noteMaking()
		f.logOutcome(&out)
	}
	return err
}

func (f *File) noteMaking() {
	d, m := f.rare.draft, f.rare.made
	if m == nil {
		return
	}
	if m.refused = m.refused && !d.Wrote(); d.IsNew() {
		m.making = d.Making()
	}
}

// place has no At for a file with no name, unless it lost its name behind the mount: then a save would vanish with it.
func (f *File) place() (p save.Place, err error) {
	if err := f.Refresh(); err != nil {
		return p, err
	}
	p.KeepInode = len(f.rare.locks) > 0
	if p.At, err = at(f, f.tree.Locate); !errors.Is(err, ErrStale) {
		return p, err
	}
	// A log that was rotated still takes what is added to it.
	if _, wasNamed := f.Name(); (f.lost || wasNamed || f.isDocumentText()) && (!f.rare.draft.Adds() || f.info.Links == 0) {
		return p, source.ErrConflict
	}
	if f.lost {
		f.rare.draft.SetPath(f.lastPath, false)
	}
	return p, nil
}

// takeInStore takes in what the draft has done to the file. exact says that the view is what was written.
func (f *File) takeInStore(before source.Info, exact bool) {
	d, fs := f.rare.draft, f.tree.fs
	now := d.Info()
	if now.ID != before.ID {
		fs.inodes.replaced(before.ID, now.ID)
		// Only now may the old inode be freed, as a new file can get its ID at once.
		open := d.File().Share()
		f.use(open, open)
	}
	if now.Version != before.Version {
		f.info, f.record, f.form = now, nil, d.Form()
		fs.own.Add(now.ID, now.Mtime)
		f.reviewPartner()
	}
	if exact {
		f.notify(Stored)
	} else {
		f.notify(StoredOtherwise)
	}
}

// logOutcome reports a store's notices, and each character that was stored as its look-alike.
func (f *File) logOutcome(out *save.Outcome) {
	if len(out.Folds)+len(out.Notices) == 0 {
		return
	}
	d := f.rare.draft
	stored, view := f.nameOrLast().Paths()
	if f.sourcePath(stored) != d.Path() {
		stored, view = d.Path(), d.Path()
	}
	var program string
	if i := slices.IndexFunc(f.handles, func(h *Handle) bool { return d.Has(&h.writer) }); i >= 0 {
		program = records.Text(f.handles[i].Opener.Name)
	}
	entries := make([]records.Entry, len(out.Folds))
	for i, fold := range out.Folds {
		entries[i] = records.Entry{
			Event: records.Folded, Path: view, Stored: stored, Encoding: d.Form().Encoding.Name(), Char: records.CharName(fold.From),
			Line: fold.Line, Column: fold.Column, Program: program, Message: fmt.Sprintf("%q was stored as %q", string(fold.From), fold.To),
		}
	}
	for _, n := range out.Notices {
		entries = append(entries, records.Entry{
			Event: records.Notice, Reason: records.Reason(n.Reason), Path: view, Stored: d.Path(),
			Line: n.Line, Column: min(n.Line, 1), Program: program, Message: n.Message,
		})
	}
	_ = f.tree.Log.Write(entries...) // the save stands without a log
}

var errUnmounted = records.Refuse(unix.ENOTCONN, records.StoreFailed,
	"the mount ended in the middle of this save", "mount again and repeat the change")

// Abandon deals with a handle that is open when the mount ends. Text that only
// adds to a file is stored; a rewrite that may be half done is not.
func (h *Handle) Abandon(isLast func() bool) {
	f := h.File
	// An unmount can swallow the release of a finished save. That nobody holds the
	// file is not enough to go by: an open that has not returned looks the same.
	finished := h.writes && h.closed && isLast()
	if d := f.seldom().draft; !finished && f.isAhead() && d.Has(&h.writer) && d.Replaces() {
		_ = h.refuseSave(h.Opener, errUnmounted, nil)
	} else {
		_ = h.Flush(h.opener, h.isOnlyWriter) // it is logged
	}
	if m := f.seldom().made; m != nil && h.writes && !finished {
		m.refused = true
	}
	h.refused = unix.ENOTCONN
}
