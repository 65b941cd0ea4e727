//go:build linux

package view

import (
	"errors"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Handle is one open of a regular file.
type Handle struct {
	File *File
	// Opener is the program that opened it.
	Opener *caller.Program
	writes bool

	// own is a stored handle's descriptor, on the file with this id.
	own source.File
	id  records.ID
	// patch is set while a patch is written over a legacy file.
	patch *patchGuard

	writer save.Writer
	// asWritten marks a handle on the view whose opener writes the stored bytes, as the two are one.
	asWritten bool
	// behind is the file's count of changes behind the mount when it was opened.
	behind uint32
	// refused is the error of every further write and close.
	refused error
	// closed says that a close has come since the last change or refusal. The release may still be on its way.
	closed bool
	// read is set for a handle that may be the source of a copy.
	read *save.Read
}

// Writes reports whether open(2) with these flags may change the file.
func Writes(flags uint32) bool {
	return flags&unix.O_ACCMODE != unix.O_RDONLY || flags&unix.O_TRUNC != 0
}

// Writes reports whether the handle may change the file.
func (h *Handle) Writes() bool { return h.writes }

// Refused reports whether the handle's save has been, so that it can write no more.
func (h *Handle) Refused() bool { return h.refused != nil }

// GetsStored reports whether a program gets the stored bytes of this file.
// Version control reads its commit message as the text that it is.
func (f *File) GetsStored(who *caller.Program) bool {
	if !who.Stored() || !who.Has(caller.KeepsHistory) {
		return who.Stored()
	}
	n, _ := f.Name()
	isMessage := who.ReadsMessage(n.View) && (who.Has(caller.RereadsMessage) || f.seldom().messageReader != who.PID)
	return !isMessage
}

var errWriteOnly = records.Refuse(unix.EACCES, records.Unreadable,
	"the file cannot be read, so its encoding is unknown", "make it readable, or write stored bytes with: utf8fs raw -- COMMAND")

// Open opens the view, having checked the file against the source. admit, if
// not nil, has the last word once the file is measured. O_TRUNC is left to the caller.
func (f *File) Open(who *caller.Program, flags uint32, admit func() error) (*Handle, error) {
	h := &Handle{File: f, Opener: who, writes: Writes(flags), asWritten: f.GetsStored(who)}
	err := h.openView(flags)
	if err == nil {
		err = h.admitToDocument()
	}
	if err == nil && admit != nil {
		err = admit()
	}
	if err != nil {
		f.closeUnneeded()
		return nil, err
	}
	if who.Stored() && !h.asWritten {
		f.extra().messageReader = who.PID
	}
	if h.attach(); !h.writes && !h.asWritten && !f.tree.fs.options.ReadOnly {
		h.noteRead()
	}
	return h, nil
}

func (h *Handle) openView(flags uint32) error {
	f, access := h.File, unix.O_RDONLY
	if h.writes {
		if access = unix.O_RDWR; f.tree.fs.ending.Load() {
			return unix.ENOTCONN
		}
	}
	if !f.confirmAll() {
		return ErrStale
	}
	err := f.openData(access)
	if errors.Is(err, unix.EACCES) && flags&unix.O_ACCMODE == unix.O_WRONLY {
		// What cannot be read cannot be converted, and new text might not match it.
		if err = f.openData(unix.O_WRONLY); err == nil && f.info.Size > 0 && !h.asWritten {
			return f.Refuse(errWriteOnly, h.Opener)
		}
		return err
	}
	if err != nil {
		return err
	}
	return f.reportUnreadable(f.Measure())
}

// OpenLost is Open for a file that has just lost its name, as if it had been opened before that.
func (f *File) OpenLost(open func() (*Handle, error)) (*Handle, error) {
	f.lost = false
	defer func() { f.lost = true }()
	return open()
}

// Misnamed reports whether the file has lost one of its names behind the mount, and forgets that if told to.
func (f *File) Misnamed(forget bool) bool {
	f.misnamed = f.misnamed && !forget
	return f.misnamed
}

// noteRead makes the file a possible original of what its reader's job creates.
func (h *Handle) noteRead() {
	f, r := h.File, h.File.record
	m := f.seldom().made
	if r == nil || r.Binary() || r.Path() == "" || f.isAhead() || f.frozen || m != nil && m.refusedElsewhere {
		return
	}
	// rsync opens what it has just written, to set its attributes.
	if r.Converted() && (m == nil || m.process != h.Opener.PID) {
		f.tree.fs.readers.add(h.Opener.PID, r.Path())
	}
	h.read = f.tree.saver.Opened(save.Job(h.Opener.Job), r, f.isWritten())
}

// OpenStored opens the stored bytes. If beside is not nil, the new handle must be on its inode.
func (f *File) OpenStored(who *caller.Program, flags uint32, beside *Handle) (h *Handle, err error) {
	h = &Handle{File: f, Opener: who, writes: Writes(flags)}
	access := int(flags & unix.O_ACCMODE)
	if h.writes && access == unix.O_RDONLY {
		access = unix.O_RDWR
	}
	if h.writes && f.tree.fs.ending.Load() {
		return nil, unix.ENOTCONN
	}
	if beside != nil && !h.writes && !beside.IsCurrent() && source.Descriptor(beside.own) != nil {
		h.own, h.id = source.Descriptor(beside.own).Share(), beside.id
		return h, nil
	}
	if err := f.Refresh(); err != nil {
		return nil, err
	}
	if h.id = f.info.ID; beside != nil && !beside.IsCurrent() {
		return nil, ErrStale
	}
	if h.own, err = f.openInSource(access); err != nil {
		return nil, err
	}
	if h.writes && who.Has(caller.AppliesPatch) {
		f.tree.fs.patches.note(who, f, f.pathOrLast())
		h.patch = f.tree.fs.patches.guard(who, f.pathOrLast())
	}
	h.attach()
	return h, nil
}

// IsStored reports whether the handle is on the stored bytes.
func (h *Handle) IsStored() bool { return h.own != nil }

// IsCurrent reports whether a stored handle is on the file's present inode, which a save may replace.
func (h *Handle) IsCurrent() bool { return h.id == h.File.info.ID }

// Stat describes the inode that a stored handle is on.
func (h *Handle) Stat() (source.Info, error) { return h.own.Stat() }

func (h *Handle) attach() {
	f := h.File
	if h.behind = f.behind; !h.IsStored() {
		f.handles = append(f.handles, h)
	}
	switch {
	case !h.writes:
		return
	case h.IsStored():
		f.storedWriters++
	default:
		f.writers++
	}
	f.notify(Touched)
}

// Openers returns the processes that have opened the handles of the save under way.
func (f *File) Openers() (openers []caller.PID) {
	for _, h := range f.handles {
		if d := f.seldom().draft; d != nil && d.Has(&h.writer) {
			openers = append(openers, h.Opener.PID)
		}
	}
	return openers
}

// Close ends the handle, and stores what it has written. A refusal is only logged, as there is nobody left to tell.
func (h *Handle) Close() {
	f := h.File
	_ = h.Flush(h.opener, h.isOnlyWriter)
	f.handles = slices.DeleteFunc(f.handles, func(other *Handle) bool { return other == h })
	f.unlock(func(_ LockOwner, lock *heldLock) bool { return lock.via == h })
	if h.read != nil {
		f.tree.saver.Closed(h.read)
	}
	switch d := f.seldom().draft; {
	case h.writes && h.IsStored():
		_ = f.Refresh() // while its writes still count as the FS's own
		f.storedWriters--
		f.tree.Forms.Changed(path.Dir(f.pathOrLast()))
	case h.writes:
		if f.writers--; d != nil && (d.Leave(&h.writer) || f.writers == 0) {
			f.endDraft()
		}
	}
	if h.own != nil {
		_ = h.own.Close()
	}
	f.closeUnneeded()
}

func (h *Handle) isOnlyWriter() bool {
	d := h.File.rare.draft
	return d.Has(&h.writer) && !slices.ContainsFunc(h.File.handles, func(other *Handle) bool { return other != h && d.Has(&other.writer) })
}
