//go:build linux

package fusefs

import (
	"os"
	"slices"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// A read that goes by too large a size ends short, and the kernel takes that for
// the new end of the file. But if a notification or another reply has overtaken
// the read, it keeps its size and pads the page with zeros. So a short read that
// may have been overtaken is failed. That is no error to the program, since the
// kernel asks again for each page that read-ahead left out, and by then all is calm.

// calmTime bounds how long after a short read nothing is sent that could overtake its reply.
const calmTime = 250 * time.Millisecond

// shortReads are those of one node. It is nil until they may occur.
type shortReads struct {
	last moment
	// A thread's next request shows that the kernel has taken in its reply.
	answered, retrying threads
	// informed holds the threads that have heard the size since it was last lowered or withdrawn.
	informed threads
	failed   []failedRead
}

func (c *cached) shortReads() *shortReads {
	if c.short == nil {
		c.short = &shortReads{}
	}
	return c.short
}

func (s *shortReads) uninform() {
	if s != nil {
		s.informed = nil
	}
}

type threads []uint32

func (t threads) without(pid uint32) threads {
	return slices.DeleteFunc(t, func(other uint32) bool { return other == pid })
}

func (t threads) with(pid uint32) threads { return append(t.without(pid), pid) }

func (t threads) hasOther(pid uint32) bool { return len(t) > 1 || len(t) == 1 && t[0] != pid }

// A failedRead holds the offsets that the kernel has yet to ask for again.
type failedRead struct {
	at       moment
	from, to int64
}

// maxFailed is far more than a node's readers have under way.
const maxFailed = 256

// endsShort reports whether a read ends before the size that the kernel goes by.
// It asks for no page that lies wholly beyond that.
func (c *cached) endsShort(in *fuse.ReadIn, got int) bool {
	return int64(got) < min(int64(in.Size), c.believed()-int64(in.Offset)) || int(in.Size)-got >= os.Getpagesize()
}

func (c *cached) endedShort() bool { return c.short != nil && c.short.last.age() < calmTime }

func (c *cached) noteShort() {
	s := c.shortReads()
	if !c.endedShort() {
		s.answered, s.retrying = nil, nil
	}
	s.last = thisMoment()
}

// awaitCalm waits until the short reads are as wanted, or long past.
func (n *node) awaitCalm(isSo func(*shortReads) bool) {
	n.file.await(calmTime, func() bool { return !n.endedShort() || isSo(n.short) })
}

// yieldToRetries comes before a reply with attributes, which would overtake them.
func (n *node) yieldToRetries(pid uint32) {
	if s := n.short; s != nil {
		s.answered, s.retrying = s.answered.without(pid), s.retrying.without(pid)
		n.awaitCalm(func(s *shortReads) bool { return len(s.retrying) == 0 })
	}
}

// yieldToShortReads comes before a notification.
func (n *node) yieldToShortReads(pid uint32) {
	n.awaitCalm(func(s *shortReads) bool { return len(s.answered) == 0 && !s.retrying.hasOther(pid) })
}

// failedAt returns the last failed read of the page at off, or nil.
func (s *shortReads) failedAt(off int64) *failedRead {
	for i, r := range slices.Backward(s.failed) {
		if r.from <= off && off < r.to {
			return &s.failed[i]
		}
	}
	return nil
}

// forgetFailed follows a drop, which takes the pages of earlier failed reads too.
func (c *cached) forgetFailed(before moment, from int64) {
	if s := c.short; s != nil {
		s.failed = slices.DeleteFunc(s.failed, func(r failedRead) bool { return r.at < before && r.from >= from })
	}
}

func isOnePage(in *fuse.ReadIn) bool { return int(in.Size) <= os.Getpagesize() }

// isAwaited reports whether a program is waiting for this read, of a page that was failed before.
func (c *cached) isAwaited(in *fuse.ReadIn) bool {
	return c.short != nil && isOnePage(in) && c.short.failedAt(int64(in.Offset)) != nil
}

// mustFail is for a short read. If it is awaited, the program gets an error, which is better than zeros.
func (n *node) mustFail(in *fuse.ReadIn, arrived moment) bool {
	s, off, size, awaited := n.short, int64(in.Offset), n.size(), n.isAwaited(in)
	fresh := !n.inDoubt(arrived) || slices.Contains(s.informed, in.Pid) || awaited && s.failedAt(off).at > n.notified
	switch {
	// A reply from beyond the end sets a wrong size, and overtakes the one with the right size.
	case off > size && !isOnePage(in):
		return true
	case n.file.writers > 0: // the kernel is about to cut the file itself
		return !fresh && !awaited
	case off <= size:
		otherSizeUnderWay := n.told != size && n.toldAt > n.notified && n.toldAt.age() < calmTime
		return !fresh || otherSizeUnderWay && !awaited
	}
	return n.believed() != size && (!awaited || !fresh || s.answered.hasOther(in.Pid) || s.retrying.hasOther(in.Pid))
}

// failRead sees to it that nothing from before can overtake the next try.
func (m *mount) failRead(n *node, in *fuse.ReadIn) {
	s, off := n.short, int64(in.Offset)
	s.retrying = s.retrying.with(in.Pid)
	n.awaitCalm(func(s *shortReads) bool { return len(s.answered) == 0 })
	if n.toldAt > n.notified {
		m.overtake(n)
	}
	// A drop cannot be waited for to its end, as it may be waiting for this very read.
	n.file.await(replyTime, func() bool { return n.dropping == 0 })
	s.failed = append(s.failed[max(0, len(s.failed)-maxFailed):], failedRead{thisMoment(), off, off + int64(in.Size)})
}

// noteAnswer is for a read that was awaited or ends short.
func (n *node) noteAnswer(in *fuse.ReadIn, got int, short bool) {
	s, off := n.short, int64(in.Offset)
	if short {
		n.atLeast = min(n.atLeast, off+int64(got))
		s.answered, s.retrying = s.answered.with(in.Pid), s.retrying.without(in.Pid)
	}
	if short && off > n.size() {
		n.noteOvertaking() // as a notification does
	}
	if n.isAwaited(in) {
		n.inform(in.Pid) // its next read starts later
	}
	for r := s.failedAt(off); r != nil; r = s.failedAt(off) {
		r.from = off + int64(in.Size)
	}
}
