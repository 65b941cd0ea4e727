package records

import (
	"fmt"
	"io"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// Remember records the form in which content is saved at path, so that it
// reads the same later, however short it is. A form whose encoding is
// [codec.ASCII] leaves the encoding open and fixes only the line ending.
func (f *Forms) Remember(path string, id ID, content io.ReaderAt, size int64, form codec.Form) error {
	sum, err := fingerprintOf(content, size)
	if err != nil {
		return err
	}
	if form.Syntax = codec.NoSyntax; f.options.KeepEOL {
		// Keeping CRs is this mount's way to show the file, not part of its form.
		head, err := ReadAll(content, min(size, printSpan))
		if err != nil {
			return err
		}
		form.EOL = codec.CountEndings(form.Encoding, head).EOL()
	}
	entry, l := savedForm{inode: inode{id.Ino, id.Birth}, print: sum, form: form}, f.state.ledger
	f.remembering.Lock()
	defer f.remembering.Unlock()
	f.outdate(id)
	return l.update(func() string {
		latest := l.saved[f.RealPath(path)][0]
		if latest.line = 0; latest == entry {
			return ""
		}
		return entry.text(f.RealPath(path))
	})
}

// Resaved spares a small file a new detection after a save that kept its form.
// old is its record from before, and size that of its new view.
func (f *Forms) Resaved(path string, old *Record, v Version, size int64) {
	if v.Size > SmallFile || old.path != path || old.Form.Encoding == codec.ASCII || old.Evidence().Damaged(old.Form.Encoding) || old.Form.Encoding.ReadOnly() {
		return
	}
	r := &Record{Version: v, Form: old.Form, Basis: detect.BySaved, Saved: true, Size: size, path: path, generation: old.generation, seen: old.seen}
	if old.Basis == detect.ByPin {
		r.Basis = detect.ByPin
	}
	f.records.Add(v.ID, r) // the evidence is the old version's, and is not taken for this one's
}

// Removed drops the saved form of a path whose file is gone or starts afresh.
func (f *Forms) Removed(path string) error {
	return f.state.ledger.update(func() string { return f.state.ledger.goneLine(f.RealPath(path)) })
}

// Moved carries pins and the saved form along with a rename. The files in a
// moved folder are found again by their inodes.
func (f *Forms) Moved(from, to string, id ID, folder bool) error {
	from, to = f.RealPath(from), f.RealPath(to)
	l := f.state.ledger
	return l.update(func() string {
		lines, i := l.movePins(from, to, folder), inode{id.Ino, id.Birth}
		if holder, ok := l.byInode[i]; ok && holder != to {
			for _, s := range l.saved[holder] {
				if s.inode == i {
					return lines + l.goneLine(from) + s.text(to)
				}
			}
		}
		return lines + l.goneLine(from)
	})
}

// Unlinked keeps the saved form of a file that loses one of several names, where only its inode finds it.
func (f *Forms) Unlinked(path string, id ID) error {
	l, i := f.state.ledger, inode{id.Ino, id.Birth}
	return l.update(func() string {
		for _, s := range l.saved[f.RealPath(path)] {
			if s.inode == i && l.byInode[i] == f.RealPath(path) {
				return s.text(fmt.Sprintf("inode %d %d", i.number, i.birth))
			}
		}
		return ""
	})
}

func (l *ledger) goneLine(path string) string {
	if _, ok := l.saved[path]; !ok {
		return ""
	}
	return fmt.Sprintf("gone %q\n", path)
}

// ledgerEntry is what the ledger holds about one file.
type ledgerEntry struct {
	pin, folderPin *codec.Encoding
	// saved has the forms recorded for the file's inode, then for its path.
	saved [2]savedForms
	// matched is the fingerprint of the content, once savedForm has found a form for it.
	matched fingerprint
}

func (f *Forms) recall(path string, id ID) (m ledgerEntry, err error) {
	l := f.state.ledger
	var pinEdits uint64
	var damaged int
	err = l.view(func() {
		damaged = l.takeDamage()
		pinEdits = l.pinEdits
		if len(l.pins)+len(l.saved) > 0 {
			path = f.RealPath(path)
			m = ledgerEntry{pin: l.pins[l.pinnedAs(path)], folderPin: l.folderPin(path, f.ArchiveOf), saved: [2]savedForms{l.saved[l.byInode[inode{id.Ino, id.Birth}]], l.saved[path]}}
		}
	})
	if damaged > 0 {
		f.notice(Entry{
			Reason: DamagedState, Path: ".",
			Message: fmt.Sprintf("%s is damaged: the pins or saved forms in %d of its lines are lost", l.path, damaged),
			Hint:    "to see the pins that are left, run: utf8fs pin",
		})
	}
	if err == nil && f.pinEdits.Swap(pinEdits) != pinEdits {
		f.Reconsider()
	}
	return m, err
}

// savedForm returns the form that this very content was saved in.
func (m *ledgerEntry) savedForm(content io.ReaderAt, size int64) (codec.Form, bool) {
	if m.saved == [2]savedForms{} {
		return codec.Form{}, false
	}
	sum, err := fingerprintOf(content, size)
	for _, forms := range m.saved {
		for _, s := range forms {
			if err == nil && s.print == sum && s.form.Encoding != nil {
				m.matched = sum
				return s.form, true
			}
		}
	}
	return codec.Form{}, false
}

// keepFormInUse makes a path's earlier form its latest again if the file still has
// that content. A second save that never reaches the source would push it out.
func (f *Forms) keepFormInUse(name string, m *ledgerEntry) {
	forms := m.saved[1]
	if forms[1].form.Encoding == nil || forms[1].print != m.matched || forms[0].print == m.matched {
		return
	}
	l, path := f.state.ledger, f.RealPath(name)
	_ = l.update(func() string { // a ledger that cannot be written takes no further save either
		if l.saved[path] != forms {
			return ""
		}
		return forms[1].text(path)
	})
}

// Saved returns the form that a file's content was saved in, whatever outranks
// it. Its Encoding is nil if there is none.
func (f *Forms) Saved(path string, v Version, content io.ReaderAt) (codec.Form, error) {
	m, err := f.recall(path, v.ID)
	form, _ := m.savedForm(content, v.Size)
	return form, err
}
