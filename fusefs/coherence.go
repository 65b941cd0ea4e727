package fusefs

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// The kernel reads up to the size that it has cached, and drops any reply about
// a node that a notification overtook. What follows keeps readers from getting
// new bytes cut or padded to an old size in spite of that.

const (
	// unsettledFor is how long after a change behind the mount readers bypass the page cache.
	unsettledFor = time.Second
	// replyTime is ample for a request to get here, or a reply to be taken in.
	replyTime = 20 * time.Millisecond
)

// cached is what the kernel may hold of a node. It is under the file's mu.
type cached struct {
	told   int64  // the size that it last heard
	stored int64  // the stored size at that time
	paged  uint64 // the file's epoch when its pages were last known to be right; 0 if it has none

	// A request under way may still go by a size that was lowered a moment ago.
	former  int64
	lowered moment

	leased bool // it may hold attributes
	// While a request that carries the news is answered, notifications are owed instead of sent.
	hushed, owed bool
	dropping     bool
	notified     moment
	// failed holds the readers whose last read was failed so that they would ask again.
	failed []uint32
	// informed holds the threads that have heard the size since it was last lowered or withdrawn.
	informed []uint32
}

func (f *file) settled() bool { return f.unsettled.age() >= unsettledFor }

func (c *cached) tell(size int64) {
	if size < c.told {
		c.former, c.lowered, c.informed = c.believed(), thisMoment(), nil
	}
	c.told = size
}

func (c *cached) inDoubt() bool {
	return c.notified.age() < replyTime || c.lowered.age() < replyTime
}

func (c *cached) inform(pid uint32) {
	if c.inDoubt() && !slices.Contains(c.informed, pid) {
		c.informed = append(c.informed, pid)
	}
}

// believed is the largest size by which the kernel may be reading.
func (c *cached) believed() int64 {
	if c.former > c.told && c.lowered.age() < replyTime {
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
			m.notify(n, true)
		}
	}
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
	if n.leased || pages {
		n.notified, n.informed = thisMoment(), nil
	}
	if n.leased {
		n.leased = false
		m.dropAttributes(n)
	}
	switch f := n.file; {
	case !pages:
	case f.isRegular() && f.info.Size != n.stored && f.stage == nil:
		// A reader drops the pages when it hears the new size, and a notification could overtake that reply.
	default:
		n.dropping = true
		m.notifier.dropPages(n.id)
	}
}

// dropAttributes waits for a node whose lookup has been answered but not yet taken in by the kernel.
func (m *mount) dropAttributes(n *node) {
	for m.notifier.dropAttributes(n.id) == fuse.ENOENT && m.isArriving(n) {
		time.Sleep(100 * time.Microsecond)
	}
}

// unlockAfterSave gives the kernel time to drop the pages that a save has made wrong.
func (m *mount) unlockAfterSave(f *file) {
	dropping := f.view.dropping
	f.view.dropping = false
	f.mu.Unlock()
	if dropping {
		m.notifier.waitBriefly()
	}
}

// unhush sends what is owed. If the reply under way carries the news, that waits
// until the kernel has it; it is still needed, in case an older reply got there first.
func (m *mount) unhush(n *node, replyHasNews bool) {
	owed := n.owed
	if n.hushed, n.owed = false, false; !owed {
		return
	}
	if !replyHasNews {
		m.notify(n, true)
		return
	}
	time.AfterFunc(replyTime, func() {
		n.file.mu.Lock()
		defer n.file.mu.Unlock()
		m.notify(n, true)
	})
}

// mustRetry reports whether to fail a read that ends before the size which the
// kernel knows. The kernel takes a short read for the new end of the file, unless
// a notification overtook it: then it pads the page with zeros. A failed
// read-ahead is not an error to the program, and makes the kernel ask again.
func (n *node) mustRetry(pid uint32, readAhead bool) bool {
	if !n.inDoubt() {
		n.failed = nil
		return false
	}
	if slices.Contains(n.informed, pid) {
		return false
	}
	if i := slices.Index(n.failed, pid); i >= 0 && !readAhead {
		n.failed = slices.Delete(n.failed, i, i+1)
		return false
	} else if i < 0 {
		n.failed = append(n.failed, pid)
	}
	return true
}

// retry is a system call that was answered ESTALE. The kernel repeats it only
// once, so the file that its new lookup finds must do, even if it is replaced again.
type retry struct {
	opens bool
	at    time.Time
	file  *file
}

// retries holds them by thread.
type retries struct {
	mu      sync.Mutex
	pending map[uint32]retry
}

func (r *retries) expect(pid uint32, opens bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.pending, func(_ uint32, old retry) bool { return time.Since(old.at) > time.Second })
	if r.pending == nil {
		r.pending = map[uint32]retry{}
	}
	r.pending[pid] = retry{opens: opens, at: time.Now()}
}

// found notes the file that a lookup found, and reports whether it is about to be opened.
func (r *retries) found(pid uint32, f *file) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	call, ok := r.pending[pid]
	if !ok || time.Since(call.at) > time.Second {
		return false
	}
	call.file = f
	r.pending[pid] = call
	return call.opens
}

// isRetry reports whether this open or stat is the second attempt, and ends it.
func (r *retries) isRetry(pid uint32, f *file, opens bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	call, ok := r.pending[pid]
	if ok && (opens || !call.opens) {
		delete(r.pending, pid)
	}
	return ok && (call.file == f || call.file == nil && opens && f.misnamed) && (call.opens || !opens)
}

func (m *mount) failOrRetry(pid uint32, opens bool, err error) fuse.Status {
	if errors.Is(err, errStale) {
		m.retries.expect(pid, opens)
	}
	return statusOf(err)
}
