//go:build linux

package fusefs

import (
	"errors"
	"path"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// refresh compares f with the source, and tells the kernel of any change.
// It returns errStale if the file is gone and nothing holds it open.
func (m *mount) refresh(f *file) error {
	for {
		l, ok := m.linkOf(f)
		if !ok {
			break
		}
		info, err := via(m, l, m.src.Stat)
		if err != nil && (!isGone(err) || f == m.root) {
			return err
		}
		if err == nil && (info.ID == f.info.ID && info.Type() == f.kind || m.canAdopt(f, &info)) {
			m.observe(f, info, false)
			return nil
		}
		m.lose(f, l)
	}
	if !f.isRegular() && !f.lost {
		f.info.Links = 0 // removed through the mount, but someone may still hold it
		return nil
	}
	if f.data == nil {
		return errStale
	}
	info, err := f.data.Stat()
	if err != nil {
		return err
	}
	if info.Ino != f.info.Ino {
		return errStale // a source that goes by paths, as sshfs does, describes the file that took its name
	}
	m.observe(f, info, false)
	return nil
}

// canAdopt reports whether f can stand for what has taken its place. A folder
// does, to stay the working folder of those in it. A regular file gets a new node,
// so that its size and its pages always belong together; but where there is no
// OPEN to fail, a first read must make do with the node that it has. And a
// new node would lift a sandbox's mount from the old one.
func (m *mount) canAdopt(f *file, info *source.Info) bool {
	return info.Type() == f.kind && (f.isDir() || f.data == nil && f.info.Links <= 1 && (f.firstRead || m.isBound(f, 0)))
}

// lose drops a name that is gone from the source.
func (m *mount) lose(f *file, l link) {
	m.keepFormOfLink(f, l)
	m.tree.Lock()
	if l.dir.children[l.stored] == f {
		m.removeLink(l)
	}
	f.lost, f.unsettled = len(f.links) == 0, thisMoment()
	f.misnamed = !f.lost
	m.tree.Unlock()
	if f.lost {
		m.src.Forms.Discard(f.info.ID)
	}
	m.replaced.Add(l, struct{}{})
	m.withdraw(f)
	m.notifier.dropEntry(l.dir.view.id, l.view)
}

// observe takes in a new state of f, which this mount caused if own is set.
func (m *mount) observe(f *file, info source.Info, own bool) {
	old := f.info
	if f.info = info; info.Same(&old) {
		return
	}
	if f.isDir() && info.ID != old.ID {
		m.watchAnew(f)
	}
	writing := f.direct != nil && f.direct.dirty
	if own || writing || f.rawWriters > 0 {
		m.own.Add(info.ID, info.Mtime)
	} else if f.isRegular() && !info.SameData(old.Version) {
		f.behind, f.behindAt = f.behind+1, info.Ctime
		m.src.Forms.Changed(path.Dir(m.lastPathOf(f)))
	}
	if writing || own && info.SameData(old.Version) && !f.isDir() {
		m.withdraw(f)
		return // the kernel's pages are right
	}
	if !own {
		f.unsettled = thisMoment()
		if held, ok := f.data.(*source.Handle); ok {
			held.Revalidate()
		}
		if !info.SameData(old.Version) {
			m.temps.Remove(info.ID) // it no longer holds what was written through the view
		}
	}
	m.changed(f)
}

// changedSince reports whether f got new content behind the mount after a time by the source's clock.
func (m *mount) changedSince(f *file, time int64) bool {
	own, _ := m.own.Get(f.info.ID)
	return f.behindAt > time || own != f.info.Mtime && f.info.Ctime > time && max(f.info.Mtime, f.info.Birth) > time
}

// reobserve takes in a change that this mount has just made.
func (m *mount) reobserve(f *file) {
	var info source.Info
	var err error
	if f.data != nil {
		info, err = f.data.Stat()
	} else {
		info, err = at(m, f, m.src.Stat)
	}
	if err != nil || info.Ino != f.info.Ino {
		m.withdraw(f)
		return
	}
	m.observe(f, info, true)
}

// measure brings the record of a regular file up to its refreshed state.
func (m *mount) measure(f *file) error {
	if !f.isRegular() {
		return nil
	}
	old := f.record
	path, named := m.pathOf(f)
	var err error
	switch {
	// Bytes that are being written straight through must read as they were written.
	case f.direct != nil && f.direct.dirty, records.InRepository(path):
		if old == nil || old.Version != f.info.Version || !old.Binary() {
			f.record = records.Opaque(f.info.Version)
		}
	case !named && f.data != nil:
		if old == nil || old.Version != f.info.Version {
			f.record, err = m.measureUnnamed(f, path)
		}
	default:
		if named && !m.inWatchedFolder(f) {
			m.src.Forms.CheckRules(path)
		}
		if f.record = m.src.Forms.Cached(path, f.info.Version); f.record == nil {
			err = m.read(f, path)
		}
	}
	if err != nil {
		return err
	}
	r := f.record
	if f.form = (codec.Form{}); r.Converted() {
		f.form = r.Form
	}
	if old != nil && (r.Converted() || old.Converted()) && (r.Form != old.Form || r.Size != old.Size) {
		m.changed(f)
	}
	return nil
}

// measureUnnamed keeps the form that f had, as nothing is remembered for a file
// with no path. But a plain file may have gained one behind the mount.
func (m *mount) measureUnnamed(f *file, lastPath string) (*records.Record, error) {
	own, _ := m.own.Get(f.info.ID)
	if r := f.record; f.form.Encoding == nil && own != f.info.Mtime && (r == nil || f.behind > 0 && !r.Version.SameData(f.info.Version)) {
		return m.src.Forms.Lookup(lastPath, f.info.Version, f.data)
	}
	return records.InForm(f.info.Version, f.data, f.form)
}

func (m *mount) measureUnlessStaged(f *file) error {
	if f.staged() {
		return nil
	}
	return m.measure(f)
}

// read measures f from its bytes.
func (m *mount) read(f *file, path string) (err error) {
	data := f.data
	if data == nil {
		if data, err = at(m, f, m.src.Open); err != nil {
			return err
		}
		defer data.Close()
	}
	info, r, err := m.src.Measure(path, data)
	if err != nil {
		return err
	}
	if info.ID != f.info.ID && !m.canAdopt(f, &info) {
		return errStale
	}
	m.observe(f, info, false)
	f.record = r
	return nil
}

// replacedTries bounds the looks at a name whose file is replaced each time before it can be measured.
const replacedTries = 100

// look refreshes and measures f. A file that cannot be read has no record, and
// shows its stored size; the error comes when it is opened.
func (m *mount) look(f *file) error {
	for range replacedTries {
		if err := m.refresh(f); err != nil || !errors.Is(m.measureUnlessStaged(f), errStale) {
			return err
		}
	}
	return nil
}
