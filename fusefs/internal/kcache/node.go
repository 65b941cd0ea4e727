package kcache

import (
	"sync/atomic"
	"time"
)

const (
	// replyTime is ample for a request to get here, or a reply to be taken in.
	replyTime = 20 * time.Millisecond
	// calmTime bounds how long a thread may take over a reply on a machine that stalls.
	// A longer stall defeats the guard against padding, but with no bound one stopped reader would hang the file.
	calmTime = 250 * time.Millisecond
)

// Node is what the kernel may hold of a file.
type Node struct {
	ID    ID
	cache *Cache
	file  File

	// These two need no lock.
	lookups atomic.Int64
	entered atomic.Int64

	epoch uint32
	// pagesFrom is the epoch in which its pages were last known to be right; 0 if it has none.
	pagesFrom uint32
	// handles counts its opens, and paged those that use the page cache.
	handles, paged int32

	reported   int64 // the size that it last heard
	reportedAt Moment
	stored     int64 // the stored size at that time
	atLeast    int64 // the lowest size that it may go by

	// A request under way may still go by a size that was lowered a moment ago.
	former  int64
	lowered Moment

	leased    bool // it may hold attributes
	overtaken bool // it will not keep those of the reply under way
	// While a request that carries the news is answered, notifications are deferred, and then owed.
	deferring, owed bool
	postponed       bool
	// storing counts the bytes on their way to the page cache, which would undo a write.
	storing int8

	dropping int16  // the notifications about pages that are on their way
	dropped  Moment // when the last of those was done
	notified Moment // when the last of any kind set out

	staleBelow int64 // pages below this offset may be those of an older text
	short      *shortReads
}

// Init makes n the node of a file.
func (n *Node) Init(c *Cache, id ID, file File) { n.cache, n.ID, n.file, n.epoch = c, id, file, 1 }

// Hold counts one lookup by the kernel, and reports whether it is the only one.
func (n *Node) Hold() bool {
	n.entered.Store(int64(Now()))
	return n.lookups.Add(1) == 1
}

// Forget takes lookups back, and reports whether none is left.
func (n *Node) Forget(lookups uint64) bool { return n.lookups.Add(-int64(lookups)) <= 0 }

// Held reports whether the kernel knows the node.
func (n *Node) Held() bool { return n.lookups.Load() > 0 }

// Reported returns the size that the kernel last heard, and whether it has heard any.
func (n *Node) Reported() (size int64, told bool) { return n.reported, n.reportedAt != 0 }

// Leased reports whether the kernel may hold attributes.
func (n *Node) Leased() bool { return n.leased }

// Told notes a reply with attributes, which the kernel may keep if kept is set.
func (n *Node) Told(size int64, kept bool) {
	n.Resized(size)
	// The kernel may drop this reply, and go on by an earlier one.
	n.stored, n.leased = n.file.StoredSize(), n.leased || kept
}

// Replacing comes before a reply that the kernel keeps whatever has overtaken it, as that to SETATTR.
func (n *Node) Replacing() { n.leased = false }

// Resized notes a size that the kernel has heard, or has set itself.
func (n *Node) Resized(size int64) {
	if n.reportedAt == 0 {
		n.atLeast = size
	}
	if n.atLeast = min(n.atLeast, size); !n.overtaken {
		n.reportedAt = Now()
	}
	if n.overtaken || n.dropping > 0 {
		size, n.overtaken = max(size, n.reported), false
	}
	if size < n.reported {
		n.former, n.lowered = n.believed(), Now()
		n.short.uninform()
	}
	n.reported = size
}

// Wrote notes a write that ended at an offset, by which the kernel raises the size itself.
func (n *Node) Wrote(end int64) { n.reported = max(n.reported, end) }

// inDoubt reports whether something may have overtaken a request that arrived then.
func (n *Node) inDoubt(arrived Moment) bool {
	return n.dropping > 0 || max(n.notified, n.dropped, n.lowered) > arrived-Moment(replyTime)
}

// Inform notes that a thread is being given the present size.
func (n *Node) Inform(thread Thread) {
	if n.inDoubt(Now()) && n.dropping == 0 {
		s := n.shortReads()
		s.informed = s.informed.with(thread)
	}
}

