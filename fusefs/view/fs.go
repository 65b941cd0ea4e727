//go:build linux

package view

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// ErrStale says that a file is no longer at the path by which it was reached. Looking that up again may help.
const ErrStale = unix.ESTALE

// Event is something that has happened to a file.
type Event uint8

const (
	// Touched is a change to its attributes alone.
	Touched Event = iota
	// Changed is new content, or a new form.
	Changed
	// Surprised is a change that the program which reads it has had no part in. Another event follows.
	Surprised
	// Stored is a store that has left the view as it was written.
	Stored
	// StoredOtherwise is a store that may not have.
	StoredOtherwise
)

// Observer is told of the changes to an FS.
type Observer interface {
	// Observe is called for each new file, under the tree lock.
	Observe(f *File) FileObserver
	// NameGone is for a name that went without a call to remove it.
	NameGone(n Name)
	// NameAdded is for a name that was made behind the mount. With a nil Dir, any may have been.
	NameAdded(n Name)
}

// FileObserver is told of the changes to one file, which is locked meanwhile.
type FileObserver interface {
	Notify(Event)
	// Irreplaceable reports whether the file must stand for the one that has taken its place behind the mount.
	Irreplaceable() bool
}

// FS is the view of one source.
type FS struct {
	options  control.Options
	observer Observer
	// main is the source, and packed the same for what is in archives' folders.
	main, packed *tree
	documents    *save.Documents
	// dir is where programs see the FS.
	dir string

	// mu is the tree lock. moved is signalled when a folder's move has ended, and moves counts those.
	mu       sync.RWMutex
	moved    sync.Cond
	moves    uint64
	lastFile uint64
	linked   map[records.ID]*File // files with several names
	linkedAs map[*File]records.ID

	inodes   inodeNumbers
	readers  readers
	patches  patches
	siblings siblingNames
	watcher  *source.Watcher[*File]

	refusals *lru.Cache[string, string] // by path
	// replaced holds the names whose file was replaced or removed behind the mount.
	replaced *lru.Cache[Name, struct{}]
	// removed holds, by path, the files that were last unlinked and may still be open.
	removed *lru.Cache[string, *File]
	// own holds the modification time that this FS last gave to a file, which outlasts the File.
	own *lru.Cache[records.ID, int64]
	// reports counts the times that the watcher has reported changes.
	reports atomic.Uint64
	// reviewed is the generation of forms that the observer has been told of.
	reviewed atomic.Uint64
	// ending keeps new saves from starting.
	ending atomic.Bool
}

// tree is a source, with the file that is its root.
type tree struct {
	*source.Source
	fs    *FS
	root  *File
	saver *save.Saver
}

// New returns the view of a source that programs see at dir.
func New(src *source.Source, dir string, o control.Options, observer Observer) (*FS, error) {
	const remembered, lingering = 4096, 16
	info, err := src.Stat(".")
	if err != nil {
		return nil, err
	}
	fs := &FS{
		options: o, observer: observer, dir: dir, watcher: source.NewWatcher[*File](),
		linked: map[records.ID]*File{}, linkedAs: map[*File]records.ID{},
	}
	fs.moved.L, fs.inodes.device = fs.mu.RLocker(), info.Dev
	fs.refusals, _ = lru.New[string, string](remembered) // fails only for a size below 1
	fs.replaced, _ = lru.New[Name, struct{}](remembered)
	fs.removed, _ = lru.New[string, *File](lingering)
	fs.own, _ = lru.New[records.ID, int64](remembered)
	fs.main = &tree{Source: src, fs: fs, saver: save.NewSaver(src, o.Fold)}
	fs.main.root = fs.main.newFile(info, source.NoSibling)
	fs.main.root.holds = 1
	fs.packed = &tree{src.ReadOnly(), fs, fs.main.root, fs.main.saver}
	fs.documents = save.NewDocuments(fs.main.saver, o.Documents)
	return fs, nil
}

// Start begins to follow the changes behind the mount.
func (fs *FS) Start() {
	root := fs.Root()
	root.mu.Lock()
	defer root.mu.Unlock()
	fs.watch(root)
	fs.watcher.Start(fs.changedBehind)
}

// Root returns the top folder.
func (fs *FS) Root() *File { return fs.main.root }

// StopSaves lets the saves under way finish, and no other begin.
func (fs *FS) StopSaves() { fs.ending.Store(true) }

// Close stops following the source.
func (fs *FS) Close() error { return fs.watcher.Close() }

// isGone reports whether a path no longer leads to a file. ELOOP is a symbolic link in the place of a folder.
func isGone(err error) bool {
	return errors.Is(err, os.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) || errors.Is(err, ErrStale)
}
