//go:build linux

package fusefs

import (
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// The kernel reads up to the size that it has cached, and drops any reply about
// a node that a notification overtook. So notifications are timed with care,
// and pages.go sees to the reads that still go by an old size.

const (
	// unsettledFor is how long after a change behind the mount readers bypass the page cache.
	unsettledFor = time.Second
	// replyTime is ample for a request to get here, or a reply to be taken in.
	replyTime = 20 * time.Millisecond
)

// cached is what the kernel may hold of a node. It is under the file's mu.
type cached struct {
	told    int64 // the size that it last heard
	toldAt  moment
	stored  int64  // the stored size at that time
	atLeast int64  // the lowest size that it may go by
	paged   uint64 // the file's epoch when its pages were last known to be right; 0 if it has none

	// A request under way may still go by a size that was lowered a moment ago.
	former  int64
	lowered moment

	leased    bool // it may hold attributes
	overtaken bool // it will not keep those of the reply under way
	// While a request that carries the news is answered, notifications are owed instead of sent.
	hushed, owed bool
	postponed    bool

	dropping int32  // the notifications about pages that are on their way
	dropped  moment // when the last of those was done
	notified moment // when the last of any kind set out

	staleBelow int64 // pages below this offset may be those of an older text
	short      *shortReads
}

func (f *file) settled() bool { return f.unsettled.age() >= unsettledFor }

func (c *cached) tell(size int64) {
	if c.toldAt == 0 {
		c.atLeast = size
	}
	if !c.overtaken {
		c.toldAt = thisMoment()
	}
	if c.overtaken || c.dropping > 0 {
		size, c.overtaken = max(size, c.told), false
	}
	if size < c.told {
		c.former, c.lowered = c.believed(), thisMoment()
		c.short.uninform()
	}
	c.told, c.atLeast = size, min(c.atLeast, size)
}

// inDoubt reports whether something may have overtaken a request that arrived then.
func (c *cached) inDoubt(arrived moment) bool {
	return c.dropping > 0 || max(c.notified, c.dropped, c.lowered) > arrived-moment(replyTime)
}

func (c *cached) inform(pid uint32) {
	if c.inDoubt(thisMoment()) && c.dropping == 0 {
		s := c.shortReads()
		s.informed = s.informed.with(pid)
	}
}

// noteOvertaking marks the replies under way as void.
func (c *cached) noteOvertaking() {
	c.notified = thisMoment()
	c.short.uninform()
}

func (c *cached) startDrop() {
	c.dropping++
	c.noteOvertaking()
}

func (c *cached) endDrop() { c.dropping, c.dropped = c.dropping-1, thisMoment() }

// believed is the largest size by which the kernel may be reading.
func (c *cached) believed() int64 {
	if c.former > c.told && c.lowered.age() < calmTime {
		return c.former
	}
	return c.told
}

// changed makes the kernel drop what it knows of f. Pages that nobody has open
// are dropped by the next open.
func (m *mount) changed(f *file) {
	f.epoch++
	for _, n := range [...]*node{&f.view, f.raw} {
		if n != nil {
			n.outdatePages()
			m.notify(n, true)
		}
	}
}

// expire has the kernel drop f shortly. It keeps all that it reads without a handle, even if a change may have passed unseen.
func (m *mount) expire(f *file) {
	time.AfterFunc(unwatchedTimeout, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		m.changed(f)
	})
}

// withdraw makes the kernel ask for f's attributes again.
func (m *mount) withdraw(f *file) {
	for _, n := range [...]*node{&f.view, f.raw} {
		if n != nil {
			m.notify(n, false)
		}
	}
}

func (m *mount) notify(n *node, pages bool) {
	pages = pages && (m.noOpen || n.usesPages())
	if n.hushed {
		n.owed = n.owed || pages || n.leased
		return
	}
	if n.leased {
		m.overtake(n)
	}
	switch f := n.file; {
	case !pages:
	case f.isRegular() && f.info.Size != n.stored && f.stage == nil:
		// A reader drops the pages when it hears the new size, and a notification could overtake that reply.
	case n.endedShort() && f.stage == nil:
		m.postpone(n)
	default:
		m.dropPages(n)
	}
}

// overtake withdraws n's attributes, and voids those that are on their way.
func (m *mount) overtake(n *node) {
	m.dropAttributes(n)
	n.leased = false
	n.noteOvertaking()
}

// postpone drops n's pages and attributes once the replies under way have been taken in.
func (m *mount) postpone(n *node) {
	if n.postponed {
		return
	}
	n.postponed = true
	time.AfterFunc(replyTime, func() {
		n.file.mu.Lock()
		defer n.file.mu.Unlock()
		if n.postponed = false; n.endedShort() {
			m.postpone(n)
		} else {
			m.notify(n, true)
		}
	})
}

func (m *mount) dropPages(n *node) {
	f, epoch, start := n.file, n.file.epoch, thisMoment()
	n.startDrop()
	m.notifier.dropPages(n.id, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		n.forgetFailed(start, 0)
		if n.endDrop(); f.epoch == epoch && n.told == n.size() {
			n.staleBelow = 0
		}
	})
}

// dropAttributes waits for a node whose lookup has been answered but not yet taken in by the kernel.
func (m *mount) dropAttributes(n *node) {
	for m.notifier.dropAttributes(n.id) == fuse.ENOENT && m.isArriving(n) {
		time.Sleep(100 * time.Microsecond)
	}
}

// unlockAfterSave gives the kernel time to drop the pages that a save has made wrong.
func (m *mount) unlockAfterSave(f *file) {
	dropping := f.view.dropping > 0
	f.mu.Unlock()
	if dropping {
		m.notifier.waitBriefly()
	}
}

// unhush sends what is owed. If the reply under way carries the news, that waits
// until the kernel has it; it is still needed, in case an older reply got there first.
func (m *mount) unhush(n *node, replyHasNews bool) {
	owed := n.owed
	switch n.hushed, n.owed = false, false; {
	case owed && replyHasNews:
		m.postpone(n)
	case owed:
		m.notify(n, true)
	}
}
