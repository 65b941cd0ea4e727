//go:build linux

package fusefs

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// handle is one open of a node. Its changing fields are under the file's mu.
type handle struct {
	node   *node
	opener *caller
	writes bool
	// paged is false for a handle that bypasses the page cache.
	paged bool

	// own is a raw node's descriptor, on the file with this id.
	own source.File
	id  records.ID
	// applying is set while git apply writes over a legacy file.
	applying *applyGuard

	// names are those that the file had when it was opened for writing, or has lost since.
	names []string
	// behind is the file's count of outside changes when it was opened.
	behind uint64
	// direct marks a handle that has written straight to the source.
	direct bool
	// refused is the error of every further write and close.
	refused error
	// closed says that a close has come since the last change or refusal. The release may still be on its way.
	closed bool
	// next is where the last write ended.
	next int64

	// reading is set for a handle that may be the source of a copy.
	reading *original

	listing listing
}

func newHandle(n *node, who *caller, flags uint32) *handle {
	// A handle that cannot map the file has no use for pages, and without them its
	// writes arrive whole. With O_APPEND they would land at a guessed offset.
	paged := flags&unix.O_ACCMODE != unix.O_WRONLY && flags&unix.O_APPEND == 0
	return &handle{node: n, opener: who, writes: wantsWrite(flags), paged: paged}
}

func (n *node) usesPages() bool {
	return slices.ContainsFunc(n.handles, func(h *handle) bool { return h.paged })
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
