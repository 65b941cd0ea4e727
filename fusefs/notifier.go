//go:build linux

package fusefs

import (
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// notifier tells the kernel what to drop from its caches. A notification fails
// only if the kernel has already dropped the thing itself.
type notifier struct {
	kernel *fuse.Server
	// aside counts the notifications under way that are not in the queue.
	aside sync.WaitGroup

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
	then []func()
}

func newNotifier(kernel *fuse.Server) *notifier {
	n := &notifier{kernel: kernel}
	n.changed.L = &n.mu
	return n
}

// dropAttributes is done when it returns.
func (n *notifier) dropAttributes(node uint64) fuse.Status { return n.kernel.InodeNotify(node, -1, 0) }

// dropPages calls then, on a goroutine of its own, once they are gone.
func (n *notifier) dropPages(node uint64, then func()) {
	n.send(notification{node: node, then: []func(){then}})
}

// sendAside waits for a notification about pages. It does not queue, as the queue may be waiting for the caller's own.
func (n *notifier) sendAside(notify func(*fuse.Server)) {
	done := make(chan struct{})
	n.mu.Lock()
	if n.closed {
		close(done)
	} else {
		n.aside.Go(func() {
			defer close(done)
			notify(n.kernel)
		})
	}
	n.mu.Unlock()
	select {
	case <-done:
	case <-time.After(time.Second): // the kernel may be holding back a read until the caller's ends
	}
}

func (n *notifier) dropEntry(dir uint64, name string) { n.send(notification{node: dir, name: name}) }

func (n *notifier) send(what notification) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return
	}
	if last := len(n.queue) - 1; last >= 0 && n.queue[last].node == what.node && n.queue[last].name == what.name {
		n.queue[last].then = append(n.queue[last].then, what.then...)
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
		for _, then := range what.then {
			go then()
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
	n.aside.Wait()
}
