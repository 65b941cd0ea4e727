//go:build linux

package fusefs

import (
	"maps"
	"path"
	"runtime"
	"slices"
	"sync"
)

// leases tracks the converted files whose attributes the kernel may keep. It
// would give them to git too, so they are withdrawn when a git first shows
// itself, which is before it looks at the work tree, and none are granted until
// it has ended.
type leases struct {
	// canAnswerAside says that stored attributes can be given out on a view node.
	canAnswerAside bool

	// suspending keeps a second git waiting until the first one's withdrawal is done.
	suspending sync.Mutex
	mu         sync.Mutex
	off        bool
	granted    map[*node]struct{}
	gits       map[uint32]struct{}
}

// grant reports whether the kernel may keep n's attributes.
func (l *leases) grant(n *node) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for pid := range l.gits {
		if isVersionControl(path.Base(executableOf(pid))) {
			return false
		}
		delete(l.gits, pid)
	}
	if l.off {
		return false
	}
	if l.granted == nil {
		l.granted = map[*node]struct{}{}
	}
	l.granted[n] = struct{}{}
	return true
}

func (l *leases) forget(n *node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.granted, n)
}

// stop ends the granting of leases for good.
func (l *leases) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.off = true
}

// suspend withdraws all leases for the life of a process, and reports whether there were any.
func (l *leases) suspend(pid uint32, withdraw func(*node)) bool {
	l.suspending.Lock()
	defer l.suspending.Unlock()
	l.mu.Lock()
	if _, known := l.gits[pid]; !known && len(l.gits)%64 == 63 {
		for other := range l.gits {
			if executableOf(other) == "" {
				delete(l.gits, other)
			}
		}
	}
	if l.gits == nil {
		l.gits = map[uint32]struct{}{}
	}
	l.gits[pid] = struct{}{}
	granted := l.granted
	l.granted = nil
	l.mu.Unlock()
	// git waits for this, so the other cores are free.
	const leastShare = 2048
	var withdrawing sync.WaitGroup
	for nodes := range slices.Chunk(slices.Collect(maps.Keys(granted)), max(leastShare, len(granted)/runtime.NumCPU()+1)) {
		withdrawing.Go(func() {
			for _, n := range nodes {
				withdraw(n)
			}
		})
	}
	withdrawing.Wait()
	return len(granted) > 0
}
