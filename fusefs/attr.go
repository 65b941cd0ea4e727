//go:build linux

package fusefs

import (
	"errors"
	"path"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// How long the kernel may keep what it was told.
const (
	watchedTimeout = time.Hour
	// unwatchedTimeout keeps the promise of one second where inotify cannot.
	unwatchedTimeout = 500 * time.Millisecond
)

func splitTime(nanos int64) (uint64, uint32) {
	t := time.Unix(0, nanos)
	return uint64(t.Unix()), uint32(t.Nanosecond())
}

// storedAttr describes a file as the source does.
func (m *mount) storedAttr(info *source.Info, out *fuse.Attr) {
	// Programs size their reads and writes by it, and each one is a request.
	const blockSize = 128 << 10
	*out = fuse.Attr{
		Ino: m.inodes.stored(info.ID), Size: uint64(info.Size), Blocks: info.Blocks, Blksize: blockSize,
		Mode: info.Mode, Nlink: info.Links, Owner: fuse.Owner{Uid: info.UID, Gid: info.GID}, Rdev: info.Rdev,
	}
	if info.IsDir() {
		out.Blksize = 4096
	}
	out.Atime, out.Atimensec = splitTime(info.Atime)
	out.Mtime, out.Mtimensec = splitTime(info.Mtime)
	out.Ctime, out.Ctimensec = splitTime(info.Ctime)
}

// describe fills in n's attributes, and returns how long the kernel may keep them.
func (m *mount) describe(n *node, out *fuse.Attr) time.Duration {
	f := n.file
	info := f.info
	if n.raw && len(n.handles) > 0 && f.isRegular() {
		// A save may have replaced the file since it was opened.
		if pinned, err := n.handles[0].own.Stat(); err == nil {
			info = pinned
		}
	}
	m.storedAttr(&info, out)
	if !n.raw {
		m.showView(f, out)
	}
	n.tell(int64(out.Size))
	n.stored = f.info.Size
	timeout := m.timeout(f)
	if f.writers+f.rawWriters > 0 || f.frozen || n.endedShort() || !n.raw && m.looksDifferent(f) && !m.leases.grant(n) {
		timeout = 0
	}
	// Where changes go unreported, a first read could otherwise bring new text to a program that goes by the old size.
	if m.noOpen && timeout == unwatchedTimeout && f.isRegular() && n.paged != f.epoch {
		timeout = 0
	}
	n.leased = n.leased || timeout > 0 // the kernel may drop this reply, and go on by an earlier one
	return timeout
}

func (m *mount) showView(f *file, out *fuse.Attr) {
	out.Ino = m.inodes.view(f.info.ID)
	switch f.kind {
	case unix.S_IFLNK:
		if target, err := m.target(f, false); err == nil {
			out.Size, f.retargeted = uint64(len(target)), int64(len(target)) != f.info.Size
		}
	case unix.S_IFREG:
		if out.Size = uint64(f.size()); f.twoFaced() {
			out.Blocks = (out.Size + 511) / 512 // or cp and tar would look for holes
		}
		if f.staged() {
			out.Mtime, out.Mtimensec = splitTime(f.stage.mtime)
		}
	}
}

// looksDifferent reports whether git must not see the attributes of f's view.
func (m *mount) looksDifferent(f *file) bool {
	return f.retargeted || f.isRegular() && (f.twoFaced() || m.inodes.view(f.info.ID) != m.inodes.stored(f.info.ID))
}

// timeout is long for a file whose changes inotify reports.
func (m *mount) timeout(f *file) time.Duration {
	if f.isDir() {
		return m.entryTimeout(f)
	}
	// A change through another hard link is reported in that link's folder.
	if f.info.Links == 1 && (f.record != nil || !f.isRegular()) && m.inWatchedFolder(f) {
		return watchedTimeout
	}
	return unwatchedTimeout
}

// entryTimeout is for the names in dir.
func (m *mount) entryTimeout(dir *file) time.Duration {
	if m.src.Root == nil || m.watcher.watches(dir) {
		return watchedTimeout
	}
	return unwatchedTimeout
}

// inWatchedFolder goes by f's first name.
func (m *mount) inWatchedFolder(f *file) bool {
	l, ok := m.linkOf(f)
	return ok && m.entryTimeout(l.dir) == watchedTimeout
}

func (m *mount) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	n := m.node(in.NodeId)
	f := n.file
	f.mu.Lock()
	defer f.mu.Unlock()
	// git is told what the kernel would have told it, had the lease not been withdrawn.
	forHandle := in.Flags()&fuse.FUSE_GETATTR_FH != 0
	if !n.raw && !forHandle && len(n.handles) == 0 && f.rawWriters == 0 && m.callers.isScanning(in.Pid) && m.timeout(f) == watchedTimeout && m.looksDifferent(f) {
		if answered, err := m.statForRaw(n, m.identifyAgain(in.Pid), out); answered {
			return statusOf(err)
		}
	}
	err := m.lookAnew(n, in.Pid, func() error {
		n.hushed = true
		defer m.unhush(n, true)
		if n.raw {
			return m.refresh(f)
		}
		return m.look(f)
	})
	// A file that is gone keeps its last attributes for those who are reading it.
	if retried := m.retries.isRetry(in.Pid, f, false); err != nil && len(n.handles) == 0 && (!errors.Is(err, errStale) || !forHandle && !retried && (!m.noOpen || f.settled())) {
		return m.failOrRetry(in.Pid, false, err)
	}
	m.thaw(f, in.Pid)
	if !n.raw && !forHandle && m.looksDifferent(f) {
		if answered, err := m.statForRaw(n, m.identifyAgain(in.Pid), out); answered {
			return statusOf(err)
		}
	}
	out.SetTimeout(m.describe(n, &out.Attr))
	n.inform(in.Pid)
	return fuse.OK
}

