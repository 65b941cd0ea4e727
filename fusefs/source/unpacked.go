package source

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

// unpacked is a tree whose paths may lead through the folders of its archives.
// Its listings do not name those, so only a path that does opens an archive.
type unpacked struct {
	Tree
	source *Source

	mu     sync.Mutex
	opened map[records.ID]*openedArchive
}

// openedArchive is one version of an archive. An idle one costs little, as the budget takes its index and its file.
type openedArchive struct {
	version records.Version
	nested  bool
	// path is where it was last found, in the tree around it.
	path atomic.Pointer[string]
	// inner are the archives that have been opened in it, under the lock of the unpacked tree.
	inner []records.ID

	opening sync.Mutex
	tree    Tree
	err     error
}

// archiveFolder describes an archive's folder without opening it.
func archiveFolder(owner *Info) Info {
	root := archiveTree{identity: identityOf(owner), born: owner.Mtime}
	readable := owner.Mode & 0o444
	return Info{
		Version: records.Version{ID: root.id(0), Mtime: owner.Mtime, Ctime: owner.Ctime, Exact: owner.Exact},
		Mode:    unix.S_IFDIR | readable | readable>>2, Links: 1, UID: owner.UID, GID: owner.GID, Atime: owner.Mtime,
	}
}

// above returns the tree that has the last name of a path, and the path in that tree.
func (u *unpacked) above(name string) (t Tree, rest string, err error) {
	t, rest = u.Tree, name
	var around *openedArchive
	step := ArchiveFolder.Suffix() + "/"
	for from := 0; ; {
		next := strings.Index(rest[from:], step)
		if next < 0 {
			return t, rest, nil
		}
		from += next + len(step)
		folder := rest[:from-1]
		owner, kind := u.source.Siblings.findOwner(t, folder)
		if kind != ArchiveFolder {
			continue
		}
		inTree := strings.TrimSuffix(folder, kind.Suffix())
		around = u.archive(&owner, inTree, around)
		if t, err = around.open(u.source, t, name[:len(name)-len(rest)]+inTree); err != nil {
			return nil, "", err
		}
		rest, from = rest[from:], 0
	}
}

// archive returns the one that a file holds now. around is nil unless it is in another.
func (u *unpacked) archive(file *Info, name string, around *openedArchive) *openedArchive {
	u.mu.Lock()
	defer u.mu.Unlock()
	a := u.opened[file.ID]
	if a == nil || !a.version.SameData(file.Version) {
		go closeArchives(u.take(file.ID, nil))
		a = &openedArchive{version: file.Version, nested: around != nil}
		if u.opened[file.ID] = a; around != nil {
			around.inner = append(around.inner, file.ID)
		}
	}
	a.path.Store(&name)
	return a
}

// take adds an archive to a list, after those in it, and forgets them.
func (u *unpacked) take(id records.ID, list []*openedArchive) []*openedArchive {
	a := u.opened[id]
	if a == nil {
		return list
	}
	delete(u.opened, id)
	for _, inner := range a.inner {
		list = u.take(inner, list)
	}
	return append(list, a)
}

func closeArchives(list []*openedArchive) {
	for _, a := range list {
		a.opening.Lock()
		if a.tree != nil {
			_ = a.tree.Close() // it was only read
		}
		a.tree, a.err = nil, unix.ESTALE
		a.opening.Unlock()
	}
}

// open returns the archive's tree. name is its whole path. A fault in its content is logged once, and kept.
func (a *openedArchive) open(s *Source, around Tree, name string) (Tree, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	if a.tree != nil || a.err != nil {
		return a.tree, a.err
	}
	reopen := func() (File, error) { return around.Open(*a.path.Load()) }
	file, err := sameAgain(reopen, a.version)
	if err != nil {
		return nil, err
	}
	a.tree, err = s.OpenArchive(name, file, reopen)
	if _, passes := errors.AsType[unix.Errno](err); err == nil || passes {
		return a.tree, err
	}
	s.Notice(records.Archive, name, err.Error())
	a.err = fmt.Errorf("%s: %w", name, err)
	return nil, a.err
}

func (u *unpacked) Stat(name string) (Info, error) {
	t, rest, err := u.above(name)
	if err != nil {
		return Info{}, err
	}
	if strings.HasSuffix(rest, ArchiveFolder.Suffix()) {
		if owner, kind := u.source.Siblings.findOwner(t, rest); kind == ArchiveFolder {
			return archiveFolder(&owner), nil
		}
	}
	return t.Stat(rest)
}

func (u *unpacked) Open(name string) (File, error) {
	t, rest, err := u.above(name)
	if err != nil {
		return nil, err
	}
	return t.Open(rest)
}

func (u *unpacked) Readlink(name string) (string, error) {
	t, rest, err := u.above(name)
	if err != nil {
		return "", err
	}
	return t.Readlink(rest)
}

func (u *unpacked) List(name string) ([]Entry, error) {
	t, rest, err := u.above(name + "/.")
	if err != nil {
		return nil, err
	}
	return t.List(strings.TrimSuffix(rest, "/."))
}

func (u *unpacked) Close() error {
	u.mu.Lock()
	var all []*openedArchive
	for id, a := range u.opened {
		if !a.nested {
			all = u.take(id, all)
		}
	}
	u.mu.Unlock()
	closeArchives(all)
	return u.Tree.Close()
}
