package kcache

import (
	"maps"
	"runtime"
	"slices"
	"sync"
)

// Process is one for whose sake leases are suspended. Its values are comparable.
type Process interface{ Runs() bool }

// Leases tracks the converted files whose attributes the kernel may keep. It would
// give them to git or a build too, so they are withdrawn when one first shows itself,
// which is before it looks at the work tree, and none are granted until it has ended.
type Leases struct {
	// suspending keeps a second process waiting until the first one's withdrawal is done.
	suspending sync.Mutex
	mu         sync.Mutex
	off        bool
	granted    map[*Node]struct{}
	running    map[Process]struct{}
	// withheld are the first nodes that were due a lease on a mount with no OPEN.
	withheld map[ID]struct{}
}

// fewFiles are searched in some milliseconds even without leases. Where there is no
// OPEN, a lease lets a compiler read the view with no request at all, and so they get none.
const fewFiles = 200

// Grant reports whether the kernel may keep n's attributes.
func (l *Leases) Grant(n *Node) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for p := range l.running {
		if p.Runs() {
			return false
		}
		delete(l.running, p)
	}
	if l.off {
		return false
	}
	if n.cache.NoOpen && len(l.withheld) < fewFiles {
		if l.withheld == nil {
			l.withheld = map[ID]struct{}{}
		}
		l.withheld[n.ID] = struct{}{}
		return false
	}
	if l.granted == nil {
		l.granted = map[*Node]struct{}{}
	}
	l.granted[n] = struct{}{}
	return true
}

func (l *Leases) forget(n *Node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.granted, n)
}

// Stop ends the granting of leases for good.
func (l *Leases) Stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.off = true
}

// Suspend withdraws all leases for the life of a process, and returns the nodes that had one.
func (l *Leases) Suspend(p Process) []*Node {
	l.suspending.Lock()
	defer l.suspending.Unlock()
	l.mu.Lock()
	if _, known := l.running[p]; !known && len(l.running)%64 == 63 {
		maps.DeleteFunc(l.running, func(other Process, _ struct{}) bool { return !other.Runs() })
	}
	if l.running == nil {
		l.running = map[Process]struct{}{}
	}
	l.running[p] = struct{}{}
	granted := l.granted
	l.granted = nil
	l.mu.Unlock()
	if len(granted) == 0 {
		return nil
	}
	// The process waits for this, so the other cores are free.
	const leastShare = 2048
	var withdrawing sync.WaitGroup
	all := slices.Collect(maps.Keys(granted))
	for nodes := range slices.Chunk(all, max(leastShare, len(all)/runtime.NumCPU()+1)) {
		withdrawing.Go(func() {
			for _, n := range nodes {
				n.DropAttributes()
			}
		})
	}
	withdrawing.Wait()
	return all
}
