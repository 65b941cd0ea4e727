//go:build linux

package view

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

// storeDelay is how long text that is written to a file held open waits to be stored.
const storeDelay = time.Second

// Write is one write through a handle.
type Write struct {
	Data   []byte
	Offset int64
	// Appends is O_APPEND, and Mapped a page of a shared mapping.
	Appends, Mapped bool
	// Writer finds out the program that writes, which need not be the opener.
	Writer func() *caller.Program
}

// Write takes a write, or refuses the save that it is part of.
func (h *Handle) Write(w Write) (n int, err error) {
	f := h.File
	switch {
	case h.refused != nil:
		return 0, h.refused
	case h.IsStored():
		if err := h.guardPatch(w); err != nil {
			return 0, err
		}
		if w.Appends {
			return source.Descriptor(h.own).Append(w.Data)
		}
		return source.Descriptor(h.own).WriteAt(w.Data, w.Offset)
	}
	h.closed = h.closed && w.Mapped // a mapping outlives its descriptor
	d, err := h.draft(w.Appends)
	if err == nil {
		n, err = d.Write(&save.Write{
			By: &h.writer, Data: w.Data, Offset: w.Offset, Appends: w.Appends, Mapped: w.Mapped,
			GetsStored: func() bool { return w.Writer().Stored() },
		})
		if d.WroteStored() {
			f.rare.made = nil // renaming it is not a save of text
		}
		if !d.Holds() {
			return n, err
		}
	}
	if err == nil && d.Due() {
		err = f.store(save.Timer)
	}
	if err != nil {
		return 0, h.refuseSave(w.Writer(), err, w.Data)
	}
	if f.rare.storeTimer == nil && !w.Mapped {
		f.rare.storeTimer = time.AfterFunc(storeDelay, f.storeSoFar)
	}
	return n, nil
}

// storeSoFar is for a file that stays open. The next write reports a refusal.
func (f *File) storeSoFar() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.rare.storeTimer = nil; f.isAhead() {
		_ = f.storeForWriters(save.Timer)
	}
}

// change runs a change of size.
func (h *Handle) change(stored func(*source.Handle) error, view func(*save.Draft) error) error {
	switch {
	case h.refused != nil:
		return h.refused
	case h.IsStored():
		return stored(source.Descriptor(h.own))
	}
	h.closed = false
	d, err := h.draft(false)
	if err == nil {
		if err = view(d); !d.Holds() || errors.Is(err, unix.ENOTSUP) {
			return err
		}
	}
	if err != nil {
		return h.refuseSave(h.Opener, err, nil)
	}
	return nil
}

// Truncate sets the size.
func (h *Handle) Truncate(size int64) error {
	return h.change(func(file *source.Handle) error { return file.Truncate(size) }, func(d *save.Draft) error { return d.Truncate(size) })
}

// Allocate is fallocate(2).
func (h *Handle) Allocate(mode uint32, off, size int64) error {
	return h.change(func(file *source.Handle) error { return file.Allocate(mode, off, size) },
		func(d *save.Draft) error { return d.Allocate(mode, off, size) })
}

// draft returns the save that a change through h is part of, and begins one if need be.
func (h *Handle) draft(appends bool) (*save.Draft, error) {
	f := h.File
	if f.seldom().taken {
		return nil, errTaken
	}
	if f.isAhead() && f.rare.draft.Adds() && !f.rare.draft.Has(&h.writer) {
		_ = f.storeForWriters(save.Close) // lines that two programs append stand or fall apart
	}
	d := f.seldom().draft
	if d != nil && (d.Dirty() || d.Has(&h.writer) && (!d.Holds() || f.rare.draftBehind == f.behind)) {
		return h.join(d), nil
	}
	if err := f.Refresh(); err != nil {
		return nil, err
	}
	target := save.Target{Path: f.pathOrLast(), File: f.rw, Info: f.info}
	if h.asWritten {
		return h.join(f.begin(f.tree.saver.BeginStored(target))), nil
	}
	if err := f.Measure(); err != nil {
		return nil, err
	}
	if d != nil && !d.Holds() && d.IsNew() && !f.record.Converted() {
		return h.join(d), nil
	}
	target.Info = f.info
	d, err := f.newDraft(target, h.Opener)
	if err != nil {
		return nil, err
	}
	if d.Holds() && h.behind != f.behind && !appends {
		d.Close()
		f.endDraft()
		return nil, source.ErrConflict
	}
	return h.join(f.begin(d)), nil
}

func (f *File) newDraft(t save.Target, who *caller.Program) (*save.Draft, error) {
	if !f.isDocumentText() {
		return f.tree.saver.Begin(t, f.record, save.Job(who.Job)), nil
	}
	if err := f.record.Refusal(); err != nil {
		return nil, err
	}
	return f.tree.fs.documents.Begin(t, f.record)
}

func (h *Handle) join(d *save.Draft) *save.Draft {
	d.Join(&h.writer)
	d.SetPath(h.File.Path())
	return d
}

// begin makes d the file's draft, in place of one that is finished or overtaken.
func (f *File) begin(d *save.Draft) *save.Draft {
	f.endDraft()
	f.extra().draft, f.rare.draftBehind = d, f.behind
	return d
}

func (f *File) endDraft() {
	if d := f.seldom().draft; d != nil {
		d.Close()
		f.rare.draft = nil
	}
}
