//go:build linux

package fusefs

import (
	"errors"
	"slices"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// change says that something happened to a name in a folder, or to the folder
// itself if the name is "". With no folder, anything may have changed.
type change struct {
	dir  *file
	name string
	// added says that the name is new, written that its file was written to, and filled that its new content is complete.
	added, written, filled bool
}

// watch starts to follow a folder. It comes before the stat whose result is cached.
func (m *mount) watch(f *file) {
	if !f.isDir() || m.src.Root == nil {
		return
	}
	if dir, err := at(m, f, m.src.Root.Refer); err == nil {
		m.watcher.add(f, dir)
		_ = dir.Close()
	}
}

// watchAnew follows the folder that has taken f's place, and looks for the changes that came before.
func (m *mount) watchAnew(f *file) {
	watched := m.watcher.watches(f)
	m.unwatch(f)
	if m.watch(f); watched || m.watcher.watches(f) {
		m.forgetMisses(nil)
		go m.review(m.descendants(f), nil)
	}
}

func (m *mount) unwatch(f *file) {
	if f.isDir() {
		m.watcher.remove(f)
	}
}

// changedBehind also gets the mount's own changes, in which refresh finds nothing new.
func (m *mount) changedBehind(changes []change) {
	m.reports.Add(1)
	seen, written, linked := map[*file]bool{}, map[*file]bool{}, map[records.ID]bool{}
	var files []*file
	add := func(list ...*file) {
		for _, f := range list {
			if f != nil && !seen[f] {
				seen[f], files = true, append(files, f)
			}
		}
	}
	for _, c := range changes {
		if c.dir == nil {
			add(m.descendants(m.root)...)
			m.forgetMisses(nil)
			m.src.Forms.Reconsider()
			continue
		}
		child := m.childAt(link{dir: c.dir, stored: c.name})
		written[child] = written[child] || c.written
		if add(c.dir, child); child == nil {
			m.noteStranger(c, linked)
		}
		if c.added {
			m.forgetMisses(&link{c.dir, c.name, c.name})
		}
		if records.IsRuleFile(c.name) {
			m.src.Forms.Reconsider()
		}
	}
	add(m.filesAmong(linked)...)
	m.review(files, written)
	m.reviewForms()
}

// noteStranger takes in a change to a name that is not in the tree. What this
// mount wrote is there, unless it is gone again. A new hard link is added to linked.
func (m *mount) noteStranger(c change, linked map[records.ID]bool) {
	if !c.filled && !c.added || source.IsTemp(c.name) {
		return
	}
	info, err := via(m, link{c.dir, c.name, c.name}, m.src.Stat)
	if err == nil && c.filled {
		m.src.Forms.Discard(info.ID)
		m.src.Forms.Changed(m.lastPathOf(c.dir))
	}
	if err == nil && c.added && info.IsRegular() && info.Links > 1 {
		linked[info.ID] = true
	}
}

// filesAmong finds the files that have gained a hard link, which is not reported for their first names.
func (m *mount) filesAmong(ids map[records.ID]bool) []*file {
	if len(ids) == 0 {
		return nil
	}
	return slices.DeleteFunc(m.descendants(m.root), func(f *file) bool {
		if !f.mu.TryRLock() {
			return false // it may be one
		}
		defer f.mu.RUnlock()
		return !ids[f.info.ID]
	})
}

// review refreshes files. It does not let one that is busy hold up the others.
func (m *mount) review(files []*file, written map[*file]bool) {
	for _, f := range files {
		if f.mu.TryLock() {
			m.reviewLocked(f, written[f])
		} else {
			go func() {
				f.mu.Lock()
				m.reviewLocked(f, written[f])
			}()
		}
	}
}

func (m *mount) reviewLocked(f *file, written bool) {
	epoch := f.epoch
	err := m.refresh(f)
	// A write sets the time before it stores the bytes, and a mapping sets it only once. So what was read since may be old.
	if written && err == nil && f.epoch == epoch && m.lastWrittenBehind(f) {
		m.src.Forms.Discard(f.info.ID)
		m.changed(f)
	}
	if err == nil && f.isDir() && !m.watcher.watches(f) {
		m.watchAnew(f) // it was removed and made again, with the same inode number
	}
	f.mu.Unlock()
	if f.isDir() && errors.Is(err, errStale) {
		m.review(m.descendants(f)[1:], nil)
	}
}

func (m *mount) lastWrittenBehind(f *file) bool {
	own, _ := m.own.Peek(f.info.ID)
	return f.isRegular() && !f.lost && f.writers+f.rawWriters == 0 && own != f.info.Mtime
}

// reviewForms shows the effect of new pins and rules.
func (m *mount) reviewForms() {
	if now := m.src.Forms.Generation(); m.reviewed.Swap(now) == now {
		return
	}
	for _, f := range m.descendants(m.root) {
		f.mu.Lock()
		switch {
		case f.isDir():
			m.changed(f)
		case f.record != nil:
			_ = m.look(f) // a file that is gone has been withdrawn
		}
		if l, ok := m.linkOf(f); ok && l.view != l.stored && m.resolve(l.dir, l.stored).view != l.view {
			m.lose(f, l)
		}
		f.mu.Unlock()
	}
}

// catchUp returns when the mount shows all that has changed so far.
func (m *mount) catchUp() error {
	err := m.src.Forms.Refresh()
	m.watcher.catchUp()
	for _, f := range m.descendants(m.root) {
		f.mu.Lock()
		if f.view.leased || f.data != nil {
			_ = m.refresh(f) // a file that is gone has been withdrawn
		}
		f.mu.Unlock()
	}
	m.reviewForms()
	for _, f := range m.descendants(m.root) {
		f.mu.Lock()
		if f.view.postponed {
			m.dropPages(&f.view)
		}
		f.mu.Unlock()
	}
	m.notifier.wait()
	return err
}
