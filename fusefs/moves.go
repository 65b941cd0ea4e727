//go:build linux

package fusefs

import (
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/records"
)

// What is known of a file's form goes along when its names change.

// moved lets the records follow a file to its new path.
func (m *mount) moved(f *file, from, to string) {
	if !records.InRepository(to) {
		if err := m.src.Forms.Moved(from, to, f.info.ID, f.isDir()); err != nil {
			m.notice(records.StoreFailed, to, "pins and the saved form could not follow a rename: "+err.Error())
		}
	}
	if f.stage != nil {
		f.stage.path = to
	}
	m.reobserve(f)
	m.withdraw(f) // its form may depend on its path
}

// detected returns the record of a file whose encoding may owe to its place, or nil.
func (m *mount) detected(f *file) *records.Record {
	if !f.isRegular() || f.writers+f.rawWriters > 0 || f.info.Size > records.SmallFile || m.measure(f) != nil {
		return nil
	}
	if r := f.record; !r.Saved && !r.Binary() && !r.ASCII() && !r.Undecided() {
		return r
	}
	return nil
}

// keepReading remembers the form that a moved file had, if its new neighbours would give it another.
func (m *mount) keepReading(f *file, was *records.Record) {
	if was == nil {
		return
	}
	path := m.lastPathOf(f)
	data, err := m.src.Open(path)
	if err != nil {
		return
	}
	defer data.Close()
	info, r, err := m.src.Measure(path, data)
	if err != nil || !info.SameData(was.Version) || r.Binary() || r.Form.Encoding == was.Form.Encoding || r.Basis == detect.ByPin || r.Basis == detect.ByRule {
		return
	}
	m.remember(path, info, data, was.Form)
}

// keepFormOfLink leaves the saved form to the other names of a file that loses the one at l.
func (m *mount) keepFormOfLink(f *file, l link) {
	if f.isRegular() && f.info.Links > 1 {
		path, _ := m.paths(l)
		_ = m.src.Forms.Unlinked(path, f.info.ID) // failing that, it is detected afresh
	}
}
