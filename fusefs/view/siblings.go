//go:build linux

package view

import (
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

// A sibling is a File like any other, whose state is that of its owner in the
// source. Programs take it for a file of its own, and remove or rename both. So
// its name can be absent for a while though its owner is there, and can linger
// though its owner has gone. It is also absent just after a real file has left the
// name, so that an editor which removes that file and writes it anew makes a real one.

// siblingTime is how long a removed sibling stays away, and a former one's name lingers.
const siblingTime = 5 * time.Second

// siblingNames holds those names. Its lock is taken last.
type siblingNames struct {
	mu     sync.Mutex
	absent map[siblingKey]*absence
	former map[siblingKey]*formerSibling
}

type siblingKey struct {
	dir    *File
	stored string
}

func (n Name) key() siblingKey { return siblingKey{n.Dir, n.Stored} }

// absence keeps a sibling from showing.
type absence struct {
	timer *time.Timer
	// forRealFile says that a real file has left the name, which may be the start of its save.
	forRealFile bool
}

// formerSibling is one whose owner has been removed or renamed.
type formerSibling struct {
	info source.Info
	// movedTo is its new name, or zero.
	movedTo siblingKey
}

func (n Name) withSuffix(k source.Sibling) Name {
	return Name{n.Dir, n.Stored + k.Suffix(), n.View + k.Suffix()}
}

// owner returns the name of the file whose sibling n would be, by its spelling alone.
func (n Name) owner() (Name, source.Sibling) {
	stored, k := n.Dir.tree.Siblings.Owner(n.Stored)
	return Name{n.Dir, stored, strings.TrimSuffix(n.View, k.Suffix())}, k
}

// sibling returns the name of the sibling that a regular file at n would have.
func (n Name) sibling() (Name, source.Sibling) {
	k := n.Dir.tree.Siblings.Of(n.Stored)
	return n.withSuffix(k), k
}

// knownSibling returns the sibling of the file at n, if the FS has it.
func (n Name) knownSibling() *File {
	if name, k := n.sibling(); k != source.NoSibling {
		return name.Known()
	}
	return nil
}

// sourcePath turns the path of a file's name into that of its bytes.
func (f *File) sourcePath(path string) string {
	if f.isDocumentText() {
		return strings.TrimSuffix(path, f.sibling.Suffix())
	}
	return path
}

// sourcePath is that of the file at the name, if one is known.
func (n Name) sourcePath(path string) string {
	if f := n.Known(); f != nil {
		return f.sourcePath(path)
	}
	return path
}

func (f *File) isDocumentText() bool { return f.sibling == source.DocumentText }

// IsHiddenFrom reports whether the file is a sibling, or in one, and the program sees the source as it is. It needs no lock.
func (f *File) IsHiddenFrom(who func() *caller.Program) bool {
	return (f.sibling != source.NoSibling || f.tree == f.tree.fs.packed) && who().Stored()
}

// reviewPartner shows a change that this FS has made to an owner in its sibling, and the other way round.
func (f *File) reviewPartner() {
	if !f.tree.Siblings.Any() || !f.IsRegular() {
		return
	}
	n, named := f.Name()
	if !named {
		return
	}
	partner := n.knownSibling()
	if owner, _ := n.owner(); f.isDocumentText() {
		partner = owner.Known()
	}
	if partner != nil {
		f.tree.fs.review([]*File{partner}, nil)
	}
}

// nameLeft follows the removal or renaming of a regular file at n. to is its new name, or zero.
func (fs *FS) nameLeft(n, to Name, owner source.Info, who *caller.Program) {
	if _, k := n.owner(); k == source.DocumentText && !who.Stored() {
		fs.keepAway(n, true)
	}
	name, k := n.sibling()
	if k == source.NoSibling {
		return
	}
	former := &formerSibling{info: owner}
	if former.info.Mode = owner.Permissions() | k.Type(); to.Dir != nil {
		former.movedTo = to.withSuffix(k).key()
		fs.ownerCame(to)
	}
	s := &fs.siblings
	s.mu.Lock()
	if s.former == nil {
		s.former = map[siblingKey]*formerSibling{}
	}
	if s.absent[name.key()] == nil {
		s.former[name.key()] = former
	}
	s.mu.Unlock()
	time.AfterFunc(siblingTime, func() { s.endFormer(name, former) })
	fs.ownerCame(n)
}

// ownerCame follows a change of the file that is at n.
func (fs *FS) ownerCame(n Name) {
	if name, k := n.sibling(); k != source.NoSibling {
		fs.siblings.endAbsence(name)
		if known := name.Known(); known != nil {
			fs.review([]*File{known}, nil)
		}
	}
}

// endFormer ends the lingering of a name, if that is still the given one or nil is given. It returns what has ended.
func (s *siblingNames) endFormer(n Name, only *formerSibling) *formerSibling {
	s.mu.Lock()
	defer s.mu.Unlock()
	former := s.former[n.key()]
	if only != nil && only != former {
		return nil
	}
	delete(s.former, n.key())
	return former
}

func (s *siblingNames) formerAt(n Name) *formerSibling {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.former[n.key()]
}

// WithFormer calls use with a stand-in, locked, for the sibling that was at a name until a moment ago, and returns
// its answer, or false. The kernel asks to unlink or rename only what it has found. The stand-in has no name, and cannot be opened.
func (fs *FS) WithFormer(n Name, who func() *caller.Program, use func(*File) bool) bool {
	if !fs.main.Siblings.Any() {
		return false
	}
	former := fs.siblings.formerAt(n)
	if former == nil || who().Stored() || !who().Has(caller.RemovesFiles) && (former.info.IsDir() || who().Has(caller.SkipsSiblings)) {
		return false
	}
	var f *File
	fs.rearrange(func() { f = fs.packed.newFile(former.info, source.NoSibling) })
	f.mu.Lock()
	defer f.mu.Unlock()
	f.standsIn = true
	return use(f)
}

// StandsIn reports whether the file is a stand-in from [FS.WithFormer].
func (f *File) StandsIn() bool { return f.standsIn }

// keepAway keeps the sibling of this name from showing for a while.
func (fs *FS) keepAway(n Name, forRealFile bool) {
	s := &fs.siblings
	s.endAbsence(n)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.absent == nil {
		s.absent = map[siblingKey]*absence{}
	}
	s.absent[n.key()] = &absence{forRealFile: forRealFile, timer: time.AfterFunc(siblingTime, func() {
		if s.endAbsence(n) {
			fs.relist(n.Dir)
		}
	})}
}

// giveWay is for a file whose name now leads to another, though the kernel takes it for this one's.
func (f *File) giveWay() {
	f.lost = true
	f.StopKeeping()
	f.notify(Touched)
}

func (s *siblingNames) absence(n Name) *absence {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.absent[n.key()]
}

// endAbsence reports whether the sibling was absent.
func (s *siblingNames) endAbsence(n Name) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.absent[n.key()]
	if a != nil {
		a.timer.Stop()
		delete(s.absent, n.key())
	}
	return a != nil
}

// relist is for a folder whose listing has changed, though the source's has not. The caller has no file locked.
func (fs *FS) relist(dir *File) {
	dir.mu.Lock()
	defer dir.mu.Unlock()
	dir.notify(Changed)
}

// removeSibling is unlink or rmdir of one. Its owner stays.
func (fs *FS) removeSibling(f *File, n Name, who *caller.Program) error {
	switch _, readOnly := f.tree.Writable(); {
	case who.Stored():
		return unix.ENOENT
	case readOnly != nil:
		return readOnly
	}
	fs.keepAway(n, false)
	fs.rearrange(n.remove)
	f.giveWay()
	return nil
}

// siblingInode gives a sibling a number near that of its owner.
func siblingInode(owner uint64) uint64 { return owner ^ 1<<61 }
