//go:build linux

package fusefs

import "sync"

// misses are the names that the kernel remembers as absent.
type misses struct {
	mu    sync.Mutex
	names map[link]struct{}
}

// maxMisses bounds the memory; further misses are not cached.
const maxMisses = 200_000

// noteMiss reports whether the kernel may remember that l is absent.
func (m *mount) noteMiss(l link) bool {
	m.misses.mu.Lock()
	if m.misses.names == nil {
		m.misses.names = map[link]struct{}{}
	}
	room := len(m.misses.names) < maxMisses
	if room {
		m.misses.names[l] = struct{}{}
	}
	m.misses.mu.Unlock()
	// It may have appeared, and been reported, just before it was noted.
	_, err := via(m, l, m.src.Stat)
	return room && isGone(err)
}

// forgetMisses makes the kernel ask again for l, or for every absent name if l is nil.
func (m *mount) forgetMisses(l *link) {
	m.misses.mu.Lock()
	defer m.misses.mu.Unlock()
	if l == nil {
		for miss := range m.misses.names {
			m.notifier.dropEntry(miss.dir.view.id, miss.view)
		}
		m.misses.names = nil
	} else if _, ok := m.misses.names[*l]; ok {
		delete(m.misses.names, *l)
		m.notifier.dropEntry(l.dir.view.id, l.view)
	}
}
