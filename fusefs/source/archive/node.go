package archive

import (
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// Ino is what [fs.FileInfo.Sys] returns: a number that is distinct within an archive and
// the same each time that archive is opened. The root's is 1.
type Ino uint64

// nodeSize is about the bytes that an entry takes in memory, with its stream and its kind's header.
const nodeSize = 500

// An index is an archive's tree.
type index struct {
	in      *FS
	nodes   []*node // by their numbers; the first is the root
	streams []*Stream
	locked  []*node // a few encrypted files, for trying passwords on
	closed  atomic.Bool
}

func (x *index) adopt(s *Stream) {
	if s.index == nil {
		s.index, x.streams = x, append(x.streams, s)
	}
}

// Close gives back what the streams hold.
func (x *index) Close() error {
	x.closed.Store(true)
	for _, s := range x.streams {
		s.forget()
	}
	return nil
}

func (x *index) report(n *node, what string) {
	if notice := x.in.options.Notice; notice != nil {
		notice(n.path(), what)
	}
}

// A node is a file, folder or link.
type node struct {
	info
	parent *node

	children map[string]*node // of a folder
	listing  []*node          // the same, sorted
	target   string           // of a link

	Content // of a file
	verdict atomic.Pointer[error]
}

// info describes a node, and leads back to nothing.
type info struct {
	name    string
	ino     Ino
	mode    fs.FileMode
	size    int64
	modTime time.Time
}

func (i info) Name() string               { return i.name }
func (i info) Size() int64                { return i.size }
func (i info) Mode() fs.FileMode          { return i.mode }
func (i info) Type() fs.FileMode          { return i.mode.Type() }
func (i info) ModTime() time.Time         { return i.modTime }
func (i info) IsDir() bool                { return i.mode.IsDir() }
func (i info) Sys() any                   { return i.ino }
func (i info) Info() (fs.FileInfo, error) { return i, nil }

func (n *node) has(name string) bool { return n.children[name] != nil }

func (n *node) isLink() bool { return n.Type() == fs.ModeSymlink }

func (n *node) path() string {
	var elements []string
	for ; n.parent != nil; n = n.parent {
		elements = append(elements, n.name)
	}
	slices.Reverse(elements)
	return strings.Join(elements, "/")
}

func dirEntries(nodes []*node) []fs.DirEntry {
	entries := make([]fs.DirEntry, len(nodes))
	for i, n := range nodes {
		entries[i] = n.info
	}
	return entries
}
