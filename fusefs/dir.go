package fusefs

import (
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// folder is what a file has in addition if it is a folder that was listed.
type folder struct {
	// legacy says that some names show differently, so git cannot share the kernel's listing.
	legacy bool
	// listing serves the readers that have no handle.
	listing []fuse.DirEntry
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
	h := &handle{node: n, opener: who}
	current := n.paged == f.epoch && f.folder != nil
	if !current {
		// Listing now also checks the permission to read.
		var err error
		if h.listing, err = m.list(f, who.raw); err != nil {
			return statusOf(err)
		}
	}
	switch {
	case who.raw && f.folder.legacy:
		out.OpenFlags = fuse.FOPEN_KEEP_CACHE
	case current:
		out.OpenFlags = fuse.FOPEN_CACHE_DIR | fuse.FOPEN_KEEP_CACHE
	case who.raw: // a listing that the kernel kept would leave the next search no lookups to be given ahead
	case !f.info.Recent():
		out.OpenFlags, n.paged = fuse.FOPEN_CACHE_DIR, f.epoch
	}
	out.Fh = m.handles.add(h)
	return fuse.OK
}

// list reads a folder, with stored names or with the view's.
func (m *mount) list(f *file, stored bool) ([]fuse.DirEntry, error) {
	entries, err := at(m, f, m.src.List)
	if err != nil {
		return nil, err
	}
	var names *source.Names
	if slices.ContainsFunc(entries, func(e source.Entry) bool { return !source.ASCII(e.Name) }) {
		path, _ := m.pathOf(f)
		names = m.src.Names(path)
	}
	own := m.inodes.view(f.info.ID)
	list := append(make([]fuse.DirEntry, 0, len(entries)+2),
		fuse.DirEntry{Name: ".", Mode: unix.S_IFDIR, Ino: own}, fuse.DirEntry{Name: "..", Mode: unix.S_IFDIR, Ino: m.parentInode(f, own)})
	f.folder = &folder{}
	for _, e := range entries {
		name := names.View(e.Name)
		if name != e.Name {
			if f.folder.legacy = true; stored {
				name = e.Name
			}
		}
		list = append(list, fuse.DirEntry{Name: name, Mode: e.Type, Ino: m.inodes.view(records.ID{Dev: f.info.Dev, Ino: e.Ino})})
	}
	return list, nil
}

func (m *mount) parentInode(f *file, own uint64) uint64 {
	if l, ok := m.linkOf(f); ok && f != m.root {
		if info, err := via(m, link{l.dir, ".", "."}, m.src.Stat); err == nil {
			return m.inodes.view(info.ID)
		}
	}
	return own
}

// entriesFrom returns the rest of the listing that a reader is going through.
func (m *mount) entriesFrom(f *file, in *fuse.ReadIn) ([]fuse.DirEntry, error) {
	h := m.handles.get(in.Fh)
	f.mu.Lock()
	defer f.mu.Unlock()
	var listing []fuse.DirEntry
	if h != nil {
		listing = h.listing
	} else if f.folder != nil {
		listing = f.folder.listing
	}
	// Starting again, after rewinddir, must show what has changed.
	if listing == nil || in.Offset == 0 && (h == nil || h.listed) {
		var err error
		if listing, err = m.list(f, h != nil && h.opener.raw); err != nil {
			return nil, err
		}
	}
	if h != nil {
		h.listing, h.listed = listing, true
	} else if f.folder.listing = listing; in.Offset >= uint64(len(listing)) {
		f.folder.listing = nil
	}
	return listing[min(in.Offset, uint64(len(listing))):], nil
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

func (m *mount) ReleaseDir(in *fuse.ReleaseIn) { m.handles.remove(in.Fh) }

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
