//go:build linux

package fusefs

import (
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/internal/kcache"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/fusefs/view"
)

// How long the kernel may keep what it was told.
const (
	watchedTimeout = time.Hour
	// unwatchedTimeout keeps the promise of one second where inotify cannot.
	unwatchedTimeout = 500 * time.Millisecond
)

// timeoutOf is for a file's attributes, and for the names in a folder.
func timeoutOf(f *view.File) time.Duration {
	if f.IsWatched() {
		return watchedTimeout
	}
	return unwatchedTimeout
}

func splitTime(nanos int64) (uint64, uint32) {
	t := time.Unix(0, nanos)
	return uint64(t.Unix()), uint32(t.Nanosecond())
}

func fillAttr(a view.Attributes, out *fuse.Attr) {
	// Programs size their reads and writes by it, and each one is a request.
	const blockSize = 128 << 10
	*out = fuse.Attr{
		Ino: a.Inode, Size: uint64(a.Size), Blocks: a.Blocks, Blksize: blockSize,
		Mode: a.Mode, Nlink: a.Links, Owner: fuse.Owner{Uid: a.UID, Gid: a.GID}, Rdev: a.Rdev,
	}
	if a.IsDir() {
		out.Blksize = 4096
	}
	out.Atime, out.Atimensec = splitTime(a.Atime)
	out.Mtime, out.Mtimensec = splitTime(a.Mtime)
	out.Ctime, out.Ctimensec = splitTime(a.Ctime)
}

func (n *node) attributes() view.Attributes {
	f := n.file
	if !n.isRaw() {
		a := f.Attributes()
		if f.IsRegular() {
			a.Size = n.Size()
		}
		return a
	}
	if h := n.pinned(); h != nil {
		// A save may have replaced the file since it was opened.
		if info, err := h.Stat(); err == nil {
			return f.StoredAttributes(&info)
		}
	}
	return f.StoredAttributes(f.Info())
}

// describe fills in n's attributes, and returns how long the kernel may keep them.
func (n *node) describe(out *fuse.Attr) time.Duration {
	m, f := n.m, n.file
	fillAttr(n.attributes(), out)
	timeout := timeoutOf(f)
	switch writers, storedWriters := f.Writers(); {
	case writers+storedWriters > 0, f.Frozen(), n.EndedShort():
		timeout = 0
	case !n.isRaw() && f.LooksDifferent() && !m.cache.Leases.Grant(&n.Node):
		timeout = 0
	case m.cache.NoOpen && timeout == unwatchedTimeout && f.IsRegular() && !n.IsCurrent():
		// Where changes go unreported, a first read could otherwise bring new text to a program that goes by the old size.
		timeout = 0
	}
	n.Told(int64(out.Size), timeout > 0)
	return timeout
}

func (m *mount) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	n := m.node(in.NodeId)
	f, forHandle := n.file, in.Flags()&fuse.FUSE_GETATTR_FH != 0
	n.Lock()
	defer n.Unlock()
	if f.StandsIn() {
		if fillAttr(f.Attributes(), &out.Attr); !m.identify(in.Pid).Has(caller.RemovesFiles) {
			return fuse.ENOENT
		}
		return fuse.OK
	}
	// git is told what the kernel would have told it, had the lease not been withdrawn.
	if _, storedWriters := f.Writers(); !n.isRaw() && !forHandle && len(n.handles)+storedWriters == 0 && f.IsWatched() && f.LooksDifferent() {
		if who := m.callers.Scanning(caller.PID(in.Pid)); who != nil {
			if answered, err := n.statStored(who, out); answered {
				return statusOf(err)
			}
		}
	}
	err := n.update(in.Pid)
	// A file that is gone keeps its last attributes for those who are reading it.
	isRead := m.retries.isRetry(in.Pid, n.inode, false) || forHandle || m.cache.NoOpen && !n.settled()
	if err != nil && len(n.handles) == 0 && (!errors.Is(err, view.ErrStale) || !isRead) {
		return m.failOrRetry(in.Pid, false, err)
	}
	n.thaw(caller.PID(in.Pid))
	// With no OPEN, the request that comes before a read is the last chance to keep a build from the view.
	if !n.isRaw() && (!forHandle || m.cache.NoOpen) && f.LooksDifferent() {
		if answered, err := n.statStored(m.identifyAgain(in.Pid), out); answered {
			return statusOf(err)
		}
	}
	out.SetTimeout(n.describe(&out.Attr))
	n.Inform(kcache.Thread(in.Pid))
	return fuse.OK
}

// update takes in any change, before a reply with attributes.
func (n *node) update(thread uint32) error {
	look := n.file.Update
	if n.isRaw() {
		if look = n.file.Refresh; !n.m.cache.NoOpen {
			return n.Deferring(look)
		}
	}
	return n.BeforeAttributes(kcache.Thread(thread), func() error { return n.Deferring(look) })
}

