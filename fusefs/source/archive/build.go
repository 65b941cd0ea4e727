package archive

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/utf8fs/utf8fs/codec/names"
)

const (
	filePerm   = 0o644
	folderPerm = 0o755

	// maxTarget is the longest target that Linux lets a symbolic link have.
	maxTarget = 4095
)

// A builder makes the tree. Folders are placed first, so that they keep their names and
// nothing ever lies below a file or a link.
type builder struct {
	*FS
	namer   namer
	made    time.Time // for what has no time of its own
	folders []*node
	lastIno Ino
}

// A leaf is a file or link that waits for its name.
type leaf struct {
	*node
	path   string // in the archive
	unsafe bool   // path had to be changed to stay inside the tree
}

func (a *FS) build(entries []*zip.File, m namer, made time.Time) error {
	b := &builder{FS: a, namer: m, made: made}
	a.root = b.newFolder(nil, ".")
	leaves := make([]leaf, 0, len(entries))
	for _, e := range entries {
		l, err := b.add(e)
		if err != nil {
			return err
		}
		if len(b.folders) > MaxFolders {
			return fmt.Errorf("%w: it has more than %d folders", ErrLimit, MaxFolders)
		}
		if l.node != nil {
			leaves = append(leaves, l)
		}
	}
	b.place(leaves)
	for _, folder := range b.folders {
		folder.listing = slices.SortedFunc(maps.Values(folder.children), func(x, y *node) int {
			return cmp.Compare(x.name, y.name)
		})
	}
	return nil
}

// add makes the folders that lead to e, and returns e's leaf unless it is a folder itself.
func (b *builder) add(e *zip.File) (leaf, error) {
	path := b.namer.name(e)
	elements, unsafe := split(path)
	if len(elements) > MaxDepth {
		return leaf{}, fmt.Errorf("%w: %.80q is more than %d folders deep", ErrLimit, path, MaxDepth)
	}
	if isFolder(e, path) {
		folder := b.folder(elements)
		folder.mode, folder.modTime = fs.ModeDir|permissions(e, folderPerm), modTime(e, b.made)
		return leaf{}, nil
	}
	if len(elements) == 0 {
		elements, unsafe = []string{names.Safe("")}, true
	}
	last := len(elements) - 1
	n := b.newNode(b.folder(elements[:last]), elements[last])
	n.mode, n.modTime = permissions(e, filePerm), modTime(e, b.made)
	n.entry, n.size, n.unreadable = e, int64(e.UncompressedSize64), unreadable(e)
	return leaf{n, path, unsafe}, nil
}

// isFolder takes an entry with data for a file whatever it says, so that none is dropped.
func isFolder(e *zip.File, path string) bool {
	return e.UncompressedSize64 == 0 && (strings.HasSuffix(path, "/") || e.Mode().IsDir())
}

// split returns the elements of path, made safe, and whether that changed its meaning.
func split(path string) (elements []string, unsafe bool) {
	unsafe = strings.HasPrefix(path, "/")
	for element := range strings.SplitSeq(path, "/") {
		if element != "" && element != "." {
			safe := names.Safe(element)
			elements, unsafe = append(elements, safe), unsafe || safe != element
		}
	}
	return elements, unsafe
}

func (b *builder) newNode(parent *node, name string) *node {
	b.lastIno++
	return &node{parent: parent, name: name, ino: b.lastIno}
}

func (b *builder) newFolder(parent *node, name string) *node {
	n := b.newNode(parent, name)
	n.mode, n.modTime, n.children = fs.ModeDir|folderPerm, b.made, map[string]*node{}
	b.folders = append(b.folders, n)
	return n
}

// folder returns the folder at a path, and makes what is missing of it.
func (b *builder) folder(elements []string) *node {
	n := b.root
	for _, name := range elements {
		if !n.has(name) {
			n.children[name] = b.newFolder(n, name)
		}
		n = n.children[name]
	}
	return n
}

// place names the leaves. Of several with one path the last keeps it, as it would when
// unpacked, but an unsafe entry never displaces an ordinary one.
func (b *builder) place(leaves []leaf) {
	for _, unsafe := range []bool{false, true} {
		for _, l := range slices.Backward(leaves) {
			if l.unsafe == unsafe && !l.parent.has(l.name) {
				l.parent.children[l.name] = l.node
			}
		}
	}
	for _, l := range leaves {
		switch {
		case l.parent.children[l.name] != l.node:
			l.name = names.Distinct(l.name, strconv.FormatUint(uint64(l.ino), 10), l.parent.has)
			l.parent.children[l.name] = l.node
			b.report(l.node, fmt.Sprintf("renamed from %q: another entry has that name", l.path))
		case l.unsafe:
			b.report(l.node, fmt.Sprintf("renamed from %q: that is not a path inside the archive", l.path))
		}
		if l.unreadable != nil {
			b.report(l.node, l.unreadable.Error())
		} else if l.entry.Mode()&fs.ModeSymlink != 0 {
			b.link(l.node)
		}
	}
}

// link turns n into a symbolic link. If its content is no usable target, it stays a file.
func (b *builder) link(n *node) {
	stored := make([]byte, min(n.size, maxTarget+1))
	if _, err := (content{FS: b.FS, node: n}).ReadAt(stored, 0); err != nil {
		return
	}
	target := b.namer.decode(string(stored))
	if target == "" || n.size > maxTarget || len(target) > maxTarget || strings.Contains(target, "\x00") {
		b.report(n, "shown as a file: it is marked as a link but holds no usable target")
		return
	}
	n.mode, n.target, n.size = fs.ModeSymlink|fs.ModePerm, target, int64(len(target))
}
