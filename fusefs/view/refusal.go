//go:build linux

package view

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// refusal is what the log is told beside the error.
type refusal struct {
	at         Name
	program    string
	form       codec.Form
	candidates []records.Candidate
	// kept is where the text has been put aside, and notKept why it could not be.
	kept    string
	notKept error
}

// keep puts text aside in the state folder. It may be nil.
func (r *refusal) keep(text io.Reader) {
	if text == nil {
		return
	}
	t := r.at.Dir.tree
	stored, _ := r.at.Paths()
	if r.kept, r.notKept = t.State.Keep(t.Forms.RealPath(stored), text); r.notKept != nil {
		r.kept = ""
	}
}

// describe adds what a draft knows, and keeps its text.
func (r *refusal) describe(d *save.Draft) {
	r.form, r.candidates = d.Describe()
	r.keep(d.Text())
}

func errnoOf(cause error) error {
	if errno, ok := errors.AsType[unix.Errno](cause); ok && errno != ErrStale {
		return errno
	}
	return unix.EIO
}

// log says why something was not done, and returns the errno for it.
func (r *refusal) log(cause error) error {
	t := r.at.Dir.tree
	stored, view := r.at.Paths()
	entry := records.Explain(cause, view, t.Forms.RealPath(r.at.sourcePath(stored)), r.form, r.candidates).Entry
	entry.Stored, entry.Program, entry.Kept = r.at.sourcePath(stored), records.Text(r.program), r.kept
	if r.notKept != nil {
		entry.Message += "; the text could not be kept: " + r.notKept.Error()
	}
	summary := entry.Place() + ": " + entry.Message
	if entry.Hint != "" {
		summary += "; " + entry.Hint
	}
	t.fs.refusals.Add(entry.Stored, summary)
	_ = t.Log.Write(entry) // the refusal stands without a log
	return errnoOf(cause)
}

// nameOrLast returns a file's first name, or its last if it has none now.
func (f *File) nameOrLast() Name {
	if n, ok := f.Name(); ok {
		return n
	}
	last := f.pathOrLast()
	return Name{f.tree.root, last, last}
}

// Refuse logs why a program may not do something with the file, and returns the errno for it.
func (f *File) Refuse(cause error, who *caller.Program) error {
	return (&refusal{at: f.nameOrLast(), program: who.Name}).log(cause)
}

// LastRefusal returns the reason for the last refusal at the file's path. It needs no lock.
func (f *File) LastRefusal() (string, bool) { return f.tree.fs.refusals.Get(f.pathOrLast()) }

// reportUnreadable logs why a file cannot be read, where errno does not say.
func (f *File) reportUnreadable(err error) error {
	if _, isErrno := errors.AsType[unix.Errno](err); err != nil && !isErrno {
		if last, _ := f.LastRefusal(); last != err.Error() {
			f.tree.fs.refusals.Add(f.pathOrLast(), err.Error())
			f.tree.Notice(records.Unreadable, f.pathOrLast(), err.Error())
		}
	}
	return err
}

// refuseSave ends the save that h is part of: the path is left as it was, and
// every later write and close fails. rejected is kept if there is no draft.
func (h *Handle) refuseSave(who *caller.Program, cause error, rejected []byte) error {
	f, errno := h.File, errnoOf(cause)
	r := refusal{at: f.nameOrLast(), program: who.Name}
	if f.record != nil && !f.isDocumentText() {
		r.form = f.record.Form
	}
	d := f.seldom().draft
	for _, other := range f.handles {
		if other == h || d != nil && d.Has(&other.writer) {
			other.refused, other.closed = errno, false
		}
	}
	if m := f.seldom().made; m != nil {
		m.refused = true
	}
	if f.HasDraft() {
		r.describe(d)
		f.abort(errno)
	} else if len(rejected) > 0 {
		r.keep(bytes.NewReader(rejected))
	}
	return r.log(cause)
}

// abort takes back what the draft has stored.
func (f *File) abort(errno error) {
	d := f.rare.draft
	if place, err := f.place(); err == nil { // or else it is someone else's by now
		defer place.At.Close()
		before := d.Info()
		remove := d.Abort(place, errno)
		f.takeInStore(before, false)
		if d.PutBack() {
			f.rare.made = nil // it is the old file again
		}
		if n, named := f.Name(); remove && named && f.info.Links == 1 && f.unlink(n, place.At, (*source.Place).Unlink) == nil {
			f.tree.fs.observer.NameGone(n)
			if document, _ := n.owner(); f.isDocumentText() {
				f.tree.fs.observer.NameGone(document)
			}
		}
	}
	f.notify(Surprised)
	f.notify(Changed)
	f.endDraft()
}
