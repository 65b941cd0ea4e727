//go:build linux

package fusefs

import (
	"math"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// When a file changes, its readers go on by the old size and through the old
// pages, the last of which is padded with zeros. So before the kernel hears of
// the change, by a read or with the attributes, the old pages are dropped. A
// reader asks for the attributes before it takes the old end for the end, and
// then the size is raised. shortreads.go has the way down.

// outdatePages notes a change. While changes go on, a reply with a lower size may never get through.
func (c *cached) outdatePages() {
	if c.staleBelow = math.MaxInt64; c.believed() > c.told {
		c.lowered = thisMoment()
	}
}

// isStale reports whether pages from off on may be old. With a writer, the kernel keeps them right.
func (n *node) isStale(off int64) bool { return off < n.staleBelow && n.file.writers == 0 }

func (m *mount) mayHavePages(n *node) bool {
	return n.file.isRegular() && (m.noOpen && n.paged != 0 || !n.raw && n.usesPages())
}

// dropOldPages drops those after the read at off, whose own the kernel has locked. It lets go
// of the file's mu. Reads cannot deadlock, as each waits only for those further on.
func (m *mount) dropOldPages(n *node, pid uint32, off int64, size uint32) {
	n.yieldToShortReads(pid)
	n.staleBelow = min(n.staleBelow, off)
	start, from := thisMoment(), off+int64(size)
	m.notifyAside(n, func(kernel *fuse.Server) { kernel.InodeNotify(n.id, from, 0) })
	n.forgetFailed(start, from)
}

func (m *mount) notifyAside(n *node, notify func(*fuse.Server)) {
	n.startDrop()
	n.file.mu.Unlock()
	m.notifier.sendAside(notify)
	n.file.mu.Lock()
	n.endDrop()
}

// raiseSize stores the last byte, which unlike a reply cannot be overtaken. It lets go of the file's mu.
func (m *mount) raiseSize(n *node, pid uint32) {
	f, size, epoch, last := n.file, n.size(), n.file.epoch, make([]byte, 1)
	got, err := m.readAnew(n, m.noOpen, last, size-1)
	if n.atLeast = size; err == nil && got == 1 && f.epoch == epoch {
		n.told, f.storing = max(n.told, size), f.storing+1
		m.notifyAside(n, func(kernel *fuse.Server) { kernel.InodeNotifyStoreCache(n.id, size-1, last) })
		f.storing--
		// A half-filled page is read without read-ahead, and then a failure would reach the program.
		m.dropOldPages(n, pid, size-1, 0)
	}
	if f.epoch != epoch {
		n.outdatePages()
		n.atLeast = 0
	}
}

// lookAnew calls look until the kernel has no pages that are older than what it finds, and no lower size.
func (m *mount) lookAnew(n *node, pid uint32, look func() error) error {
	n.yieldToRetries(pid)
	notified := n.notified
	for tries := 0; ; tries++ {
		err := look()
		switch {
		case n.file.writers > 0:
			n.atLeast = n.size()
		case err != nil || !m.mayHavePages(n) || tries > 2*readTries:
		case n.isStale(0):
			m.dropOldPages(n, pid, 0, 0)
			continue
		case n.dropping > 0 && (n.atLeast < n.size() || n.told != n.size()):
			n.file.await(calmTime, func() bool { return n.dropping == 0 })
			continue
		case n.atLeast < n.size():
			m.raiseSize(n, pid)
			continue
		}
		n.overtaken = n.notified != notified
		return err
	}
}

func fillsPages(h *handle, in *fuse.ReadIn) bool {
	return (h == nil || h.paged) && in.Flags&directIO == 0
}

// readPages is readAnew for the page cache.
func (m *mount) readPages(n *node, h *handle, in *fuse.ReadIn, buf []byte, arrived moment) (int, error) {
	off, awaited := int64(in.Offset), n.isAwaited(in)
	if awaited {
		n.short.answered = n.short.answered.without(in.Pid)
	}
	for tries := 0; ; tries++ {
		n.hushed = true
		got, err := m.readAnew(n, h == nil, buf, off)
		short := err == nil && n.endsShort(in, got)
		if short {
			n.noteShort()
		}
		m.unhush(n, short && n.told == n.size())
		if err == nil && n.isStale(off) && tries < readTries && (!short || !awaited) {
			m.dropOldPages(n, in.Pid, off, in.Size)
			continue
		}
		if n.isStale(0) {
			n.stored = n.file.info.Size // the kernel may never hear of a new size, having taken it from here
			m.postpone(n)
		}
		switch {
		case short && n.mustFail(in, arrived):
			m.failRead(n, in)
			return 0, unix.EIO
		case short || awaited:
			n.noteAnswer(in, got, short)
		}
		return got, err
	}
}