// statForRaw answers a program that gets stored bytes when it has reached the
// view node through a cached name.
func (m *mount) statForRaw(n *node, who *caller, out *fuse.AttrOut) (answered bool, err error) {
	f := n.file
	m.noteSandbox(f, who)
	if !who.raw || f.frozen || len(n.handles) > 0 && m.hasStream(who.pid, f) {
		return false, nil
	}
	if m.leases.canAnswerAside && (n.told == f.size() || f.stage != nil || !f.twoFaced()) {
		// The kernel passes on, but does not keep, a reply that a notification
		// overtook. So git sees the stored size, and the node keeps its pages.
		m.notifier.dropAttributes(n.id)
		m.storedAttr(&f.info, &out.Attr)
		return true, nil
	}
	if !f.twoFaced() || m.freezeIfBound(f, who.pid) {
		return false, nil
	}
	if l, ok := m.linkOf(f); ok && m.noOpen {
		// After an open that the kernel did not report, it cannot look again; the next run must.
		m.notifier.dropEntry(l.dir.view.id, l.view)
	}
	return true, errStale
}

// target returns a symbolic link's target, as stored or as the view shows it.
func (m *mount) target(f *file, stored bool) (string, error) {
	target, err := at(m, f, m.src.Readlink)
	if err != nil && f.lastTarget != "" {
		target, err = f.lastTarget, nil
	}
	if err != nil || stored {
		return target, err
	}
	own, _ := m.pathOf(f)
	return m.src.ViewTarget(path.Dir(own), target), nil
}

func (m *mount) Readlink(_ <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	f := m.node(in.NodeId).file
	f.mu.Lock()
	defer f.mu.Unlock()
	target, err := m.target(f, m.identify(in.Pid).raw)
	return []byte(target), statusOf(err)
}

func (m *mount) Access(_ <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	f := m.node(in.NodeId).file
	if f.isDir() {
		m.identify(in.Pid) // a git whose repository lies elsewhere announces itself by chdir
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if m.src.Root == nil {
		if in.Mask&fuse.X_OK != 0 && f.info.Mode&0o111 == 0 {
			return fuse.EACCES
		}
		return fuse.OK
	}
	open, err := m.refer(f)
	if err != nil {
		return statusOf(err)
	}
	defer open.Close()
	return statusOf(open.Access(in.Mask))
}

func (m *mount) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	st, err := m.src.Statfs()
	out.FromStatfsT(&st)
	return statusOf(err)
}
