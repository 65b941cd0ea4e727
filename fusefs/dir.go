//go:build linux

package fusefs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// The kernel keeps one listing of a folder, and builds it from the replies to
// all readers that share it. So those must all be reading the same state.

// folder is what a folder has in addition to any file. It is under the file's mu.
type folder struct {
	// legacy says that some names show differently, so git cannot share the kernel's listing.
	legacy bool
	// sharers counts the handles that share the kernel's listing, all opened in the epoch sharedIn.
	sharers  int
	sharedIn uint64

	// listing serves the readers that have no handle.
	listing listing
}

func (m *mount) OpenDir(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if m.noOpenDir {
		return fuse.ENOSYS // the kernel will not ask again
	}
	n, who := m.node(in.NodeId), m.identify(in.Pid)
	f := n.file
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := m.refresh(f); err != nil {
		return statusOf(err)
	}
	if l, _ := m.linkOf(f); who.raw && !n.raw && l.dir != nil {
		// git would record what it finds here under names that the source does not have.
		if stored, view := m.paths(l); stored != view && isVersionControl(who.name) {
			return fuse.ENOENT
		}
	}
	d, h, current := f.folder, &handle{node: n, opener: who}, n.paged == f.epoch
	if !current && m.src.Root != nil {
		// Listing waits for the first read, but the permission is checked now.
		dir, err := at(m, f, m.src.Root.OpenDir)
		if err != nil {
			return statusOf(err)
		}
		_ = dir.Close()
	}
	switch {
	case current:
		h.paged, out.OpenFlags = !who.raw || !d.legacy, fuse.FOPEN_KEEP_CACHE
	case who.raw: // a listing that the kernel kept would leave the next search no lookups to be given ahead
	default:
		h.paged = !f.info.Recent() && (d.sharers == 0 || d.sharedIn == f.epoch)
	}
	if h.paged {
		d.sharers, d.sharedIn = d.sharers+1, f.epoch
		out.OpenFlags |= fuse.FOPEN_CACHE_DIR
	}
	out.Fh = m.handles.add(h)
	return fuse.OK
}

// entriesFrom returns the rest of the listing that a reader is going through.
func (m *mount) entriesFrom(f *file, in *fuse.ReadIn) (listing, error) {
	h := m.handles.get(in.Fh)
	f.mu.Lock()
	defer f.mu.Unlock()
	l := &f.folder.listing
	if h != nil {
		l = &h.listing
	}
	if *l == nil || in.Offset == 0 {
		var err error
		if *l, err = m.list(f, h != nil && h.opener.raw); errors.Is(err, errStale) {
			return nil, unix.ENOENT // as for any folder that is removed while it is open
		} else if err != nil {
			return nil, err
		}
	}
	rest := l.after(in.Offset)
	switch {
	case h != nil && h.paged:
		h.node.paged = f.folder.sharedIn // by now the kernel has dropped any older listing
	case h != nil:
	case len(rest) == 0:
		*l = nil
	case in.Offset == 0 && (f.info.Recent() || !f.settled()):
		m.expire(f)
	}
	return rest, nil
}

func (m *mount) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	entries, err := m.entriesFrom(m.node(in.NodeId).file, in)
	for _, e := range entries {
		if !out.AddDirEntry(e) {
			break
		}
	}
	return statusOf(err)
}

// ReadDirPlus gives attributes only to a program that is reading file after
// file. For any other, a listing must not cost reading every file for its size.
func (m *mount) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	dir := m.node(in.NodeId)
	entries, err := m.entriesFrom(dir.file, in)
	ahead := !dir.raw && len(entries) > 0 && m.isScanning(in.Pid)
	if ahead {
		m.sendScout(dir.file)
	}
	for _, e := range entries {
		entry := out.AddDirLookupEntry(e)
		if entry == nil {
			break
		}
		if ahead && e.Mode == unix.S_IFREG && source.ASCII(e.Name) {
			ahead = m.lookAhead(dir, e.Name, entry)
		}
	}
	return statusOf(err)
}

func (m *mount) ReleaseDir(in *fuse.ReleaseIn) {
	if h := m.handles.get(in.Fh); h != nil && h.paged {
		f := h.node.file
		f.mu.Lock()
		f.folder.sharers--
		f.mu.Unlock()
	}
	m.handles.remove(in.Fh)
}

func (m *mount) FsyncDir(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	if m.options.ReadOnly {
		return fuse.OK
	}
	dir, err := at(m, m.node(in.NodeId).file, m.src.Root.OpenDir)
	if err != nil {
		return statusOf(err)
	}
	defer dir.Close()
	if err := dir.Sync(); err != nil {
		return statusOf(err)
	}
	return statusOf(m.src.State.Sync())
}
