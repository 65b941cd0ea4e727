//go:build linux

package fusefs

import (
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

// While a program searches a tree, a scout measures the folders around it on
// another core. It only fills the records, and it lives on the program's credit.

const (
	// scoutReserve is the credit that a scout leaves for the listings.
	scoutReserve = 2 * scanStart
	// scoutPause is how long after the program's last new file a scout gives up.
	scoutPause = 20 * time.Millisecond
)

// enter reports whether nobody has begun on a folder yet.
func (s *scan) enter(dir string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entered == nil {
		s.entered = map[string]struct{}{}
	}
	_, entered := s.entered[dir]
	s.entered[dir] = struct{}{}
	return !entered
}

// spare spends credit only if there is plenty, and the program is still at work.
func (s *scan) spare() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	ok := s.credit > scoutReserve && time.Since(s.last) < scoutPause
	if ok {
		s.credit--
	}
	return ok
}

// sendScout starts the scout, unless it is out, from a folder that is being listed.
func (m *mount) sendScout(from *file) {
	dir, named := m.pathOf(from)
	// Reads that were not asked for are cheap only on a local source.
	if !named || !m.scan.enter(dir) || m.entryTimeout(from) != watchedTimeout || !m.scan.scouting.CompareAndSwap(false, true) {
		return
	}
	go func() {
		defer m.scan.scouting.Store(false)
		for ok := m.scout(dir, true); ok && dir != "."; ok = m.scout(dir, m.scan.enter(dir)) {
			dir = path.Dir(dir)
		}
	}()
}

// scout measures the small files below dir, and those in it if asked, and reports whether to go on.
func (m *mount) scout(dir string, files bool) bool {
	entries, _ := m.src.List(dir) // the program meets any error itself
	// The program starts at the other end.
	for _, e := range slices.Backward(newListing(entries)[dotEntries:]) {
		switch name := path.Join(dir, e.Name); {
		case e.Mode == unix.S_IFREG && files:
			if !m.scan.spare() {
				return false
			}
			m.prepare(name)
		case e.Mode == unix.S_IFDIR && !records.Foreign(e.Name) && !m.scan.hasEntered(name):
			if !m.scan.spare() || !m.scout(name, m.scan.enter(name)) {
				return false
			}
		}
	}
	return true
}

func (s *scan) hasEntered(dir string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, entered := s.entered[dir]
	return entered
}

func (m *mount) prepare(path string) {
	file, err := m.src.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsRegular() && info.Size <= records.SmallFile {
		m.src.Forms.Prepare(path, info.Version, file)
	}
}
