//go:build linux

package fusefs

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/internal/kcache"
)

func (m *mount) Read(_ <-chan struct{}, in *fuse.ReadIn, buf []byte) (fuse.ReadResult, fuse.Status) {
	n, h := m.node(in.NodeId), m.handles.get(in.Fh)
	r := &kcache.Read{Thread: kcache.Thread(in.Pid), Offset: int64(in.Offset), Size: int(in.Size), Arrived: kcache.Now()}
	paged := (h == nil || h.paged) && in.Flags&unix.O_DIRECT == 0
	var got int
	var err error
	if h != nil && n.isRaw() {
		got, err = h.open.ReadStored(buf, r.Offset)
	} else if got = n.readUnchanged(r, buf, paged); got < 0 {
		got, err = n.readAnew(r, buf, paged)
	}
	return fuse.ReadResultData(buf[:got]), statusOf(err)
}

// readUnchanged answers the usual read, beside others. It returns -1 for any other.
func (n *node) readUnchanged(r *kcache.Read, buf []byte, paged bool) int {
	if n.isRaw() {
		return -1
	}
	n.file.Mutex().RLock()
	defer n.file.Mutex().RUnlock()
	got, ok := n.file.ReadUnchanged(buf, r.Offset)
	// A reader with no handle has the file kept open until it reaches the end.
	if !ok || paged && !n.IsPlain(r, got) || n.m.cache.NoOpen && (n.isAtEnd(r, got) || !n.file.KeepLonger()) {
		return -1
	}
	return got
}

func (n *node) isAtEnd(r *kcache.Read, got int) bool {
	reported, _ := n.Reported()
	return r.Offset+int64(got) >= reported
}

func (n *node) readAnew(r *kcache.Read, buf []byte, paged bool) (got int, err error) {
	n.Lock()
	defer n.Unlock()
	if n.m.cache.NoOpen && !n.WasOpened() {
		n.m.prefetch.Earn(n.m.callers.Identify(caller.PID(r.Thread)).Name) // as its open would have
	}
	if paged {
		got, err = n.ReadPages(r, func() (int, error) { return n.ReadAt(buf, r.Offset) })
	} else {
		got, err = n.ReadAt(buf, r.Offset)
	}
	if n.m.cache.NoOpen && n.isAtEnd(r, got) && n.settled() {
		n.file.StopKeeping()
	}
	return got, err
}

// ReadAt measures the file first, and opens it for a reader that has no handle.
func (n *node) ReadAt(buf []byte, off int64) (int, error) {
	if n.m.cache.NoOpen {
		var current bool
		n.firstRead, current = n.ReadUnopened()
		err := n.file.KeepOpen()
		if n.firstRead = false; err != nil {
			return 0, err
		}
		if (!current || !n.IsCurrent()) && n.file.Info().Recent() {
			n.expire()
		}
	}
	switch h := n.pinned(); {
	case h != nil:
		return h.ReadStored(buf, off)
	case n.isRaw():
		return n.file.ReadStored(buf, off)
	}
	return n.file.ReadAt(buf, off)
}

func (m *mount) Lseek(_ <-chan struct{}, in *fuse.LseekIn, out *fuse.LseekOut) fuse.Status {
	n := m.node(in.NodeId)
	n.Lock()
	defer n.Unlock()
	off, err := n.file.FindData(n.isRaw(), n.pinned(), int64(in.Offset), int(in.Whence))
	out.Offset = uint64(off)
	return statusOf(err)
}