// statStored answers a program that gets stored bytes when it has reached the view node through a cached name.
func (n *node) statStored(who *caller.Program, out *fuse.AttrOut) (answered bool, err error) {
	m, f := n.m, n.file
	n.noteSandbox(who)
	wantsStored := f.GetsStored(who) || who.Stored() && who.Has(caller.RereadsMessage)
	if !wantsStored || f.Frozen() || (len(n.handles) > 0 || m.cache.NoOpen) && who.PID.HasStream(n.asSeen()) {
		return false, nil
	}
	if err := n.hideFrom(who); err != nil {
		return true, err
	}
	if reported, _ := n.Reported(); m.answersAside && (reported == n.Size() || f.HasDraft() || !f.HasTwoSides()) {
		// The kernel passes on, but does not keep, a reply that a notification
		// overtook. So git sees the stored size, and the node keeps its pages.
		n.DropAttributes()
		fillAttr(f.StoredAttributes(f.Info()), &out.Attr)
		return true, nil
	}
	if !f.HasTwoSides() || n.staysOnView(who) {
		return false, nil
	}
	if m.cache.NoOpen {
		n.dropEntry() // after an open that the kernel did not report, it cannot look again; the next run must
	}
	return true, view.ErrStale
}

// hideFrom returns an error for a program that has reached, through a cached name, a sibling that it is not shown.
func (i *inode) hideFrom(who *caller.Program) error {
	switch {
	case !i.file.IsHiddenFrom(func() *caller.Program { return who }):
		return nil
	case i.file.IsDir():
		return unix.ENOENT // looking it up again would take it from the shells that are in it
	}
	return view.ErrStale
}

func (m *mount) SetAttr(_ <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	n := m.node(in.NodeId)
	n.Lock()
	defer n.Unlock()
	n.Replacing()
	if err := n.setAttr(in); err != nil {
		n.Overtake()
		return statusOf(err)
	}
	out.SetTimeout(n.describe(&out.Attr))
	return fuse.OK
}

func (n *node) setAttr(in *fuse.SetAttrIn) (err error) {
	f := n.file
	if !f.IsOpen() {
		err = f.Refresh()
	}
	size, resizes := in.GetSize()
	if resizes && err == nil {
		if in.Valid&fuse.FATTR_KILL_SUIDGID != 0 {
			f.DropPrivileges()
		}
		err = n.setSize(in, int64(size))
	}
	if err == nil {
		err = f.SetMetadata(metadataOf(in))
	}
	if err == nil {
		f.AfterChange(resizes)
	}
	return err
}

// setSize without a handle, as from truncate(2), is a whole save.
func (n *node) setSize(in *fuse.SetAttrIn, size int64) error {
	if number, ok := in.GetFh(); ok {
		return n.m.handles.get(number).truncate(size)
	}
	n.AwaitStores()
	who := n.m.identify(in.Pid)
	open, err := n.open(&opening{who: who, thread: in.Pid, flags: unix.O_WRONLY})
	if err != nil {
		n.m.failOrRetry(in.Pid, true, err)
		return err
	}
	defer open.Close()
	if err := (&handle{node: n, open: open}).truncate(size); err != nil {
		return err
	}
	return open.Flush(func() *caller.Program { return who }, func() bool { return true })
}

func metadataOf(in *fuse.SetAttrIn) (m view.Metadata) {
	timeOf := func(given, now uint32, seconds uint64, nanos uint32) source.Time {
		switch {
		case in.Valid&given == 0:
			return source.Unchanged
		case in.Valid&now != 0:
			return source.Now
		}
		return source.Time(time.Unix(int64(seconds), int64(nanos)).UnixNano())
	}
	m.Atime = timeOf(fuse.FATTR_ATIME, fuse.FATTR_ATIME_NOW, in.Atime, in.Atimensec)
	m.Mtime = timeOf(fuse.FATTR_MTIME, fuse.FATTR_MTIME_NOW, in.Mtime, in.Mtimensec)
	if m.Mtime == source.Now && in.Valid&fuse.FATTR_SIZE != 0 {
		m.Atime, m.Mtime = source.Unchanged, source.Unchanged // the new size sets it
	}
	optional := func(value uint32, given bool) *uint32 {
		if !given {
			return nil
		}
		return &value
	}
	m.UID, m.GID, m.Mode = optional(in.GetUID()), optional(in.GetGID()), optional(in.GetMode())
	return m
}

func (m *mount) Readlink(_ <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	n := m.node(in.NodeId)
	n.Lock()
	defer n.Unlock()
	target, err := n.file.Target(m.identify(in.Pid).Stored())
	return []byte(target), statusOf(err)
}

func (m *mount) Access(_ <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	// A git whose repository lies elsewhere announces itself by chdir, and a compiler by asking for its input.
	m.identify(in.Pid)
	n := m.node(in.NodeId)
	n.Lock()
	defer n.Unlock()
	return statusOf(n.file.Access(in.Mask))
}

func (m *mount) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	st, err := m.src.Statfs()
	out.FromStatfsT(&st)
	return statusOf(err)
}
