//go:build linux

package view

import (
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// Name is one entry of a folder.
type Name struct {
	Dir          *File
	Stored, View string
}

// folder is what a folder has in the tree. It is under the tree lock.
type folder struct {
	children map[string]*File // by stored name
	// moving is set while it is being renamed in the source. movedAt is the FS's count of moves when that last ended.
	moving  bool
	movedAt uint64
}

// self is a folder's name in itself.
func (f *File) self() Name { return Name{f, ".", "."} }

func storedName(n Name) string { return n.Stored }
func viewName(n Name) string   { return n.View }

// path needs the tree lock. It fails if a folder on the way is gone.
func (n Name) path(spelling func(Name) string) (string, error) {
	var buf [16]string
	parts := append(buf[:0], spelling(n))
	for dir := n.Dir; dir != dir.tree.root; dir = dir.names[0].Dir {
		if len(dir.names) == 0 {
			return "", ErrStale
		}
		parts = append(parts, spelling(dir.names[0]))
	}
	slices.Reverse(parts)
	return strings.TrimSuffix(strings.Join(parts, "/"), "/."), nil
}

// isMoving needs the tree lock. It reports whether a folder above is being moved, or has been since a count of moves.
func (n Name) isMoving(since uint64) bool {
	for dir := n.Dir; ; dir = dir.names[0].Dir {
		if dir.folder.moving || dir.folder.movedAt > since {
			return true
		}
		if dir == dir.tree.root || len(dir.names) == 0 {
			return false
		}
	}
}

// steadyPath waits for the folders above that are being moved. It also returns the count of moves.
func (n Name) steadyPath() (path string, moves uint64, err error) {
	fs := n.Dir.tree.fs
	fs.mu.RLock()
	defer fs.mu.RUnlock()
	for n.isMoving(fs.moves) {
		fs.moved.Wait()
	}
	path, err = n.path(storedName)
	return path, fs.moves, err
}

func (n Name) hasMovedSince(moves uint64) bool {
	fs := n.Dir.tree.fs
	fs.mu.RLock()
	defer fs.mu.RUnlock()
	return n.isMoving(moves)
}

// via calls use with the stored path of a name, and again if a folder above was moved meanwhile.
func via[T any](n Name, use func(path string) (T, error)) (result T, err error) {
	for {
		path, moves, err := n.steadyPath()
		if err != nil {
			return result, err
		}
		found, err := use(path)
		if !n.hasMovedSince(moves) {
			return found, err
		}
		if opened, ok := any(found).(io.Closer); ok && err == nil {
			_ = opened.Close()
		}
	}
}

// at is like via for the path of a file that is locked.
func at[T any](f *File, use func(path string) (T, error)) (result T, err error) {
	n, ok := f.Name()
	if !ok {
		return result, ErrStale
	}
	if result, err = via(n, func(path string) (T, error) { return use(f.sourcePath(path)) }); isGone(err) {
		err = ErrStale
	}
	return result, err
}

// found is what is at a name.
type found struct {
	source.Info
	sibling source.Sibling
}

func (t *tree) find(path string) (f found, err error) {
	f.Info, f.sibling, err = t.Find(path)
	return f, err
}

func (n Name) find() (found, error) {
	f, err := via(n, n.Dir.tree.find)
	if f.sibling != source.NoSibling && n.Dir.tree.fs.siblings.absence(n) != nil {
		return found{}, unix.ENOENT
	}
	return f, err
}

func (n Name) stat() (source.Info, error) {
	f, err := n.find()
	return f.Info, err
}

func (n Name) locate() (*source.Place, error) { return via(n, n.Dir.tree.Locate) }

// IsAbsent reports whether the source has no such name.
func (n Name) IsAbsent() bool {
	_, err := n.stat()
	return isGone(err)
}

// Paths returns the stored and the view path, or the bare names if the folder is gone.
func (n Name) Paths() (stored, view string) {
	fs := n.Dir.tree.fs
	fs.mu.RLock()
	defer fs.mu.RUnlock()
	stored, err := n.path(storedName)
	if err != nil {
		return n.Stored, n.View
	}
	view, _ = n.path(viewName)
	return stored, view
}

// Known returns the file that the FS has under the name, or nil. It does not ask the source.
func (n Name) Known() *File {
	fs := n.Dir.tree.fs
	fs.mu.RLock()
	defer fs.mu.RUnlock()
	return n.Dir.folder.children[n.Stored]
}

// firstName needs the tree lock. A root is "." in itself.
func (f *File) firstName() (Name, bool) {
	if f == f.tree.root {
		return f.self(), true
	}
	if len(f.names) == 0 {
		return Name{}, false
	}
	return f.names[0], true
}

// Name returns the file's first name, if it has any. It needs no lock.
func (f *File) Name() (Name, bool) {
	f.tree.fs.mu.RLock()
	defer f.tree.fs.mu.RUnlock()
	return f.firstName()
}

// Path returns the file's stored path, and false with the last one if it has no name any more. That of a
// document's text is the document's. It needs no lock.
func (f *File) Path() (path string, named bool) {
	f.tree.fs.mu.RLock()
	defer f.tree.fs.mu.RUnlock()
	if n, ok := f.firstName(); ok {
		if path, err := n.path(storedName); err == nil {
			return f.sourcePath(path), true
		}
	}
	return f.sourcePath(f.lastPath), false
}

func (f *File) pathOrLast() string {
	path, _ := f.Path()
	return path
}

// add needs the tree lock, for writing.
func (n Name) add(f *File) {
	n.remove()
	if n.Dir.folder.children == nil {
		n.Dir.folder.children = map[string]*File{}
	}
	n.Dir.folder.children[n.Stored] = f
	f.names = append(f.names, n)
}

// remove needs the tree lock, for writing.
func (n Name) remove() {
	f := n.Dir.folder.children[n.Stored]
	if f == nil {
		return
	}
	f.lastPath, _ = n.path(storedName)
	delete(n.Dir.folder.children, n.Stored)
	f.names = slices.DeleteFunc(f.names, func(has Name) bool { return has.Dir == n.Dir && has.Stored == n.Stored })
}

// rearrange runs a change to the names.
func (fs *FS) rearrange(change func()) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	change()
}

