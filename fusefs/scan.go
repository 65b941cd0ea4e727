//go:build linux

package fusefs

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/utf8fs/utf8fs/records"
)

// A program that searches a tree looks up every file that it has listed.
// Answering those lookups along with the listing saves a request for each.

const (
	// Each file that a program is first to need earns it this many that are measured ahead of need.
	scanReward = 3
	// Looking ahead starts at scanStart files of credit.
	scanStart, scanMost = 48, 1024
	scanPause           = 200 * time.Millisecond
)

// scan is the credit of the program that was last first to need a file.
type scan struct {
	mu      sync.Mutex
	program string
	credit  int
	last    time.Time
	// entered holds the folders that the program or its scout has begun on.
	entered  map[string]struct{}
	scouting atomic.Bool
}

// reward returns the new credit.
func (s *scan) reward(who *caller) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if who.raw || who.name != s.program || time.Since(s.last) > scanPause {
		s.program, s.credit, s.entered = who.name, 0, nil
	}
	s.credit, s.last = min(s.credit+scanReward, scanMost), time.Now()
	return s.credit
}

// spend reports whether any credit is left.
func (s *scan) spend() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.credit--
	return s.credit > 0
}

func (m *mount) isScanning(pid uint32) bool {
	s := &m.scan
	s.mu.Lock()
	program, active := s.program, s.credit >= scanStart && time.Since(s.last) < scanPause
	s.mu.Unlock()
	return active && m.identify(pid).name == program
}

// lookAhead answers the lookup of a small file in advance, and reports whether to go on.
func (m *mount) lookAhead(dir *node, name string, out *fuse.EntryOut) bool {
	l := link{dir.file, name, name}
	if f := m.childAt(l); f != nil && m.isHeld(&f.view) {
		return true
	}
	f, err := m.child(l)
	if err != nil {
		return true
	}
	defer f.mu.Unlock()
	// A file that is not entered stays in the tree until its lookup comes.
	if f.isRegular() && f.info.Size <= records.SmallFile && !f.staged() && m.measure(f) == nil {
		m.enter(&f.view, dir, l, name, out)
	}
	return m.scan.spend()
}
