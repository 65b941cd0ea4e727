//go:build linux

package fusefs

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/internal/kcache"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/fusefs/view"
	"github.com/utf8fs/utf8fs/records"
)

// folder is what the inode of a folder has in addition.
type folder struct {
	shared kcache.Listing
	// differs says that the view has other names than the source, so not every program can have the kernel's listing.
	differs bool
	// listing serves the readers that have no handle.
	listing listing
}

func (m *mount) OpenDir(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if m.noOpenDir {
		return fuse.ENOSYS // the kernel will not ask again
	}
	n, who := m.node(in.NodeId), m.identify(in.Pid)
	f := n.file
	n.Lock()
	defer n.Unlock()
	if err := cmp.Or(n.hideFrom(who), f.Refresh()); err != nil {
		return statusOf(err)
	}
	if name, named := f.Name(); who.Has(caller.KeepsHistory) && !n.isRaw() && named {
		// It would record what it finds here under names that the source does not have.
		if stored, shown := name.Paths(); stored != shown {
			return fuse.ENOENT
		}
	}
	h := &handle{node: n, stored: who.Stored(), noSiblings: who.Stored() || m.src.Siblings.Any() && who.Has(caller.SkipsSiblings)}
	if n.IsCurrent() {
		h.paged, out.OpenFlags = !h.noSiblings || !n.folder.differs, fuse.FOPEN_KEEP_CACHE
	} else if err := m.view.CanList(f); err != nil { // listing waits for the first read
		return statusOf(err)
	} else if !h.noSiblings { // a listing that the kernel kept would leave the next search no lookups to be given ahead
		h.paged = !f.Info().Recent() && n.folder.shared.CanShare(&n.Node)
	}
	if h.paged {
		n.folder.shared.Share(&n.Node)
		out.OpenFlags |= fuse.FOPEN_CACHE_DIR
	}
	out.Fh = m.handles.add(h)
	return fuse.OK
}

// entriesFrom returns the rest of the listing that a reader is going through.
func (n *node) entriesFrom(in *fuse.ReadIn) (listing, error) {
	h := n.m.handles.get(in.Fh)
	n.Lock()
	defer n.Unlock()
	l := &n.folder.listing
	if h != nil {
		l = &h.listing
	}
	if *l == nil || in.Offset == 0 {
		found, err := n.m.view.List(n.file)
		if errors.Is(err, view.ErrStale) {
			err = unix.ENOENT // as for any folder that is removed while it is open
		}
		if err != nil {
			return nil, err
		}
		n.folder.differs = slices.ContainsFunc(found.Entries, func(e view.Entry) bool { return e.Stored != e.View || e.Sibling })
		if h != nil && h.noSiblings {
			found.Entries = slices.DeleteFunc(found.Entries, func(e view.Entry) bool { return e.Sibling })
		}
		*l = newListing(found, h != nil && h.stored)
	}
	rest := l.after(in.Offset)
	switch {
	case h != nil && h.paged:
		n.folder.shared.Filled(&n.Node)
	case h != nil:
	case len(rest) == 0:
		*l = nil
	case in.Offset == 0 && (n.file.Info().Recent() || !n.settled()):
		n.expire()
	}
	return rest, nil
}

func (m *mount) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	entries, err := m.node(in.NodeId).entriesFrom(in)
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
	entries, err := dir.entriesFrom(in)
	searcher := m.prefetch.Searcher()
	ahead := !dir.isRaw() && len(entries) > 0 && searcher != "" && m.identify(in.Pid).Name == searcher
	if ahead {
		m.prefetchAround(dir.file)
	}
	for _, e := range entries {
		lookup := out.AddDirLookupEntry(e)
		if lookup == nil {
			break
		}
		if ahead && e.Mode == unix.S_IFREG && source.ASCII(e.Name) {
			ahead = m.lookAhead(m.entry(&in.InHeader, in.NodeId, e.Name), lookup)
		}
	}
	return statusOf(err)
}

// lookAhead answers the lookup of a small file in advance, and reports whether to go on.
func (m *mount) lookAhead(e entry, out *fuse.EntryOut) bool {
	if f := e.Known(); f != nil && inodeOf(f).view.Held() {
		return true
	}
	// A file that is not entered stays in the tree until its lookup comes, and meets any error then.
	_ = m.view.With(e.Name, func(f *view.File) error {
		if !f.IsRegular() || f.IsHiddenFrom(func() *caller.Program { return m.identify(e.thread) }) || f.Info().Size > records.SmallFile || f.HasDraft() || f.Measure() != nil {
			return nil
		}
		return inodeOf(f).view.enter(&e, out)
	})
	return m.prefetch.Spend()
}

func (m *mount) ReleaseDir(in *fuse.ReleaseIn) {
	if h := m.handles.get(in.Fh); h != nil && h.paged {
		h.node.Lock()
		h.node.folder.shared.Leave()
		h.node.Unlock()
	}
	m.handles.remove(in.Fh)
}

func (m *mount) FsyncDir(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	if m.options.ReadOnly {
		return fuse.OK
	}
	return statusOf(m.view.SyncDir(m.node(in.NodeId).file))
}
