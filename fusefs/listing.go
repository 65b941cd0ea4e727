//go:build linux

package fusefs

import (
	"cmp"
	"hash/fnv"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// listing is a folder's entries by rising offset. A reader can pass from the
// kernel's cached listing to a newer one at any point, so an offset is a hash of
// the name, which stays when other names come and go.
type listing []fuse.DirEntry

// dotEntries is the number of entries before the first name: "." and "..".
const dotEntries = 2

// newListing has stored names and inode numbers.
func newListing(entries []source.Entry) listing {
	// 32-bit programs need offsets below 2^31. The rest of that range is for collisions.
	const hashes = 1<<31 - 1<<27
	l := append(make(listing, 0, dotEntries+len(entries)),
		fuse.DirEntry{Name: ".", Mode: unix.S_IFDIR, Off: 1}, fuse.DirEntry{Name: "..", Mode: unix.S_IFDIR, Off: 2})
	for _, e := range entries {
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(e.Name))
		l = append(l, fuse.DirEntry{Name: e.Name, Mode: e.Type, Ino: e.Ino, Off: hash.Sum64() % hashes})
	}
	slices.SortFunc(l[dotEntries:], func(a, b fuse.DirEntry) int {
		if a.Off == b.Off {
			return cmp.Compare(a.Name, b.Name)
		}
		return cmp.Compare(a.Off, b.Off)
	})
	for i := dotEntries; i < len(l); i++ {
		l[i].Off = max(l[i].Off, l[i-1].Off+1)
	}
	return l
}

// after returns the entries that a reader at off has yet to see.
func (l listing) after(off uint64) listing {
	i, _ := slices.BinarySearchFunc(l, off+1, func(e fuse.DirEntry, next uint64) int { return cmp.Compare(e.Off, next) })
	return l[i:]
}

// list reads a folder, with stored names or with the view's.
func (m *mount) list(f *file, stored bool) (listing, error) {
	var names *source.Names
	entries, err := at(m, f, func(path string) ([]source.Entry, error) {
		entries, err := m.src.List(path)
		names = m.src.NamesOf(path, entries)
		return entries, err
	})
	if err != nil {
		return nil, err
	}
	l, own := newListing(entries), m.inodes.view(f.info.ID)
	l[0].Ino, l[1].Ino = own, m.parentInode(f, own)
	f.folder.legacy = false
	for i := dotEntries; i < len(l); i++ {
		e := &l[i]
		e.Ino = m.inodes.view(records.ID{Dev: f.info.Dev, Ino: e.Ino})
		if name := names.View(e.Name); name != e.Name {
			if f.folder.legacy = true; !stored {
				e.Name = name
			}
		}
	}
	return l, nil
}

func (m *mount) parentInode(f *file, own uint64) uint64 {
	if l, ok := m.linkOf(f); ok && f != m.root {
		if info, err := via(m, l.dir.self(), m.src.Stat); err == nil {
			return m.inodes.view(info.ID)
		}
	}
	return own
}
