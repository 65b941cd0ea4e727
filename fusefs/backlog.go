//go:build linux

package fusefs

import (
	"sync"
	"time"

	"github.com/utf8fs/utf8fs/records"
)

// git gets the stored bytes whatever a file's form is, so it need not wait for
// the form. It is given the raw node, and the file is measured after it has done.

// backlogPause is how long after git's last new file the measuring starts.
const backlogPause = 20 * time.Millisecond

// backlog holds the files that only git has looked up.
type backlog struct {
	mu      sync.Mutex
	files   []*file
	added   moment
	working bool
}

// canPutOff reports whether who, which has found f unmeasured, can do without its form.
func (m *mount) canPutOff(f *file, who *caller) bool {
	return who.raw && isGit(who.name) && !m.noOpen && !m.isHeld(&f.view) && !records.InRepository(m.lastPathOf(f))
}

// putOff queues f when git first finds it. As for the scout, only cheap reads are made unasked.
func (m *mount) putOff(f *file) {
	if f.raw != nil || f.info.Size > records.SmallFile || !m.inWatchedFolder(f) {
		return
	}
	b := &m.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.files, b.added = append(b.files, f), thisMoment(); !b.working {
		b.working = true
		go m.clearBacklog()
	}
}

func (m *mount) clearBacklog() {
	for f := m.backlog.next(); f != nil; f = m.backlog.next() {
		f.mu.Lock()
		if f.record == nil && f.rawWriters == 0 && !m.ending.Load() {
			_ = m.measureUnlessStaged(f) // whoever needs the file meets the error again
		}
		f.mu.Unlock()
	}
}

// next waits until git pauses. It returns nil when no file is left.
func (b *backlog) next() *file {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.added.age() < backlogPause {
		b.mu.Unlock()
		time.Sleep(backlogPause)
		b.mu.Lock()
	}
	if b.working = len(b.files) > 0; !b.working {
		b.files = nil
		return nil
	}
	f := b.files[0]
	b.files = b.files[1:]
	return f
}
