//go:build linux

package fusefs

import (
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

func (m *mount) SetAttr(_ <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	n := m.node(in.NodeId)
	f := n.file
	f.mu.Lock()
	defer f.mu.Unlock()
	n.leased = false // the reply replaces what the kernel holds, unless it is an error
	var err error
	if f.data == nil {
		err = m.refresh(f)
	}
	if size, ok := in.GetSize(); ok && err == nil {
		m.dropPrivileges(f, in.Valid&fuse.FATTR_KILL_SUIDGID != 0)
		err = m.setSize(n, in, int64(size))
	}
	if err == nil {
		err = m.setMetadata(f, in)
	}
	if err == nil && !f.staged() {
		if in.Valid&fuse.FATTR_SIZE != 0 {
			m.reobserve(f)
		}
		if errors.Is(m.measure(f), errStale) { // any other error comes when it is opened
			_ = m.look(f) // the change stands even if the file is gone
		}
	}
	if err != nil {
		m.overtake(n)
		return statusOf(err)
	}
	out.SetTimeout(m.describe(n, &out.Attr))
	return fuse.OK
}

// setSize without a handle, as from truncate(2), is a whole save.
func (m *mount) setSize(n *node, in *fuse.SetAttrIn, size int64) error {
	if number, ok := in.GetFh(); ok {
		return m.truncate(m.handles.get(number), size)
	}
	who := m.identifyOpener(&in.InHeader)
	n.file.awaitWriting(who)
	h, err := m.open(n, who, unix.O_WRONLY)
	if err != nil {
		return err
	}
	defer m.release(h)
	if err := m.truncate(h, size); err != nil {
		return err
	}
	return m.flush(h, in.Pid, func() bool { return true })
}

func timeToSet(valid, given, now uint32, seconds uint64, nanos uint32) source.Time {
	switch {
	case valid&given == 0:
		return source.Unchanged
	case valid&now != 0:
		return source.Now
	}
	return source.Time(time.Unix(int64(seconds), int64(nanos)).UnixNano())
}

func (m *mount) setMetadata(f *file, in *fuse.SetAttrIn) error {
	atime := timeToSet(in.Valid, fuse.FATTR_ATIME, fuse.FATTR_ATIME_NOW, in.Atime, in.Atimensec)
	mtime := timeToSet(in.Valid, fuse.FATTR_MTIME, fuse.FATTR_MTIME_NOW, in.Mtime, in.Mtimensec)
	setsTimes := atime != source.Unchanged || mtime != source.Unchanged
	switch {
	case mtime == source.Now && (in.Valid&fuse.FATTR_SIZE != 0 || f.staged()):
		setsTimes = false // storing sets it
	case setsTimes && f.staged():
		// cp -p sets the times before its close stores the text.
		if f.stage.times, setsTimes = &[2]source.Time{atime, mtime}, false; mtime != source.Unchanged {
			f.stage.mtime = int64(mtime)
		}
	}
	uid, setsUser := in.GetUID()
	gid, setsGroup := in.GetGID()
	mode, setsMode := in.GetMode()
	if !setsTimes && !setsUser && !setsGroup && !setsMode {
		return nil
	}
	return m.retouch(f, func(open *source.Handle) (err error) {
		if setsUser || setsGroup {
			err = open.Chown(int(int32(uid)), int(int32(gid)))
		}
		if setsMode && err == nil {
			err = open.Chmod(mode)
		}
		if setsTimes && err == nil {
			err = open.SetTimes(atime, mtime)
		}
		return err
	})
}

// retouch changes f's metadata in a way that no save mistakes for a change behind the mount.
func (m *mount) retouch(f *file, change func(*source.Handle) error) error {
	if f.stage != nil {
		defer m.reobserve(f)
		return f.stage.save.Retouch(change)
	}
	open, err := m.refer(f)
	if err != nil {
		return err
	}
	err = change(open)
	if info, failed := open.Stat(); failed == nil && info.Ino == f.info.Ino {
		m.observe(f, info, true)
	}
	return errors.Join(err, open.Close())
}
