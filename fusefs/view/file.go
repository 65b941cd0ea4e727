//go:build linux

package view

import (
	"cmp"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// File is one object in the source: a regular file, a folder, a link or a device.
// Most of a server's memory is these, so what few have is behind a pointer.
type File struct {
	tree     *tree
	observer FileObserver
	number   uint64
	kind     uint32 // the S_IFMT bits
	sibling  source.Sibling

	// These are under the tree lock.
	holds    int32
	names    []Name
	lastPath string
	folder   *folder

	mu     sync.RWMutex
	info   source.Info
	record *records.Record // nil until measured
	// form is the last one known; its Encoding is nil for a plain file.
	form codec.Form
	// behind counts the changes made behind the mount; the last was at behindAt.
	behindAt int64
	behind   uint32
	// changes counts the times that the observer was told of new content.
	changes uint32
	lost    bool
	// misnamed marks a file that has lost one of its names behind the mount, and has others left.
	misnamed bool
	// retargeted marks a symbolic link whose target has another length in the view.
	retargeted bool
	frozen     bool
	standsIn   bool

	writers, storedWriters int32
	// data is open while the view is. It is rw if a handle may write.
	data    source.File
	rw      *source.Handle
	handles []*Handle // of the view
	rare    *rare
}

// rare is what a file has only once it has been written, locked or removed.
type rare struct {
	draft *save.Draft
	// draftBehind is the file's count of changes behind the mount when the draft began.
	draftBehind uint32
	// storeTimer runs while a draft holds writes.
	storeTimer *time.Timer
	// keptOpen keeps the file's descriptor open with no handle.
	keptOpen *time.Timer
	made     *made
	locks    map[LockOwner]*heldLock
	// lastTarget is that of a symbolic link that was removed through the view.
	lastTarget string
	// taken says that the file has been renamed to a document's text.
	taken bool
	// messageReader has opened the file as its commit message.
	messageReader caller.PID
}

var nothingRare rare

// seldom is for reading what the file has of that, and extra for changing it.
func (f *File) seldom() *rare { return cmp.Or(f.rare, &nothingRare) }

func (f *File) extra() *rare {
	if f.rare == nil {
		f.rare = &rare{}
	}
	return f.rare
}

// newFile needs the tree lock, once the FS is in use.
func (t *tree) newFile(info source.Info, sibling source.Sibling) *File {
	t.fs.lastFile++
	f := &File{tree: t, number: t.fs.lastFile, info: info, kind: info.Type(), sibling: sibling}
	if f.IsDir() {
		f.folder = &folder{}
	}
	f.observer = t.fs.observer.Observe(f)
	return f
}

// Mutex returns the file's lock.
func (f *File) Mutex() *sync.RWMutex { return &f.mu }

// Observer returns what [Observer.Observe] gave for the file. It needs no lock.
func (f *File) Observer() FileObserver { return f.observer }

// IsDir reports whether the file is a folder. It needs no lock.
func (f *File) IsDir() bool { return f.kind == unix.S_IFDIR }

// IsRegular reports whether the file is a regular one. It needs no lock.
func (f *File) IsRegular() bool { return f.kind == unix.S_IFREG }

// Info describes the file in the source, as it was last refreshed. The caller must not change it.
func (f *File) Info() *source.Info { return &f.info }

// Record returns what was found when the file was last measured, or nil.
func (f *File) Record() *records.Record { return f.record }

// IsOpen reports whether the view is open, or kept open.
func (f *File) IsOpen() bool { return f.data != nil }

// Lost reports whether the file's last name went away behind the mount.
func (f *File) Lost() bool { return f.lost }

// Writers counts the handles that may write, on the view and on the stored bytes.
func (f *File) Writers() (view, stored int) { return int(f.writers), int(f.storedWriters) }

// HasDraft reports whether a save holds the file's writes instead of passing them on.
func (f *File) HasDraft() bool { return f.seldom().draft != nil && f.rare.draft.Holds() }

// isAhead reports whether the view shows text that the source does not hold yet.
func (f *File) isAhead() bool { return f.HasDraft() && f.rare.draft.Dirty() }

// isPassing reports whether writes are going straight to the source.
func (f *File) isPassing() bool {
	d := f.seldom().draft
	return d != nil && !d.Holds() && d.Dirty()
}

// HasTwoSides reports whether the view may differ from the stored bytes. A new
// or ASCII file that is open for writing may turn into other text at any moment.
func (f *File) HasTwoSides() bool {
	r, d := f.record, f.seldom().draft
	return d != nil && d.MayConvert() || r != nil && (r.Converted() || f.writers > 0 && r.ASCII())
}

// Frozen reports whether the view shows the stored bytes.
func (f *File) Frozen() bool { return f.frozen }

// Freeze makes the view show the stored bytes, or not.
func (f *File) Freeze(frozen bool) {
	if frozen != f.frozen {
		f.frozen = frozen
		f.notify(Changed)
	}
}

// Size returns the size of the view. It is not known if the file went before it could be measured again.
func (f *File) Size() (size int64, known bool) {
	switch {
	case f.isAhead():
		return f.rare.draft.Size(), true
	case f.record != nil && !f.frozen:
		return f.record.Size, true
	}
	return f.info.Size, !f.lost || f.frozen
}

func (f *File) notify(e Event) {
	if e == Changed {
		f.changes++
	}
	f.observer.Notify(e)
}

// dispose releases what a file holds when nobody holds it any more.
func (f *File) dispose() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.StopKeeping()
	if f.IsDir() {
		f.tree.fs.watcher.Remove(f)
	}
}
