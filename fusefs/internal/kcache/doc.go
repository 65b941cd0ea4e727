// Package kcache knows what the kernel holds of a mount, and withdraws it.
//
// # Model
//
// Speed is the number of requests, so the kernel may keep names, attributes and
// pages for long. A [Node] is what it may hold of one file. Its owner says what
// the kernel has been told ([Node.Told]), when the file is opened ([Node.Opened])
// and when it has changed ([Node.Changed], [Node.Withdraw]).
//
// Two habits of the kernel shape the rest. It reads up to the size that it has
// cached, and pads with zeros what the server does not deliver (pages.go and
// shortreads.go). And it passes on, but does not keep, a reply that a
// notification has overtaken (fuse_change_attributes compares attr_version), so
// notifications are timed with care (node.go).
//
// A node's epoch changes whenever its content may have; pages are kept across
// opens within one epoch. A lease lets the kernel keep the attributes of a file
// that looks different to some programs, and is withdrawn while one of them runs
// (leases.go). A miss is a name that the kernel remembers as absent (misses.go).
//
// # Locks
//
// A Node is under the lock of its [File], which some methods let go of while they
// wait, and say so. The locks of the [Leases], the misses and the queue of
// notifications come after it, and never with each other.
//
// Dropping pages or names makes the kernel take a page or folder lock, which a
// request that is being answered may hold. So those notifications go through
// goroutines of their own. Dropping attributes takes neither lock and is safe anywhere.
package kcache

// ID is the number by which the kernel knows a node.
type ID uint64

// Thread is the id of the thread behind a request.
type Thread uint32

// Notifier sends notifications. One fails only if the kernel has already dropped the thing itself.
type Notifier interface {
	// DropAttributes reports whether the kernel knew the node.
	DropAttributes(node ID) bool
	DropPages(node ID, from int64)
	DropEntry(dir ID, name string)
	StorePages(node ID, off int64, data []byte) bool
}

// File is what a node shows. Its methods are called with it locked.
type File interface {
	Lock()
	Unlock()
	// Size is what the kernel should take for the node's.
	Size() int64
	StoredSize() int64
	IsRegular() bool
	// HasWriters reports whether the view is open for writing. Then the kernel keeps the pages right itself.
	HasWriters() bool
	// HasDraft reports whether a save holds writes that the source does not have yet.
	HasDraft() bool
	// ReadAt reads the file as it is now.
	ReadAt(p []byte, off int64) (int, error)
}

// Cache is what the kernel holds of one mount.
type Cache struct {
	Leases Leases
	// NoOpen says that the kernel opens files without asking, and keeps all that it reads.
	NoOpen bool

	kernel Notifier
	queue  queue
	misses misses
}

// Connect comes before the first request.
func (c *Cache) Connect(kernel Notifier) { c.kernel, c.queue.changed.L = kernel, &c.queue.mu }