// noteOvertaking marks the replies under way as void.
func (n *Node) noteOvertaking() {
	n.notified = Now()
	n.short.uninform()
}

func (n *Node) startDrop() {
	n.dropping++
	n.noteOvertaking()
}

func (n *Node) endDrop() { n.dropping, n.dropped = n.dropping-1, Now() }

// Dropping reports whether pages are being dropped.
func (n *Node) Dropping() bool { return n.dropping > 0 }

// believed is the largest size by which the kernel may be reading.
func (n *Node) believed() int64 {
	if n.former > n.reported && n.lowered.Age() < calmTime {
		return n.former
	}
	return n.reported
}

// await lets go of the file's lock until something is so, or the time is up.
func (n *Node) await(limit time.Duration, isSo func() bool) {
	for start := Now(); !isSo() && start.Age() < limit; {
		n.file.Unlock()
		time.Sleep(time.Millisecond)
		n.file.Lock()
	}
}

// NextEpoch makes the next open drop the pages.
func (n *Node) NextEpoch() { n.epoch = max(n.epoch+1, 1) }

// Changed makes the kernel drop all that it knows of the file. Pages that nobody has open are dropped by the next open.
func (n *Node) Changed() {
	n.NextEpoch()
	n.outdatePages()
	n.Withdraw(true)
}

// Withdraw makes the kernel ask for the attributes again, and if pages is set, for the pages.
func (n *Node) Withdraw(pages bool) {
	pages = pages && (n.cache.NoOpen || n.paged > 0)
	if n.deferring {
		n.owed = n.owed || pages || n.leased
		return
	}
	if n.leased {
		n.Overtake()
	}
	switch {
	case !pages:
	case n.file.IsRegular() && n.file.StoredSize() != n.stored && !n.file.HasDraft():
		// A reader drops the pages when it hears the new size, and a notification could overtake that reply.
	case n.EndedShort() && !n.file.HasDraft():
		n.postpone()
	default:
		n.dropPages()
	}
}

// Overtake withdraws the attributes, and voids those that are on their way.
func (n *Node) Overtake() {
	n.DropAttributes()
	n.leased = false
	n.noteOvertaking()
}

// DropAttributes needs no lock. It waits for a node whose lookup has been answered but not yet taken in by the kernel.
func (n *Node) DropAttributes() {
	for !n.cache.kernel.DropAttributes(n.ID) && n.Held() && Moment(n.entered.Load()).Age() < calmTime {
		time.Sleep(100 * time.Microsecond)
	}
}

// postpone drops the pages and attributes once the replies under way have been taken in.
func (n *Node) postpone() {
	if n.postponed {
		return
	}
	n.postponed = true
	time.AfterFunc(replyTime, func() {
		n.file.Lock()
		defer n.file.Unlock()
		if n.postponed = false; n.EndedShort() {
			n.postpone()
		} else {
			n.Withdraw(true)
		}
	})
}

// Hurry drops at once the pages whose drop has been postponed.
func (n *Node) Hurry() {
	if n.postponed {
		n.dropPages()
	}
}

func (n *Node) dropPages() {
	epoch, start := n.epoch, Now()
	n.startDrop()
	n.cache.send(notification{node: n.ID, then: []func(){func() {
		n.file.Lock()
		defer n.file.Unlock()
		n.forgetFailed(start, 0)
		if n.endDrop(); n.epoch == epoch && n.reported == n.file.Size() {
			n.staleBelow = 0
		}
	}}})
}

// stopDeferring sends what is owed. If the reply under way carries the news, that waits
// until the kernel has it; it is still needed, in case an older reply got there first.
func (n *Node) stopDeferring(replyHasNews bool) {
	owed := n.owed
	n.deferring, n.owed = false, false
	if owed && replyHasNews {
		n.postpone()
	} else if owed {
		n.Withdraw(true)
	}
}

// Deferring runs a look at the file whose findings the reply under way will carry.
func (n *Node) Deferring(look func() error) error {
	n.deferring = true
	defer n.stopDeferring(true)
	return look()
}
