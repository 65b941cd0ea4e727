//go:build linux

package fusefs

import (
	"cmp"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/fusefs/view"
)

// listing is a folder's entries by rising offset. A reader can pass from the
// kernel's cached listing to a newer one at any point, so an offset is a hash of
// the name, which stays when other names come and go.
type listing []fuse.DirEntry

// dotEntries is the number of entries before the first name: "." and "..".
const dotEntries = 2

// offsetOf is a name's offset, unless that is taken.
func offsetOf(name string) uint64 {
	// 32-bit programs need offsets below 2^31. The rest of that range is for collisions.
	const hashes = 1<<31 - 1<<27
	return xxh3.HashString(name) % hashes
}

// inListingOrder sorts entries as a listing has them.
func inListingOrder(entries []source.Entry) []source.Entry {
	slices.SortFunc(entries, func(a, b source.Entry) int { return cmp.Compare(offsetOf(a.Name), offsetOf(b.Name)) })
	return entries
}

// newListing has stored names or the view's.
func newListing(folder view.Listing, stored bool) listing {
	l := append(make(listing, 0, dotEntries+len(folder.Entries)),
		fuse.DirEntry{Name: ".", Mode: unix.S_IFDIR, Ino: folder.Inode, Off: 1}, fuse.DirEntry{Name: "..", Mode: unix.S_IFDIR, Ino: folder.Parent, Off: 2})
	for _, e := range folder.Entries {
		name := e.View
		if stored {
			name = e.Stored
		}
		l = append(l, fuse.DirEntry{Name: name, Mode: e.Type, Ino: e.Inode, Off: offsetOf(e.Stored)})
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
