//go:build linux

package fusefs

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// file is one object in the source: a regular file, a folder, a link or a device.
// Most of the server's memory is these, and past 512 bytes each would take 640.
type file struct {
	kind uint32 // the S_IFMT bits

	// These are under the mount's tree lock.
	known    int32 // nodes that the kernel holds
	links    []link
	children map[string]*file // by stored name
	lastPath string

	mu     sync.RWMutex
	view   node
	raw    *node
	info   source.Info
	record *records.Record // nil until measured
	// form is the last one known; its Encoding is nil for a plain file.
	form codec.Form
	// epoch changes whenever the view may have.
	epoch uint64
	// behind counts the changes made behind the mount; the last was at behindAt.
	behind   uint64
	behindAt int64
	// unsettled is when the view last changed without the kernel having a part in it.
	unsettled moment
	// lost marks a file whose last name went away behind the mount.
	lost bool
	// misnamed marks one that has other names left, while the kernel may still know it by the lost one.
	misnamed bool
	// retargeted marks a symbolic link whose target has another length in the view.
	retargeted bool
	// firstRead is set while a reader with no handle asks for the first page.
	firstRead bool
	// storing counts the bytes on their way to the page cache, which would undo a write.
	storing int16
	// frozen and sandboxed are for sandbox.go.
	frozen    bool
	sandboxed moment
	// lastTarget is that of a symbolic link that was removed through the mount.
	lastTarget string

	// data is open while the view node is. It is rw if a handle may write.
	data source.File
	rw   *source.Handle
	// lent keeps data open with no handle: see lend.
	lent *time.Timer

	writers, rawWriters int32
	stage               *stage
	direct              *direct
	locks               map[lockOwner]*heldLock

	folder *folder
}

func (f *file) isDir() bool     { return f.kind == unix.S_IFDIR }
func (f *file) isRegular() bool { return f.kind == unix.S_IFREG }

// staged reports whether the view shows text that the source does not hold yet.
func (f *file) staged() bool { return f.stage != nil && f.stage.dirty }

// twoFaced reports whether stored bytes need a node of their own. A new or ASCII file
// that is open for writing may turn into other text at any moment.
func (f *file) twoFaced() bool {
	r, d := f.record, f.direct
	return f.stage != nil || r != nil && (r.Converted() || f.writers > 0 && r.ASCII()) || d != nil && d.isNew() && !d.opaque && !d.creator.raw
}

// size is the size of the view.
func (f *file) size() int64 {
	switch {
	case f.staged():
		return f.stage.size()
	case f.record != nil && !f.frozen:
		return f.record.Size
	case f.lost && !f.frozen && f.view.toldAt != 0: // it went before it could be measured again
		return f.view.told
	}
	return f.info.Size
}

// await lets go of f's mu until something is so, or the time is up.
func (f *file) await(limit time.Duration, isSo func() bool) {
	for start := thisMoment(); !isSo() && start.age() < limit; {
		f.mu.Unlock()
		time.Sleep(time.Millisecond)
		f.mu.Lock()
	}
}

// dispose releases what a file holds when the kernel has forgotten it.
func (m *mount) dispose(f *file) {
	f.endLoan()
	m.unwatch(f)
	m.leases.forget(&f.view)
}