// descendants returns f and all that is known below it.
func (fs *FS) descendants(f *File) []*File {
	fs.mu.RLock()
	defer fs.mu.RUnlock()
	all := []*File{f}
	for i := 0; i < len(all); i++ {
		if d := all[i].folder; d != nil {
			all = slices.AppendSeq(all, maps.Values(d.children))
		}
	}
	return all
}

// Hold keeps a file in the tree until [FS.Release]. It fails if the file has left the name, unless that is zero.
func (fs *FS) Hold(f *File, n Name) bool {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if n.Dir != nil && n.Dir.folder.children[n.Stored] != f {
		return false
	}
	f.holds++
	return true
}

// Release ends holds on a file. The caller has no file locked.
func (fs *FS) Release(f *File, holds int) {
	var dropped []*File
	fs.rearrange(func() {
		f.holds -= int32(holds)
		dropped = fs.prune(f, nil)
	})
	for _, f := range dropped {
		f.dispose()
	}
}

// prune takes f, and then its folders, out of the tree if nothing refers to them.
func (fs *FS) prune(f *File, dropped []*File) []*File {
	if f.holds > 0 || f.folder != nil && len(f.folder.children) > 0 {
		return dropped
	}
	if id := fs.linkedAs[f]; fs.linked[id] == f {
		delete(fs.linked, id)
	}
	delete(fs.linkedAs, f)
	dropped = append(dropped, f)
	for _, n := range slices.Clone(f.names) {
		n.remove()
		dropped = fs.prune(n.Dir, dropped)
	}
	return dropped
}
