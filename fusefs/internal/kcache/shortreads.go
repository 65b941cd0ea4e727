package kcache

import (
	"os"
	"slices"
)

// A read that goes by too large a size ends short, and the kernel takes that for
// the new end of the file. But if a notification or another reply has overtaken
// the read, it keeps its size and pads the page with zeros. So a short read that
// may have been overtaken is failed. That is no error to the program, since the
// kernel asks again for each page that read-ahead left out, and by then all is calm.

// shortReads are those of one node. It is nil until they may occur.
type shortReads struct {
	last Moment
	// A thread's next request shows that the kernel has taken in its reply.
	answered, retrying threads
	// informed holds the threads that have heard the size since it was last lowered or withdrawn.
	informed threads
	failed   []failedRead
}

func (n *Node) shortReads() *shortReads {
	if n.short == nil {
		n.short = &shortReads{}
	}
	return n.short
}

func (s *shortReads) uninform() {
	if s != nil {
		s.informed = nil
	}
}

type threads []Thread

func (t threads) without(thread Thread) threads {
	return slices.DeleteFunc(t, func(other Thread) bool { return other == thread })
}

func (t threads) with(thread Thread) threads { return append(t.without(thread), thread) }

func (t threads) hasOther(thread Thread) bool { return len(t) > 1 || len(t) == 1 && t[0] != thread }

// A failedRead holds the offsets that the kernel has yet to ask for again.
type failedRead struct {
	at       Moment
	from, to int64
}

// maxFailed is far more than a node's readers have under way.
const maxFailed = 256

// endsShort reports whether a read ends before the size that the kernel goes by.
// It asks for no page that lies wholly beyond that.
func (n *Node) endsShort(in *Read, got int) bool {
	return int64(got) < min(int64(in.Size), n.believed()-in.Offset) || in.Size-got >= os.Getpagesize()
}

// EndedShort reports whether a read has just ended short, so that nothing may be sent that could overtake its reply.
func (n *Node) EndedShort() bool { return n.short != nil && n.short.last.Age() < calmTime }

func (n *Node) noteShort() {
	s := n.shortReads()
	if !n.EndedShort() {
		s.answered, s.retrying = nil, nil
	}
	s.last = Now()
}

// awaitCalm waits until the short reads are as wanted, or long past.
func (n *Node) awaitCalm(isSo func(*shortReads) bool) {
	n.await(calmTime, func() bool { return !n.EndedShort() || isSo(n.short) })
}

// yieldToRetries comes before a reply with attributes, which would overtake them.
func (n *Node) yieldToRetries(thread Thread) {
	if s := n.short; s != nil {
		s.answered, s.retrying = s.answered.without(thread), s.retrying.without(thread)
		n.awaitCalm(func(s *shortReads) bool { return len(s.retrying) == 0 })
	}
}

// yieldToShortReads comes before a notification.
func (n *Node) yieldToShortReads(thread Thread) {
	n.awaitCalm(func(s *shortReads) bool { return len(s.answered) == 0 && !s.retrying.hasOther(thread) })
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
func (n *Node) forgetFailed(before Moment, from int64) {
	if s := n.short; s != nil {
		s.failed = slices.DeleteFunc(s.failed, func(r failedRead) bool { return r.at < before && r.from >= from })
	}
}

func isOnePage(in *Read) bool { return in.Size <= os.Getpagesize() }

// isAwaited reports whether a program is waiting for this read, of a page that was failed before.
func (n *Node) isAwaited(in *Read) bool {
	return n.short != nil && isOnePage(in) && n.short.failedAt(in.Offset) != nil
}

// mustFail is for a short read. If it is awaited, the program gets an error, which is better than zeros.
func (n *Node) mustFail(in *Read) bool {
	s, off, size, awaited := n.short, in.Offset, n.file.Size(), n.isAwaited(in)
	fresh := !n.inDoubt(in.Arrived) || slices.Contains(s.informed, in.Thread) || awaited && s.failedAt(off).at > n.notified
	switch {
	// A reply from beyond the end sets a wrong size, and overtakes the one with the right size.
	case off > size && !isOnePage(in):
		return true
	case n.file.HasWriters(): // the kernel is about to cut the file itself
		return !fresh && !awaited
	case off <= size:
		otherSizeUnderWay := n.reported != size && n.reportedAt > n.notified && n.reportedAt.Age() < calmTime
		return !fresh || otherSizeUnderWay && !awaited
	}
	return n.believed() != size && (!awaited || !fresh || s.answered.hasOther(in.Thread) || s.retrying.hasOther(in.Thread))
}

// failRead sees to it that nothing from before can overtake the next try.
func (n *Node) failRead(in *Read) {
	s, off := n.short, in.Offset
	s.retrying = s.retrying.with(in.Thread)
	n.awaitCalm(func(s *shortReads) bool { return len(s.answered) == 0 })
	if n.reportedAt > n.notified {
		n.Overtake()
	}
	// A drop cannot be waited for to its end, as it may be waiting for this very read.
	n.await(replyTime, func() bool { return n.dropping == 0 })
	s.failed = append(s.failed[max(0, len(s.failed)-maxFailed):], failedRead{Now(), off, off + int64(in.Size)})
}

// noteAnswer is for a read that was awaited or ends short.
func (n *Node) noteAnswer(in *Read, got int, short bool) {
	s, off := n.short, in.Offset
	if short {
		n.atLeast = min(n.atLeast, off+int64(got))
		s.answered, s.retrying = s.answered.with(in.Thread), s.retrying.without(in.Thread)
	}
	if short && off > n.file.Size() {
		n.noteOvertaking() // as a notification does
	}
	if n.isAwaited(in) {
		n.Inform(in.Thread) // its next read starts later
	}
	for r := s.failedAt(off); r != nil; r = s.failedAt(off) {
		r.from = off + int64(in.Size)
	}
}
