package kcache

import (
	"sync"
	"time"
)

// pushLimit is the size up to which a file's pages are sent along with its first open.
const pushLimit = 128 << 10

// Open describes one open of a regular file.
type Open struct {
	// Paged is false for a handle that bypasses the page cache.
	Paged, Writes bool
	// Recent says that the file changed so lately that a further change could go unseen.
	Recent bool
}

// WasOpened reports whether the kernel may have pages of the file.
func (n *Node) WasOpened() bool { return n.pagesFrom != 0 }

// IsCurrent reports whether the kernel's pages, or its listing of a folder, are of this epoch.
func (n *Node) IsCurrent() bool { return n.pagesFrom == n.epoch }

// UsesPages reports whether an open handle uses the page cache.
func (n *Node) UsesPages() bool { return n.paged > 0 }

// Opened counts a new handle, and reports whether the kernel may keep the pages that it has.
func (n *Node) Opened(o Open) (keep bool) {
	if n.handles++; o.Paged {
		n.paged++
	}
	if !o.Paged && n.handles == 1 {
		n.pagesFrom = 0 // this open empties the page cache
		return false
	}
	if n.handles == 1 {
		n.staleBelow, n.atLeast = 0, n.file.Size() // old pages go with this open, and nobody is reading by an old size
	}
	keep = n.IsCurrent() || !n.WasOpened() && !o.Writes && n.push()
	if n.pagesFrom = n.epoch; o.Recent {
		n.NextEpoch()
	}
	return keep
}

// Closed ends what Opened began.
func (n *Node) Closed(paged bool) {
	if n.handles--; paged {
		n.paged--
	}
}

// Forgotten follows Forget. If the kernel has dropped the node, its pages are gone too.
func (n *Node) Forgotten() {
	if n.Held() {
		return
	}
	n.cache.Leases.forget(n)
	if n.handles == 0 && !n.cache.NoOpen {
		n.pagesFrom = 0
	}
}

// push fills the page cache of a small file that was never open, which saves
// the READ. With no other handle, no request can hold one of its pages.
func (n *Node) push() bool {
	size := n.file.Size()
	if n.handles > 1 || size == 0 || size > pushLimit || size != n.reported {
		return false
	}
	buf, _ := pushBuffers.Get().(*[pushLimit]byte)
	defer pushBuffers.Put(buf)
	epoch := n.epoch
	got, err := n.file.ReadAt(buf[:size], 0)
	return err == nil && int64(got) == size && n.epoch == epoch && n.cache.kernel.StorePages(n.ID, 0, buf[:size])
}

var pushBuffers = sync.Pool{New: func() any { return new([pushLimit]byte) }}

// ReadUnopened notes a read on a mount with no OPEN. It reports whether the kernel had no pages, and whether they were current.
func (n *Node) ReadUnopened() (first, current bool) {
	first, current = !n.WasOpened(), n.IsCurrent()
	n.pagesFrom = n.epoch
	return first, current
}

// AwaitStores gives a byte that is being stored in the page cache the time to get there, before a writer comes.
// It lets go of the file's lock.
func (n *Node) AwaitStores() { n.await(2*time.Second, func() bool { return n.storing == 0 }) }

// Listing is the kernel's one listing of a folder. It builds that from the replies
// to all readers that share it, so those must all be reading the same state.
type Listing struct {
	sharers int32
	// epoch is the one in which all sharers opened the folder.
	epoch uint32
}

// CanShare reports whether a new reader would see what the others see.
func (l *Listing) CanShare(n *Node) bool { return l.sharers == 0 || l.epoch == n.epoch }

// Share counts a reader.
func (l *Listing) Share(n *Node) { l.sharers, l.epoch = l.sharers+1, n.epoch }

// Filled is for a sharer's read: by then the kernel has dropped any older listing.
func (l *Listing) Filled(n *Node) { n.pagesFrom = l.epoch }

// Leave ends what Share began.
func (l *Listing) Leave() { l.sharers-- }
