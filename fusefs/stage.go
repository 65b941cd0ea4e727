//go:build linux

package fusefs

import (
	"runtime/debug"
	"slices"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// logDelay is how long text that is added to a file held open waits to be stored.
const logDelay = time.Second

const largeStage = 64 << 20

// origin is what a save is measured against: the file that was at the path.
type origin struct {
	path string
	// record is nil if there was none.
	record *records.Record
	stored []byte
	// creator is set if a program made the file anew. It may then turn out to
	// be a copy, or not to be text.
	creator *caller
	// replaced is the file that the program removed to make way for this one.
	replaced *source.Metadata
}

// converted reports whether written text must follow the origin's line ending and BOM.
func (o *origin) converted() bool { return o.record != nil && o.record.Converted() }

// loose reports whether bytes that are not text are stored as they are.
func (o *origin) loose() bool { return o.creator != nil || !o.converted() }

// stage holds the text of a save, from its first change until its writers are closed.
type stage struct {
	origin
	save    *source.Save
	writers []*handle
	// behind is the file's count of outside changes when the save began.
	behind uint64

	// text is the whole view as it was written. While the save only appends, tail
	// is set, and text is what follows the view of base.
	text []byte
	tail bool
	base *records.Record
	// dirty says that the source lacks some of text; it has text[:intact].
	dirty  bool
	intact int

	// onlyAppends says that every change came with O_APPEND.
	onlyAppends bool
	// ender is the handle whose last write ended the text, while the save only appends.
	ender  *handle
	mapped bool
	// raw says that the text is stored bytes: git replaced the whole file.
	raw bool
	// mtime is what the view shows, and times what a program has set since its last write.
	mtime int64
	times *[2]source.Time
	timer *time.Timer

	checker
	committed
}

// beginStage starts a save through h of a file that is open for writing and refreshed.
func (m *mount) beginStage(h *handle, o origin) *stage {
	f := h.node.file
	st := &stage{origin: o, save: m.src.Begin(f.rw.Share(), f.info), writers: []*handle{h}, behind: f.behind, tail: true, base: o.record, onlyAppends: true}
	if o.record != nil {
		st.save.Undoable(o.record)
		if o.record.Saved {
			st.form = o.record.Form
		}
	}
	for _, open := range f.view.handles {
		open.direct = false
	}
	f.stage, f.direct = st, nil
	return st
}

func (m *mount) endStage(f *file) {
	st := f.stage
	if st.timer != nil {
		st.timer.Stop()
	}
	_ = st.save.Close()
	if f.stage = nil; len(st.text)+len(st.stored) > largeStage {
		// An idle server would keep the memory for minutes.
		time.AfterFunc(time.Second, debug.FreeOSMemory)
	}
}

func (st *stage) has(h *handle) bool { return slices.Contains(st.writers, h) }

func (st *stage) join(h *handle) {
	if !st.has(h) {
		st.writers = append(st.writers, h)
	}
}

// leave reports whether h was the last writer.
func (st *stage) leave(h *handle) bool {
	st.writers = slices.DeleteFunc(st.writers, func(other *handle) bool { return other == h })
	return len(st.writers) == 0
}

// rebase makes a stage whose additions are all stored go on from the file as
// they left it, which may have another size and encoding.
func (m *mount) rebase(f *file, st *stage) error {
	if !st.tail || st.dirty {
		return nil
	}
	err := m.measure(f)
	if err == nil {
		st.base = f.record
	}
	return err
}

// start is the offset of text in the view.
func (st *stage) start() int64 {
	if st.tail {
		return st.base.Size
	}
	return 0
}

func (st *stage) size() int64 { return st.start() + int64(len(st.text)) }

func (st *stage) readAt(f *file, p []byte, off int64) (n int, err error) {
	if start := st.start(); off < start {
		before := min(int64(len(p)), start-off)
		if n, err = st.base.ReadAt(f.data, p[:before], off); int64(n) < before {
			return n, err
		}
	}
	if from := off + int64(n) - st.start(); from >= 0 && from < int64(len(st.text)) {
		n += copy(p[n:], st.text[from:])
	}
	return n, nil
}

// widen loads the old text, for a change that is not an append. Only its first keep bytes are needed.
func (st *stage) widen(keep int64) (err error) {
	if !st.tail {
		return nil
	}
	if st.size() > source.MaxRewrite {
		return source.ErrTooLarge
	}
	if st.stored, err = st.save.Stored(); err != nil {
		return err
	}
	st.record, st.editor = st.base, nil
	var view []byte
	if keep > 0 && st.record.Converted() {
		view = st.record.Form.Decode(st.stored)
	} else if keep > 0 {
		view = slices.Clone(st.stored)
	}
	st.tail, st.text, st.next = false, append(view, st.text...), -1
	return nil
}

func (st *stage) resize(size int64) error {
	if size > source.MaxRewrite {
		return source.ErrTooLarge
	}
	if err := st.widen(size); err != nil {
		return err
	}
	st.setLength(int(size))
	st.touch(int(size))
	if st.onlyAppends = false; size == 0 {
		st.raw, st.checker = false, checker{editor: st.editor, editorForm: st.editorForm}
	}
	return nil
}

func (st *stage) setLength(size int) {
	st.text = append(st.text[:min(size, len(st.text))], make([]byte, max(0, size-len(st.text)))...)
}

// touch notes a change at an offset in text.
func (st *stage) touch(off int) {
	st.dirty, st.intact, st.mtime, st.times = true, min(st.intact, off), time.Now().UnixNano(), nil
}

// unfinished reports whether the text ends inside a character, and whether it is not UTF-8 before that.
func (st *stage) unfinished() (cut, broken bool) {
	if st.raw {
		return false, false
	}
	changed := st.text[len(whole(st.text[:st.intact])):]
	complete := whole(changed)
	return len(complete) < len(changed), !isUTF8(complete)
}

// writeStaged adds p to the text, and refuses what can never be stored.
func (m *mount) writeStaged(h *handle, st *stage, p piece) error {
	f := h.node.file
	// Stored text may show shorter than it was written, so a writer's offset can run ahead.
	atEnd := p.appends || !p.mapped && (p.off == st.size() || st.tail && st.ender == h && p.off == h.next)
	replaces := st.size() == 0 && p.off == 0 && m.writtenRaw(f, p)
	if !atEnd || replaces {
		if err := st.widen(st.size()); err != nil {
			return err
		}
	}
	off := len(st.text)
	if !atEnd {
		off = int(p.off)
	}
	if off+len(p.data) > source.MaxRewrite {
		return source.ErrTooLarge
	}
	if replaces {
		st.raw = true
	} else if st.raw && !m.identify(p.pid).raw {
		st.raw, st.next, st.unchecked = false, off, 0 // all of it must be text after all
	}
	if off == len(st.text) {
		st.text = append(st.text, p.data...)
	} else {
		st.setLength(max(len(st.text), off+len(p.data)))
		copy(st.text[off:], p.data)
	}
	st.touch(off)
	st.onlyAppends, st.mapped = st.onlyAppends && p.appends, st.mapped || p.mapped
	if h.next = p.off + int64(len(p.data)); atEnd {
		st.ender = h
	}
	f.epoch++
	if st.timer == nil && (st.tail || st.record == nil) && !p.mapped {
		st.timer = time.AfterFunc(logDelay, func() { m.storeLog(f, st) })
	}
	if st.raw || p.mapped {
		return nil
	}
	return m.check(h, st, off, off+len(p.data))
}

// storeLog stores what has been added to a file that stays open.
func (m *mount) storeLog(f *file, st *stage) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if st.timer = nil; f.stage != st || !st.dirty || !st.tail && st.record != nil {
		return
	}
	if _, broken := st.unfinished(); !broken {
		_ = m.commitOrRefuse(st.writers[0], 0, commit{firm: true, timed: true}) // the next write reports it
	}
}
