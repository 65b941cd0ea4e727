//go:build linux

package fusefs

import (
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/internal/kcache"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/fusefs/view"
	"github.com/utf8fs/utf8fs/records"
)

// entry is a name that the kernel asks about.
type entry struct {
	view.Name
	parent *node
	// asked is the spelling that it used.
	asked  string
	thread uint32
}

func (m *mount) entry(in *fuse.InHeader, parentID uint64, name string) entry {
	parent := m.node(parentID)
	return entry{m.view.Resolve(parent.file, name), parent, name, in.Pid}
}

// byStoredName reports whether the path is spelled otherwise than in the view.
func (e *entry) byStoredName() bool { return e.parent.isRaw() || e.asked != e.View }

var errMoved = errors.New("the file has left its name")

func (m *mount) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	if m.announcesByLookup(name) || announcesByMiss(name) {
		m.identify(in.Pid)
	}
	e := m.entry(in, in.NodeId, name)
	if m.enterAgain(&e, out) {
		return fuse.OK
	}
	for tries := 0; ; tries++ {
		err := m.view.With(e.Name, func(f *view.File) error { return inodeOf(f).lookup(&e, tries > view.ReplacedTries, out) })
		if errors.Is(err, os.ErrNotExist) && m.enterFormer(&e, out) {
			return fuse.OK
		}
		if errors.Is(err, os.ErrNotExist) && m.cachesMiss(&e) {
			out.SetEntryTimeout(timeoutOf(e.Dir))
			return fuse.OK
		}
		if !errors.Is(err, errMoved) {
			return statusOf(err)
		}
	}
}

// enterFormer answers for a sibling whose owner has just gone, so that the kernel passes its unlink or rename on.
func (m *mount) enterFormer(e *entry, out *fuse.EntryOut) bool {
	who := sync.OnceValue(func() *caller.Program { return m.identify(e.thread) })
	return m.view.WithFormer(e.Name, who, func(f *view.File) bool {
		// An open that is repeated may be about to create the file.
		if m.retries.found(e.thread, inodeOf(f)) || inodeOf(f).view.enter(&entry{parent: e.parent, asked: e.asked}, out) != nil {
			return false
		}
		out.SetAttrTimeout(0)
		return true
	})
}

// cachesMiss reports whether the kernel may remember that a name is absent. On a
// writable mount a new file must show at the next open, which that would not allow.
func (m *mount) cachesMiss(e *entry) bool {
	if !m.options.ReadOnly || announcesByMiss(e.asked) || e.parent.isRaw() || !source.ASCII(e.asked) {
		return false
	}
	// It may have appeared, and been reported, just before it was noted.
	return m.cache.NoteMiss(e.parent.ID, e.asked) && e.IsAbsent()
}

// lookup answers with one of the file's nodes. With lastTry, it does so even if the file could not be measured.
func (i *inode) lookup(e *entry, lastTry bool, out *fuse.EntryOut) error {
	m, f := i.m, i.file
	reopens := m.retries.found(e.thread, i)
	if (reopens || m.cache.NoOpen && !i.settled()) && f.IsRegular() {
		_ = f.KeepOpen() // the open will meet the same error
	}
	who := sync.OnceValue(func() *caller.Program { return m.identify(e.thread) })
	if f.IsHiddenFrom(who) {
		return unix.ENOENT
	}
	if f.IsRegular() && f.Record() == nil {
		if i.canMeasureLater(who()) {
			return i.rawNode().enter(e, out)
		}
		if !who().Stored() && m.prefetch.Earn(who().Name) {
			m.prefetchAround(e.Dir) // its listing came before the program had any credit
		}
	}
	// Any other error comes when it is opened.
	if err := i.view.BeforeAttributes(kcache.Thread(e.thread), f.Measure); errors.Is(err, view.ErrStale) && !lastTry {
		return errMoved
	}
	return i.nodeFor(e, who, reopens).enter(e, out)
}

// canMeasureLater reports whether a program that has found the file unmeasured can do without its form, and if so sees to that.
func (i *inode) canMeasureLater(who *caller.Program) bool {
	f := i.file
	path, _ := f.Path()
	if !who.Has(caller.KeepsHistory) || !f.GetsStored(who) || i.m.cache.NoOpen || i.view.Held() || records.InRepository(path) {
		return false
	}
	// Reads that were not asked for are cheap only on a local source.
	if name, _ := f.Name(); i.raw == nil && f.Info().Size <= records.SmallFile && name.Dir != nil && name.Dir.IsWatched() {
		i.m.prefetch.Later(path)
	}
	return true
}

func (m *mount) prefetchAround(dir *view.File) {
	if path, named := dir.Path(); named && dir.IsWatched() {
		m.prefetch.Around(path)
	}
}

// enterAgain gives git status the raw node that it had before, with no look at
// the source: the watcher caught up when git opened its index.
func (m *mount) enterAgain(e *entry, out *fuse.EntryOut) bool {
	f := e.Known()
	if f == nil || !f.IsRegular() {
		return false
	}
	i := inodeOf(f)
	i.Lock()
	defer i.Unlock()
	isIdle := i.raw != nil && len(i.raw.handles) == 0 && !i.HasWriters() && !i.view.Held()
	return isIdle && f.HasTwoSides() && f.IsWatched() && m.identify(e.thread).Has(caller.ChecksStatus) && i.raw.enter(e, out) == nil
}

// nodeFor picks the node for a program. reopens says that its open has just been answered ESTALE.
func (i *inode) nodeFor(e *entry, who func() *caller.Program, reopens bool) *node {
	f := i.file
	switch {
	case f.IsDir() && e.byStoredName(), reopens && i.sharesRawNode():
		return i.rawNode()
	case !f.IsRegular():
	case f.HasTwoSides(), i.mayConvert() && (reopens || i.raw != nil && i.raw.Held()), i.raw != nil && len(i.raw.handles) > 0:
		if i.noteSandbox(who()); f.GetsStored(who()) && !i.staysOnView(who()) {
			return i.rawNode()
		}
	}
	return &i.view
}

// mayConvert reports whether a writer could give the file a form while a program is reading its stored bytes.
func (i *inode) mayConvert() bool {
	r := i.file.Record()
	return r != nil && r.ASCII() && !i.m.options.ReadOnly
}

// sharesRawNode reports whether the file is a binary one that may be mapped through its raw node. All
// who map it must then use that node, or they would not see each other's stores, on which SQLite relies.
func (i *inode) sharesRawNode() bool {
	r := i.file.Record()
	return i.raw != nil && r != nil && r.Binary() && slices.ContainsFunc(i.raw.handles, func(h *handle) bool { return h.mapsForWriting })
}

// enter answers with n. It fails if the file has left the name meanwhile.
func (n *node) enter(e *entry, out *fuse.EntryOut) error {
	m, f := n.m, n.file
	if !m.view.Hold(f, e.Name) {
		return errMoved
	}
	m.nodes.hold(n)
	attr := n.describe(&out.Attr)
	out.NodeId = uint64(n.ID)
	out.SetAttrTimeout(attr)
	switch {
	case n.isRaw() || e.byStoredName():
		// Every use must ask, as the next caller may need the other node.
	case m.cache.NoOpen && m.announcesByLookup(e.asked):
		// This lookup is the only sign that a git or a build has started.
	case attr == 0 && !m.answersAside && f.HasTwoSides():
	case !f.IsDir() && f.Info().Links > 1:
		out.SetEntryTimeout(unwatchedTimeout) // only its first name is checked with it
	default:
		out.SetEntryTimeout(timeoutOf(e.parent.file))
	}
	return nil
}
