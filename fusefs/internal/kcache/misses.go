package kcache

import "sync"

// misses are the names that the kernel remembers as absent.
type misses struct {
	mu    sync.Mutex
	names map[miss]struct{}
}

type miss struct {
	dir  ID
	name string
}

// maxMisses bounds the memory; further misses are not cached.
const maxMisses = 200_000

// NoteMiss reports whether the kernel may remember that a name is absent.
func (c *Cache) NoteMiss(dir ID, name string) bool {
	m := &c.misses
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.names == nil {
		m.names = map[miss]struct{}{}
	}
	if len(m.names) >= maxMisses {
		return false
	}
	m.names[miss{dir, name}] = struct{}{}
	return true
}

// ForgetMiss makes the kernel ask again for a name that it takes for absent.
func (c *Cache) ForgetMiss(dir ID, name string) {
	m := &c.misses
	m.mu.Lock()
	_, noted := m.names[miss{dir, name}]
	delete(m.names, miss{dir, name})
	m.mu.Unlock()
	if noted {
		c.DropEntry(dir, name)
	}
}

// ForgetMisses does so for every such name.
func (c *Cache) ForgetMisses() {
	m := &c.misses
	m.mu.Lock()
	names := m.names
	m.names = nil
	m.mu.Unlock()
	for miss := range names {
		c.DropEntry(miss.dir, miss.name)
	}
}
