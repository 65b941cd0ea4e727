//go:build linux

package fusefs

import (
	"slices"
	"strings"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// link is one name of a file.
type link struct {
	dir          *file
	stored, view string
}

// self is a folder's name in itself.
func (f *file) self() link { return link{f, ".", "."} }

// node is a file as the kernel knows it.
type node struct {
	id   uint64
	file *file
	// raw marks the node with the stored bytes, or a folder's under its stored name.
	raw bool
	// These two are under the tree lock.
	lookups uint64
	entered moment

	// The rest is under the file's mu.
	handles []*handle
	cached
}

// size is what the kernel should take for n's.
func (n *node) size() int64 {
	if n.raw {
		return n.file.info.Size
	}
	return n.file.size()
}

func (m *mount) newFile(info source.Info) *file {
	f := &file{info: info, kind: info.Type(), epoch: 1}
	f.view = node{id: m.lastID.Add(1), file: f}
	if f.isDir() {
		f.folder = &folder{}
	}
	return f
}

func (m *mount) node(id uint64) *node {
	m.tree.RLock()
	defer m.tree.RUnlock()
	return m.nodes[id]
}

// pathVia needs the tree lock. It fails if a folder on the way is gone.
func (m *mount) pathVia(l link, name func(link) string) (string, error) {
	var buf [16]string
	parts := append(buf[:0], name(l))
	for dir := l.dir; dir != m.root; dir = dir.links[0].dir {
		if len(dir.links) == 0 {
			return "", errStale
		}
		parts = append(parts, name(dir.links[0]))
	}
	slices.Reverse(parts)
	return strings.TrimSuffix(strings.Join(parts, "/"), "/."), nil
}

func storedName(l link) string { return l.stored }
func viewName(l link) string   { return l.view }

// firstLink needs the tree lock. The root is "." in itself.
func (m *mount) firstLink(f *file) (link, bool) {
	if f == m.root {
		return f.self(), true
	}
	if len(f.links) == 0 {
		return link{}, false
	}
	return f.links[0], true
}

// via calls use with the stored path of l, which no rename changes meanwhile.
func via[T any](m *mount, l link, use func(path string) (T, error)) (result T, err error) {
	m.tree.RLock()
	defer m.tree.RUnlock()
	path, err := m.pathVia(l, storedName)
	if err != nil {
		return result, err
	}
	return use(path)
}

// at is like via for a file's own path. The caller holds the file's mu.
func at[T any](m *mount, f *file, use func(path string) (T, error)) (result T, err error) {
	l, ok := m.linkOf(f)
	if !ok {
		return result, errStale
	}
	if result, err = via(m, l, use); isGone(err) {
		err = errStale
	}
	return result, err
}

func (m *mount) linkOf(f *file) (link, bool) {
	m.tree.RLock()
	defer m.tree.RUnlock()
	return m.firstLink(f)
}

// paths returns the stored and the view path of l, or its bare names if its folder is gone.
func (m *mount) paths(l link) (stored, view string) {
	m.tree.RLock()
	defer m.tree.RUnlock()
	stored, err := m.pathVia(l, storedName)
	if err != nil {
		return l.stored, l.view
	}
	view, _ = m.pathVia(l, viewName)
	return stored, view
}

// pathOf returns a file's stored path, and false with the last one if it has no name any more.
func (m *mount) pathOf(f *file) (string, bool) {
	m.tree.RLock()
	defer m.tree.RUnlock()
	if l, ok := m.firstLink(f); ok {
		if path, err := m.pathVia(l, storedName); err == nil {
			return path, true
		}
	}
	return f.lastPath, false
}

func (m *mount) lastPathOf(f *file) string {
	path, _ := m.pathOf(f)
	return path
}

// namesOf returns the names by which a program may have opened f.
func (m *mount) namesOf(f *file) (names []string) {
	m.tree.RLock()
	defer m.tree.RUnlock()
	for _, l := range f.links {
		names = append(names, l.view, l.stored)
	}
	return names
}

func (m *mount) childAt(l link) *file {
	m.tree.RLock()
	defer m.tree.RUnlock()
	return l.dir.children[l.stored]
}

// addLink needs the tree lock, for writing.
func (m *mount) addLink(f *file, l link) {
	m.removeLink(l)
	if l.dir.children == nil {
		l.dir.children = map[string]*file{}
	}
	l.dir.children[l.stored] = f
	f.links = append(f.links, l)
}

// removeLink needs the tree lock, for writing.
func (m *mount) removeLink(l link) {
	f := l.dir.children[l.stored]
	if f == nil {
		return
	}
	f.lastPath, _ = m.pathVia(l, storedName)
	delete(l.dir.children, l.stored)
	f.links = slices.DeleteFunc(f.links, func(has link) bool { return has.dir == l.dir && has.stored == l.stored })
}

// descendants returns f and all that is known below it.
func (m *mount) descendants(f *file) []*file {
	m.tree.RLock()
	defer m.tree.RUnlock()
	all := []*file{f}
	for i := 0; i < len(all); i++ {
		for _, child := range all[i].children {
			all = append(all, child)
		}
	}
	return all
}

// hold counts one lookup of n by the kernel, unless its file has left l meanwhile.
func (m *mount) hold(n *node, l link) bool {
	m.tree.Lock()
	defer m.tree.Unlock()
	if l.dir != nil && l.dir.children[l.stored] != n.file {
		return false
	}
	n.entered = thisMoment()
	if n.lookups++; n.lookups == 1 {
		m.nodes[n.id] = n
		n.file.known++
	}
	return true
}

func (m *mount) isHeld(n *node) bool {
	m.tree.RLock()
	defer m.tree.RUnlock()
	return n.lookups > 0
}

// isArriving reports whether the kernel may still be about to learn of n.
func (m *mount) isArriving(n *node) bool {
	const longest = 250 * time.Millisecond
	m.tree.RLock()
	defer m.tree.RUnlock()
	return n.lookups > 0 && n.entered.age() < longest
}

func (m *mount) Forget(id, lookups uint64) {
	m.tree.Lock()
	var dropped []*file
	if n := m.nodes[id]; n != nil && n.file != m.root {
		if n.lookups -= min(lookups, n.lookups); n.lookups == 0 {
			delete(m.nodes, id)
			n.file.known--
			dropped = m.prune(n.file, nil)
		}
	}
	m.tree.Unlock()
	for _, f := range dropped {
		f.mu.Lock()
		m.dispose(f)
		f.mu.Unlock()
	}
}

// prune takes f, and then its folders, out of the tree if nothing refers to them.
func (m *mount) prune(f *file, dropped []*file) []*file {
	if f.known > 0 || len(f.children) > 0 {
		return dropped
	}
	if id := m.linkedAs[f]; m.linked[id] == f {
		delete(m.linked, id)
	}
	delete(m.linkedAs, f)
	dropped = append(dropped, f)
	for _, l := range slices.Clone(f.links) {
		m.removeLink(l)
		dropped = m.prune(l.dir, dropped)
	}
	return dropped
}
