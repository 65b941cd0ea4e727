//go:build linux

package fusefs

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// refusal is what the log is told beside the error.
type refusal struct {
	at      link
	program string
	form    codec.Form
	// text is put aside in the state folder.
	text       []byte
	candidates []records.Candidate
}

// refuse logs why something was not done, and returns the errno for it.
func (m *mount) refuse(cause error, r refusal) error {
	stored, view := m.paths(r.at)
	realPath := m.src.Forms.RealPath(stored)
	entry := records.Explain(cause, view, realPath, r.form, r.candidates).Entry
	entry.Stored, entry.Program = stored, records.Text(r.program)
	if len(r.text) > 0 {
		if kept, err := m.src.State.Keep(realPath, r.text); err == nil {
			entry.Kept = kept
		}
	}
	summary := entry.Place() + ": " + entry.Message
	if entry.Hint != "" {
		summary += "; " + entry.Hint
	}
	m.refusals.Add(stored, summary)
	_ = m.src.Log.Write(entry) // the refusal stands without a log
	if errno, ok := errors.AsType[unix.Errno](cause); ok && errno != errStale {
		return errno
	}
	return unix.EIO
}

// nameOf returns a file's first name, or its last if it has none now.
func (m *mount) nameOf(f *file) link {
	if l, ok := m.linkOf(f); ok {
		return l
	}
	last, _ := m.pathOf(f)
	return link{m.root, last, last}
}

func (m *mount) programOf(h *handle, pid uint32) string {
	if executable := executableOf(pid); executable != "" {
		return path.Base(executable)
	}
	return h.opener.name
}

// refuseSave ends the save that h is part of: the file gets its old bytes back,
// and every later write and close fails. rejected is kept if there is no stage.
func (m *mount) refuseSave(h *handle, pid uint32, cause error, rejected []byte) error {
	f := h.node.file
	r, writers := refusal{at: m.nameOf(f), program: m.programOf(h, pid), text: rejected}, []*handle{h}
	if f.record != nil {
		r.form = f.record.Form
	}
	if st := f.stage; st != nil {
		m.describeStage(f, st, &r)
		writers = append(writers, st.writers...)
		if m.revert(f, st); st.replaced != nil {
			m.temps.Remove(f.info.ID) // it is the old file again
		}
		f.unsettled = thisMoment()
		m.changed(f)
		m.endStage(f)
	}
	if t, ok := m.temps.Peek(f.info.ID); ok {
		t.refused = true
	}
	errno := m.refuse(cause, r)
	for _, writer := range writers {
		writer.refused, writer.closed = errno, false
	}
	return errno
}

func (m *mount) describeStage(f *file, st *stage, r *refusal) {
	if st.dirty {
		r.text = st.text
	}
	record, stored := st.record, st.stored
	if st.tail {
		record, r.form = st.base, m.formForAddition(f, st, st.base)
	} else {
		r.form = m.formOf(&st.origin, st.text)
	}
	if record != nil && record.Undecided() {
		if st.tail {
			stored, _ = records.ReadAll(f.data, min(record.Version.Size, records.SmallFile)) // only for samples
		}
		r.candidates = record.Candidates(stored)
	}
}

// revert takes back what the save has stored so far. It leaves alone a file that someone else has changed.
func (m *mount) revert(f *file, st *stage) {
	if st.floor == nil && st.replaced == nil {
		return
	}
	place, err := m.placeOf(f)
	if err == nil {
		defer place.Close()
	}
	before, old := st.save.Info(), st.floor
	if err == nil && old != nil {
		var current []byte
		if current, err = st.save.Stored(); err == nil && old.bytes == nil {
			old.bytes = current[:old.size]
		}
		if err == nil && !slices.Equal(current, old.bytes) {
			err = st.save.Store(old.bytes, source.Step{At: place, Form: old.form, InPlace: len(f.locks) > 0, Rescue: true})
		}
		st.form = old.form
	}
	if err == nil && st.replaced != nil && (old != nil || st.commits == 0) {
		_ = st.save.Retouch(st.replaced.Restore)
	}
	m.stored(f, before, false)
	if err != nil && !errors.Is(err, source.ErrConflict) {
		m.notice(records.StoreFailed, st.path, "the part of a refused save that was stored could not be taken back; run utf8fs undo: "+err.Error())
	}
}

// logFolds reports each character that was stored as its look-alike, once.
func (m *mount) logFolds(f *file, st *stage, e encoded) {
	folds := e.folds
	if !st.tail {
		folds, st.reported = folds[min(st.reported, len(folds)):], len(folds)
	}
	if len(folds) == 0 {
		return
	}
	stored, view := m.paths(m.nameOf(f))
	if stored != st.path {
		stored, view = st.path, st.path
	}
	entries := make([]records.Entry, len(folds))
	for i, fold := range folds {
		entries[i] = records.Entry{
			Event: records.Folded, Path: view, Stored: stored, Encoding: e.form.Encoding.Name(), Char: records.CharName(fold.From),
			Program: records.Text(st.writers[0].opener.name), Message: fmt.Sprintf("%q was stored as %q", string(fold.From), fold.To),
		}
		if !st.tail { // an addition does not know how many lines come before it
			entries[i].Line, entries[i].Column = fold.Line, fold.Column
		}
	}
	_ = m.src.Log.Write(entries...) // the save stands without a log
}

var errWriteOnly = records.Refuse(unix.EACCES, records.Unreadable,
	"the file cannot be read, so its encoding is unknown", "make it readable, or write stored bytes with: utf8fs raw -- COMMAND")
