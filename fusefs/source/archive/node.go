package archive

import (
	"archive/zip"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"
)

// Ino is what [fs.FileInfo.Sys] returns: a number that is distinct within an archive and
// the same each time that archive is opened. The root's is 1.
type Ino uint64

// A node is a file, folder or link, and is its own FileInfo and DirEntry.
type node struct {
	parent  *node
	name    string
	ino     Ino
	mode    fs.FileMode
	size    int64
	modTime time.Time

	children map[string]*node // of a folder
	listing  []*node          // the same, sorted
	target   string           // of a link

	entry      *zip.File // of a file
	unreadable error     // known from its header

	unpacking sync.Mutex // lets one reader unpack while the others wait for the result
	verdict   verdict
}

func (n *node) Name() string               { return n.name }
func (n *node) Size() int64                { return n.size }
func (n *node) Mode() fs.FileMode          { return n.mode }
func (n *node) Type() fs.FileMode          { return n.mode.Type() }
func (n *node) ModTime() time.Time         { return n.modTime }
func (n *node) IsDir() bool                { return n.mode.IsDir() }
func (n *node) Sys() any                   { return n.ino }
func (n *node) Info() (fs.FileInfo, error) { return n, nil }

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
		entries[i] = n
	}
	return entries
}
