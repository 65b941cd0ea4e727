//go:build linux

package fusefs

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/utf8fs/utf8fs/fusefs/internal/kcache"
	"github.com/utf8fs/utf8fs/fusefs/view"
)

// unsettledFor is how long after a change behind the mount readers bypass the page cache.
const unsettledFor = time.Second

// inode is what the kernel knows of one file.
type inode struct {
	m    *mount
	file *view.File
	view node
	raw  *node
	// folder is nil for any other kind of file.
	folder *folder
	// unsettled is when the view last changed without the kernel having a part in it.
	unsettled kcache.Moment
	// sandboxed is when a sandbox that is being made last looked at the file.
	sandboxed kcache.Moment
	// firstRead is set while a reader with no handle asks for the first page.
	firstRead bool
}

// node is one side of a file. A folder has a raw one for its stored name, as the kernel allows it only one name.
type node struct {
	kcache.Node
	*inode
	handles []*handle
}

var (
	_ view.Observer     = (*mount)(nil)
	_ view.FileObserver = (*inode)(nil)
	_ kcache.File       = (*node)(nil)
)

func inodeOf(f *view.File) *inode {
	i, _ := f.Observer().(*inode)
	return i
}

func (m *mount) Observe(f *view.File) view.FileObserver {
	i := &inode{m: m, file: f}
	if i.initNode(&i.view); f.IsDir() {
		i.folder = &folder{}
	}
	return i
}

func (m *mount) NameGone(n view.Name) { m.cache.DropEntry(inodeOf(n.Dir).view.ID, n.View) }

func (m *mount) NameAdded(n view.Name) {
	if n.Dir == nil {
		m.cache.ForgetMisses()
	} else {
		m.cache.ForgetMiss(inodeOf(n.Dir).view.ID, n.View)
	}
}

func (i *inode) initNode(n *node) {
	n.inode = i
	n.Init(&i.m.cache, kcache.ID(i.m.nodes.last.Add(1)), n)
}

// rawNode returns a new node if the old one is open on an inode that a save has replaced.
func (i *inode) rawNode() *node {
	if n := i.raw; n == nil || n.pinned() != nil && !n.pinned().IsCurrent() {
		i.raw = &node{}
		i.initNode(i.raw)
	}
	return i.raw
}

func (i *inode) eachNode(use func(*node)) {
	if use(&i.view); i.raw != nil {
		use(i.raw)
	}
}

func (i *inode) Notify(e view.Event) {
	switch e {
	case view.Touched:
		i.eachNode(func(n *node) { n.Withdraw(false) })
	case view.Changed:
		i.eachNode((*node).Changed)
	case view.Surprised:
		i.unsettled = kcache.Now()
	case view.Stored, view.StoredOtherwise:
		i.view.Withdraw(e == view.StoredOtherwise)
		if i.raw != nil {
			i.raw.Withdraw(i.raw.pinned() == nil || i.raw.pinned().IsCurrent())
		}
		i.eachNode((*node).NextEpoch)
	}
}

// Irreplaceable holds for a first read where there is no OPEN to fail, which must make
// do with the node that it has. And a new node would lift a sandbox's mount from the old one.
func (i *inode) Irreplaceable() bool { return i.firstRead || i.isBound(0) }

func (i *inode) settled() bool { return i.unsettled.Age() >= unsettledFor }

// expire has the kernel drop the file shortly. It keeps all that it reads without a handle, even if a change may have passed unseen.
func (i *inode) expire() {
	time.AfterFunc(unwatchedTimeout, func() {
		i.Lock()
		defer i.Unlock()
		i.Notify(view.Changed)
	})
}

// unlockAfterSave gives the kernel time to drop the pages that a save has made wrong, or the name of a new file that was refused.
func (i *inode) unlockAfterSave() {
	_, named := i.file.Name()
	pending := i.view.Dropping() || !named
	if i.Unlock(); pending {
		i.m.cache.WaitAtMost(5 * time.Millisecond)
	}
}

func (i *inode) Lock()             { i.file.Mutex().Lock() }
func (i *inode) Unlock()           { i.file.Mutex().Unlock() }
func (i *inode) StoredSize() int64 { return i.file.Info().Size }
func (i *inode) IsRegular() bool   { return i.file.IsRegular() }
func (i *inode) HasDraft() bool    { return i.file.HasDraft() }

// HasWriters leaves out those whose save was refused: the view has changed back without the kernel's knowledge.
func (i *inode) HasWriters() bool {
	writers, _ := i.file.Writers()
	for _, h := range i.view.handles {
		if writers > 0 && h.open.Writes() && h.open.Refused() {
			writers--
		}
	}
	return writers > 0
}

func (n *node) isRaw() bool { return n != &n.view }

// pinned returns the handle whose inode all of a raw node's handles are on, since they share its pages, or nil.
func (n *node) pinned() *view.Handle {
	if !n.isRaw() || len(n.handles) == 0 {
		return nil
	}
	return n.handles[0].open
}

func (n *node) Size() int64 {
	if n.isRaw() {
		return n.StoredSize()
	}
	size, known := n.file.Size()
	if reported, told := n.Reported(); !known && told {
		return reported
	}
	return size
}

// nodeTable holds the nodes that the kernel knows.
type nodeTable struct {
	last  atomic.Uint64
	mu    sync.RWMutex
	nodes map[kcache.ID]*node
}

func (m *mount) node(id uint64) *node {
	m.nodes.mu.RLock()
	defer m.nodes.mu.RUnlock()
	return m.nodes.nodes[kcache.ID(id)]
}

func (t *nodeTable) hold(n *node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.nodes == nil {
		t.nodes = map[kcache.ID]*node{}
	}
	if n.Hold() {
		t.nodes[n.ID] = n
	}
}

// forget returns nil for an id that the kernel does not hold.
func (t *nodeTable) forget(id kcache.ID, lookups uint64) *node {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.nodes[id]
	if n != nil && n.Forget(lookups) {
		delete(t.nodes, id)
	}
	return n
}

func (m *mount) Forget(id, lookups uint64) {
	if id == fuse.FUSE_ROOT_ID {
		return
	}
	if n := m.nodes.forget(kcache.ID(id), lookups); n != nil {
		n.Lock()
		n.Forgotten()
		n.Unlock()
		m.view.Release(n.file, int(lookups))
	}
}
