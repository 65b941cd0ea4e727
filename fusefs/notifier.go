package fusefs

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// notifier tells the kernel what to drop from its caches. A notification fails
// only if the kernel has already dropped the thing itself.
type notifier struct {
	kernel *fuse.Server
	// quickly, where there is a pump, is its way to drop attributes.
	quickly atomic.Pointer[func(node uint64) fuse.Status]

	mu      sync.Mutex
	changed sync.Cond
	queue   []notification
	busy    bool
	closed  bool
}

// notification is about a node's pages, or about a name in it.
type notification struct {
	node uint64
	name string
}

func newNotifier(kernel *fuse.Server) *notifier {
	n := &notifier{kernel: kernel}
	n.changed.L = &n.mu
	return n
}

// dropAttributes is done when it returns.
func (n *notifier) dropAttributes(node uint64) fuse.Status {
	if drop := n.quickly.Load(); drop != nil {
		return (*drop)(node)
	}
	return n.kernel.InodeNotify(node, -1, 0)
}

func (n *notifier) dropPages(node uint64) { n.send(notification{node: node}) }

func (n *notifier) dropEntry(dir uint64, name string) { n.send(notification{dir, name}) }

func (n *notifier) send(what notification) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed || len(n.queue) > 0 && n.queue[len(n.queue)-1] == what {
		return
	}
	if n.queue = append(n.queue, what); !n.busy {
		n.busy = true
		go n.drain()
	}
}

func (n *notifier) drain() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for len(n.queue) > 0 && !n.closed {
		what := n.queue[0]
		n.queue = n.queue[1:]
		n.mu.Unlock()
		if what.name == "" {
			n.kernel.InodeNotify(what.node, 0, 0)
		} else {
			n.kernel.EntryNotify(what.node, what.name)
		}
		n.mu.Lock()
	}
	n.queue, n.busy = nil, false
	n.changed.Broadcast()
}

// wait returns when all that was sent has been delivered.
func (n *notifier) wait() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for n.busy {
		n.changed.Wait()
	}
}

// waitBriefly lets a request's notifications arrive before its reply. It cannot
// insist, since the caller may hold the very page that is to be dropped.
func (n *notifier) waitBriefly() {
	for range 50 {
		n.mu.Lock()
		busy := n.busy
		n.mu.Unlock()
		if !busy {
			return
		}
		time.Sleep(100 * time.Microsecond)
	}
}

// close waits for the notification under way: a process that ends inside one
// can leave the kernel waiting for an answer for ever.
func (n *notifier) close() {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	n.wait()
}
