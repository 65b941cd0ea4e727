package archive

import (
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

	// maxLocked is on how many entries a password is tried before it counts as wrong.
	maxLocked = 16
)

// A builder makes the tree. Folders are placed first, so that they keep their names and
// nothing ever lies below a file or a link.
type builder struct {
	*index
	namer   namer
	made    time.Time // for what has no time of its own
	first   bool      // the archive has not been listed before
	folders []*node
}

// A leaf is a file or link that waits for its name.
type leaf struct {
	*node
	entry  *Entry
	path   string // in the archive
	unsafe bool   // path had to be changed to stay inside the tree
}

func (x *index) build(in *Input, first bool) error {
	b := &builder{index: x, namer: in.namer, made: x.in.options.ModTime, first: first}
	b.newFolder(nil, ".")
	leaves := make([]leaf, 0, len(in.entries))
	for _, e := range in.entries {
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
	slices.SortStableFunc(x.locked, func(m, n *node) int { return cmp.Compare(m.Offset+m.size, n.Offset+n.size) })
	x.locked = slices.Clone(x.locked[:min(len(x.locked), maxLocked)])
	return nil
}

func (b *builder) report(n *node, what string) {
	if b.first {
		b.index.report(n, what)
	}
}

// add makes the folders that lead to e, and returns e's leaf unless it is a folder itself.
func (b *builder) add(e *Entry) (leaf, error) {
	path := b.namer.name(e)
	elements, unsafe := split(path)
	if len(elements) > MaxDepth {
		return leaf{}, fmt.Errorf("%w: %.80q is more than %d folders deep", ErrLimit, path, MaxDepth)
	}
	if isFolder(e, path) {
		folder := b.folder(elements)
		folder.mode, folder.modTime = fs.ModeDir|permissions(e, folderPerm), b.modTime(e)
		return leaf{}, nil
	}
	if len(elements) == 0 {
		elements, unsafe = []string{names.Safe("")}, true
	}
	last := len(elements) - 1
	n := b.newNode(b.folder(elements[:last]), elements[last])
	n.mode, n.modTime = permissions(e, filePerm), b.modTime(e)
	n.Content, n.size = e.Content, e.Size
	if e.Encrypted && e.Size > 0 {
		b.locked = append(b.locked, n)
	}
	return leaf{n, e, path, unsafe}, nil
}

func (b *builder) modTime(e *Entry) time.Time {
	if e.ModTime.IsZero() {
		return b.made
	}
	return e.ModTime
}

// permissions returns an entry's, or usual if it has none. The owner can always read, and
// nobody else can write. Set-id bits are dropped.
func permissions(e *Entry, usual fs.FileMode) fs.FileMode {
	perm := e.Mode.Perm()
	if perm == 0 {
		return usual
	}
	if usual == folderPerm {
		perm |= perm & 0o444 >> 2 // DOS has no search permission
	}
	return perm&^0o022 | usual&0o500
}

// isFolder takes an entry with data for a file whatever it says, so that none is dropped.
func isFolder(e *Entry, path string) bool {
	return e.Size == 0 && (strings.HasSuffix(path, "/") || e.Mode.IsDir())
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
	n := &node{info: info{name: name, ino: Ino(len(b.nodes) + 1)}, parent: parent}
	b.nodes = append(b.nodes, n)
	return n
}

func (b *builder) newFolder(parent *node, name string) *node {
	n := b.newNode(parent, name)
	n.mode, n.modTime, n.children = fs.ModeDir|folderPerm, b.made, map[string]*node{}
	b.folders = append(b.folders, n)
	return n
}

// folder returns the folder at a path, and makes what is missing of it.
func (b *builder) folder(elements []string) *node {
	n := b.nodes[0]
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
		if l.Err != nil {
			b.report(l.node, l.Err.Error())
		} else if l.entry.Mode&fs.ModeSymlink != 0 {
			b.link(l.node, l.entry)
		}
	}
}

// link turns n into a symbolic link. If its content is no usable target, it stays a file.
func (b *builder) link(n *node, e *Entry) {
	stored := e.Target
	if stored == "" && n.size <= maxTarget {
		content := make([]byte, n.size)
		if _, err := b.read(n, content, 0, true); err != nil {
			return
		}
		stored = string(content)
	}
	target := b.namer.decode(stored, e.Unicode)
	if e.Target != "" {
		target = b.namer.slashed(target)
	}
	if target == "" || len(target) > maxTarget || strings.Contains(target, "\x00") {
		b.report(n, "shown as a file: it is marked as a link but holds no usable target")
		return
	}
	n.mode, n.target, n.size = fs.ModeSymlink|fs.ModePerm, target, int64(len(target))
}
