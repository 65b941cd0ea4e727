//go:build linux

package fusefs

import (
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/fusefs/view"
	"github.com/utf8fs/utf8fs/records"
)

func (m *mount) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, name string, dest []byte) (uint32, fuse.Status) {
	n := m.node(in.NodeId)
	if !strings.HasPrefix(name, control.XattrPrefix) {
		return n.readXattr(fuse.ENOATTR, func(open *source.Handle) (int, error) { return open.GetXattr(name, dest) })
	}
	if request, ok := strings.CutPrefix(name, control.XattrCommand); ok {
		return 0, statusOf(m.startCommand(in, request))
	}
	value, err := n.ownXattr(in.Pid, name)
	if err == nil && copy(dest, value) < len(value) {
		err = unix.ERANGE
	}
	return uint32(len(value)), statusOf(err)
}

// startCommand is for the server's own user alone, as the command runs with the server's rights.
func (m *mount) startCommand(in *fuse.InHeader, request string) error {
	if m.host.Command == nil || int(in.Uid) != os.Geteuid() {
		return unix.EPERM
	}
	return m.host.Command(int(in.Pid), request)
}

func (n *node) ownXattr(thread uint32, name string) (string, error) {
	f := n.file
	switch {
	case name == control.XattrStored:
		path, _ := f.Path()
		return path, nil
	case name == control.XattrRefusal:
		if reason, ok := f.LastRefusal(); ok {
			return reason, nil
		}
	case name == control.XattrEncoding && f.IsRegular():
		n.Lock()
		defer n.Unlock()
		return f.Encoding()
	case name == control.XattrUsual && f.IsDir():
		path, _ := f.Path()
		if usual := n.m.src.LegacyIn(path); usual != nil {
			return usual.Name(), nil
		}
	case name == control.XattrParent && f.IsDir():
		return asJSON(answerOf(n.m.callers.Identify(caller.PID(thread).Parent())))
	case f.IsDir(): // a sandbox may show a folder without the root
		n.m.identify(thread) // raw shows itself so
		return n.m.mountXattr(name)
	}
	return "", unix.ENODATA
}

func asJSON[T control.Status | control.Answer](value T) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

func (m *mount) mountXattr(name string) (string, error) {
	if command, ok := strings.CutPrefix(name, control.XattrProgram); ok && strings.TrimSpace(command) != "" {
		return asJSON(answerOf(m.callers.Named(strings.Fields(command))))
	}
	if id, ok := strings.CutPrefix(name, control.XattrProcess); ok {
		pid, err := strconv.ParseUint(id, 10, 32)
		if err != nil || !caller.PID(pid).Runs() {
			return "", unix.ESRCH
		}
		return asJSON(answerOf(m.callers.Identify(caller.PID(pid))))
	}
	switch name {
	case control.XattrStatus:
		status := control.Status{Source: records.Text(m.src.Path), PID: os.Getpid(), Options: m.options}
		status.Options.StateDir, status.Options.LogPath = records.Text(m.options.StateDir), records.Text(m.options.LogPath)
		return asJSON(status)
	case control.XattrSync:
		return "", m.catchUp()
	}
	return "", unix.ENODATA
}

// catchUp returns when the mount shows all that has changed so far.
func (m *mount) catchUp() error {
	err := m.view.CatchUp(func(f *view.File) bool { return inodeOf(f).view.Leased() })
	m.view.Each(func(f *view.File) { inodeOf(f).view.Hurry() })
	m.cache.Wait()
	return err
}

// readXattr answers with none for an archive's entry.
func (n *node) readXattr(none fuse.Status, read func(*source.Handle) (int, error)) (uint32, fuse.Status) {
	n.file.Mutex().RLock()
	defer n.file.Mutex().RUnlock()
	var size int
	err := n.file.Inspect(func(open *source.Handle) (err error) {
		size, err = read(open)
		return err
	})
	if errors.Is(err, unix.EROFS) {
		return 0, none
	}
	return uint32(max(size, 0)), statusOf(err)
}

func (m *mount) ListXAttr(_ <-chan struct{}, in *fuse.InHeader, dest []byte) (uint32, fuse.Status) {
	return m.node(in.NodeId).readXattr(fuse.OK, func(open *source.Handle) (int, error) { return open.ListXattr(dest) })
}

func (m *mount) SetXAttr(_ <-chan struct{}, in *fuse.SetXAttrIn, name string, value []byte) fuse.Status {
	return m.node(in.NodeId).changeXattr(name, func(open *source.Handle) error { return open.SetXattr(name, value, int(in.Flags)) })
}

func (m *mount) RemoveXAttr(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return m.node(in.NodeId).changeXattr(name, func(open *source.Handle) error { return open.RemoveXattr(name) })
}

func (n *node) changeXattr(name string, change func(*source.Handle) error) fuse.Status {
	if strings.HasPrefix(name, control.XattrPrefix) {
		return fuse.EPERM
	}
	n.Lock()
	defer n.Unlock()
	return statusOf(n.file.Retouch(change))
}
