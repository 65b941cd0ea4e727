package kcache

import (
	"math"
	"syscall"
)

// When a file changes, its readers go on by the old size and through the old
// pages, the last of which is padded with zeros. So before the kernel hears of
// the change, by a read or with the attributes, the old pages are dropped. A
// reader asks for the attributes before it takes the old end for the end, and
// then the size is raised. shortreads.go has the way down.

// tries bounds the attempts at a file that keeps changing.
const tries = 5

// Read is a request to fill pages.
type Read struct {
	Thread  Thread
	Offset  int64
	Size    int
	Arrived Moment
}

// outdatePages notes a change. While changes go on, a reply with a lower size may never get through.
func (n *Node) outdatePages() {
	if n.staleBelow = math.MaxInt64; n.believed() > n.reported {
		n.lowered = Now()
	}
}

// isStale reports whether pages from off on may be old.
func (n *Node) isStale(off int64) bool { return off < n.staleBelow && !n.file.HasWriters() }

func (n *Node) mayHavePages() bool {
	return n.file.IsRegular() && (n.cache.NoOpen && n.WasOpened() || n.paged > 0)
}

// DropOldPages drops all pages, and waits for that. It lets go of the file's lock.
func (n *Node) DropOldPages(thread Thread) { n.dropAfter(thread, 0, 0) }

// dropAfter drops the pages after the read at off, whose own the kernel has locked. It lets go
// of the file's lock. Reads cannot deadlock, as each waits only for those further on.
func (n *Node) dropAfter(thread Thread, off int64, size int) {
	n.yieldToShortReads(thread)
	n.staleBelow = min(n.staleBelow, off)
	start, from := Now(), off+int64(size)
	n.notifyAside(func() { n.cache.kernel.DropPages(n.ID, from) })
	n.forgetFailed(start, from)
}

func (n *Node) notifyAside(notify func()) {
	n.startDrop()
	n.file.Unlock()
	n.cache.sendAside(notify)
	n.file.Lock()
	n.endDrop()
}

// raiseSize stores the last byte, which unlike a reply cannot be overtaken. It lets go of the file's lock.
func (n *Node) raiseSize(thread Thread) {
	size, epoch, last := n.file.Size(), n.epoch, make([]byte, 1)
	got, err := n.file.ReadAt(last, size-1)
	if n.atLeast = size; err == nil && got == 1 && n.epoch == epoch {
		n.reported, n.storing = max(n.reported, size), n.storing+1
		n.notifyAside(func() { n.cache.kernel.StorePages(n.ID, size-1, last) })
		n.storing--
		// A half-filled page is read without read-ahead, and then a failure would reach the program.
		n.dropAfter(thread, size-1, 0)
	}
	if n.epoch != epoch {
		n.outdatePages()
		n.atLeast = 0
	}
}

// BeforeAttributes calls look, which takes in any change to the file, until the kernel has no
// pages that are older than what it finds, and no lower size. It lets go of the file's lock.
func (n *Node) BeforeAttributes(thread Thread, look func() error) error {
	n.yieldToRetries(thread)
	notified := n.notified
	for try := 0; ; try++ {
		err := look()
		switch size := n.file.Size(); {
		case n.file.HasWriters():
			n.atLeast = size
		case err != nil || !n.mayHavePages() || try > 2*tries:
		case n.isStale(0):
			n.dropAfter(thread, 0, 0)
			continue
		case n.dropping > 0 && (n.atLeast < size || n.reported != size):
			n.await(calmTime, func() bool { return n.dropping == 0 })
			continue
		case n.atLeast < size:
			n.raiseSize(thread)
			continue
		}
		n.overtaken = n.notified != notified
		return err
	}
}

// IsPlain reports whether a read that delivered so many bytes can be answered with no more ado. It changes nothing.
func (n *Node) IsPlain(r *Read, got int) bool { return !n.endsShort(r, got) && !n.isStale(r.Offset) }

// ReadPages reads the file for the page cache. It lets go of the file's lock.
func (n *Node) ReadPages(r *Read, read func() (int, error)) (int, error) {
	awaited := n.isAwaited(r)
	if awaited {
		n.short.answered = n.short.answered.without(r.Thread)
	}
	for try := 0; ; try++ {
		n.deferring = true
		got, err := read()
		short := err == nil && n.endsShort(r, got)
		if short {
			n.noteShort()
		}
		n.stopDeferring(short && n.reported == n.file.Size())
		if err == nil && n.isStale(r.Offset) && try < tries && (!short || !awaited) {
			n.dropAfter(r.Thread, r.Offset, r.Size)
			continue
		}
		if n.isStale(0) {
			n.stored = n.file.StoredSize() // the kernel may never hear of a new size, having taken it from here
			n.postpone()
		}
		switch {
		case short && n.mustFail(r):
			n.failRead(r)
			return 0, syscall.EIO
		case short || awaited:
			n.noteAnswer(r, got, short)
		}
		return got, err
	}
}
