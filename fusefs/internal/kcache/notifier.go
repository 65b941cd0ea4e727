package kcache

import (
	"sync"
	"time"
)

// queue holds the notifications that must not be sent while a request is answered.
type queue struct {
	// aside counts the notifications under way that are not in the queue.
	aside sync.WaitGroup

	mu      sync.Mutex
	changed sync.Cond
	waiting []notification
	busy    bool
	closed  bool
}

// notification is about a node's pages, or about a name in it.
type notification struct {
	node ID
	name string
	// then are called, each on a goroutine of its own, once it has been delivered.
	then []func()
}

// DropEntry makes the kernel look a name up again, shortly.
func (c *Cache) DropEntry(dir ID, name string) { c.send(notification{node: dir, name: name}) }

// sendAside waits for a notification about pages. It does not queue, as the queue may be waiting for the caller's own.
func (c *Cache) sendAside(notify func()) {
	q, done := &c.queue, make(chan struct{})
	q.mu.Lock()
	if q.closed {
		close(done)
	} else {
		q.aside.Go(func() {
			defer close(done)
			notify()
		})
	}
	q.mu.Unlock()
	select {
	case <-done:
	case <-time.After(time.Second): // the kernel may be holding back a read until the caller's ends
	}
}

func (c *Cache) send(what notification) {
	q := &c.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return
	}
	if last := len(q.waiting) - 1; last >= 0 && q.waiting[last].node == what.node && q.waiting[last].name == what.name {
		q.waiting[last].then = append(q.waiting[last].then, what.then...)
		return
	}
	if q.waiting = append(q.waiting, what); !q.busy {
		q.busy = true
		go c.drain()
	}
}

func (c *Cache) drain() {
	q := &c.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 && !q.closed {
		what := q.waiting[0]
		q.waiting = q.waiting[1:]
		q.mu.Unlock()
		if what.name == "" {
			c.kernel.DropPages(what.node, 0)
		} else {
			c.kernel.DropEntry(what.node, what.name)
		}
		for _, then := range what.then {
			go then()
		}
		q.mu.Lock()
	}
	q.waiting, q.busy = nil, false
	q.changed.Broadcast()
}

// Wait returns when all that was sent has been delivered.
func (c *Cache) Wait() {
	q := &c.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.busy {
		q.changed.Wait()
	}
}

// WaitAtMost lets a request's notifications arrive before its reply. It cannot
// insist, since the caller may hold the very page or folder that they are about.
func (c *Cache) WaitAtMost(limit time.Duration) {
	for start := Now(); start.Age() < limit; time.Sleep(100 * time.Microsecond) {
		c.queue.mu.Lock()
		busy := c.queue.busy
		c.queue.mu.Unlock()
		if !busy {
			return
		}
	}
}

// Close waits for the notification under way: a process that ends inside one
// can leave the kernel waiting for an answer for ever.
func (c *Cache) Close() {
	c.queue.mu.Lock()
	c.queue.closed = true
	c.queue.mu.Unlock()
	c.Wait()
	c.queue.aside.Wait()
}
