//go:build linux

package fusefs

import (
	"sync"

	"golang.org/x/sys/unix"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/utf8fs/utf8fs/fusefs/internal/kcache"
	"github.com/utf8fs/utf8fs/fusefs/view"
)

// handle is one open of a node.
type handle struct {
	node *node
	// open is nil for a folder.
	open *view.Handle
	// paged is false for a handle that bypasses the page cache, or the kernel's listing.
	paged          bool
	mapsForWriting bool

	// These are a folder's. stored says that it lists stored names.
	stored, noSiblings bool
	listing            listing
}

func newHandle(n *node, open *view.Handle, flags uint32) *handle {
	// A handle that cannot map the file has no use for pages, and without them its
	// writes arrive whole. With O_APPEND they would land at a guessed offset.
	// But before Linux 6.6 only a handle with pages can be mapped.
	paged := flags&unix.O_ACCMODE != unix.O_WRONLY && (flags&unix.O_APPEND == 0 || !n.m.mapsDirect)
	return &handle{node: n, open: open, paged: paged, mapsForWriting: paged && open.Writes()}
}

// register numbers the handle of a regular file, and tells the kernel how to treat it.
func (h *handle) register(out *fuse.OpenOut) {
	n, writes := h.node, h.open.Writes()
	if !writes {
		out.OpenFlags |= fuse.FOPEN_NOFLUSH
		if who := h.open.Opener; !n.WasOpened() && !who.Stored() {
			n.m.prefetch.Earn(who.Name)
		}
	}
	if !h.paged {
		out.OpenFlags |= fuse.FOPEN_DIRECT_IO
	}
	n.handles = append(n.handles, h)
	// A raw node's writers pass by the kernel's pages, and one on a replaced inode is told of no change.
	_, storedWriters := n.file.Writers()
	mayChange := n.file.Info().Recent() || n.isRaw() && (storedWriters > 0 || n != n.raw)
	if n.Opened(kcache.Open{Paged: h.paged, Writes: writes, Recent: mayChange}) {
		out.OpenFlags |= fuse.FOPEN_KEEP_CACHE
	}
	out.Fh = n.m.handles.add(h)
}

// handleTable numbers the open handles, from 1.
type handleTable struct {
	mu   sync.RWMutex
	open map[uint64]*handle
	last uint64
}

func (t *handleTable) add(h *handle) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[uint64]*handle{}
	}
	t.last++
	t.open[t.last] = h
	return t.last
}

func (t *handleTable) get(number uint64) *handle {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.open[number]
}

func (t *handleTable) remove(number uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.open, number)
}

func (t *handleTable) all() []*handle {
	t.mu.RLock()
	defer t.mu.RUnlock()
	list := make([]*handle, 0, len(t.open))
	for _, h := range t.open {
		list = append(list, h)
	}
	return list
}
