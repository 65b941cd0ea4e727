//go:build linux

package fusefs

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

const errNoAttribute = unix.Errno(fuse.ENOATTR)

func (m *mount) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, name string, dest []byte) (uint32, fuse.Status) {
	f := m.node(in.NodeId).file
	if !strings.HasPrefix(name, control.XattrPrefix) {
		if m.src.Root == nil {
			return 0, fuse.ENOATTR
		}
		return m.readXattr(f, func(open *source.Handle) (int, error) { return open.GetXattr(name, dest) })
	}
	value, err := m.ownXattr(f, name)
	if err == nil && copy(dest, value) < len(value) {
		err = unix.ERANGE
	}
	return uint32(len(value)), statusOf(err)
}

func (m *mount) ownXattr(f *file, name string) (string, error) {
	path, _ := m.pathOf(f)
	switch {
	case name == control.XattrStored:
		return path, nil
	case name == control.XattrRefusal:
		if reason, ok := m.refusals.Get(path); ok {
			return reason, nil
		}
	case name == control.XattrEncoding && f.isRegular():
		f.mu.Lock()
		defer f.mu.Unlock()
		if err := m.refresh(f); err != nil {
			return "", err
		}
		if err := m.measure(f); err != nil {
			return "", err
		}
		return f.record.EncodingName(), nil
	case name == control.XattrStatus && f == m.root:
		status := control.Status{Source: records.Text(m.src.Path), PID: os.Getpid(), Options: m.options}
		status.Options.StateDir, status.Options.LogPath = records.Text(m.options.StateDir), records.Text(m.options.LogPath)
		text, err := json.Marshal(status)
		return string(text), err
	case name == control.XattrSync && f == m.root:
		return "", m.catchUp()
	}
	return "", errNoAttribute
}

func (m *mount) readXattr(f *file, read func(*source.Handle) (int, error)) (uint32, fuse.Status) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	open, err := m.refer(f)
	if err != nil {
		return 0, statusOf(err)
	}
	defer open.Close()
	size, err := read(open)
	return uint32(max(size, 0)), statusOf(err)
}

func (m *mount) ListXAttr(_ <-chan struct{}, in *fuse.InHeader, dest []byte) (uint32, fuse.Status) {
	if m.src.Root == nil {
		return 0, fuse.OK
	}
	return m.readXattr(m.node(in.NodeId).file, func(open *source.Handle) (int, error) { return open.ListXattr(dest) })
}

func (m *mount) SetXAttr(_ <-chan struct{}, in *fuse.SetXAttrIn, name string, value []byte) fuse.Status {
	return m.changeXattr(in.NodeId, name, func(open *source.Handle) error { return open.SetXattr(name, value, int(in.Flags)) })
}

func (m *mount) RemoveXAttr(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return m.changeXattr(in.NodeId, name, func(open *source.Handle) error { return open.RemoveXattr(name) })
}

func (m *mount) changeXattr(id uint64, name string, change func(*source.Handle) error) fuse.Status {
	if strings.HasPrefix(name, control.XattrPrefix) {
		return fuse.EPERM
	}
	f := m.node(id).file
	f.mu.Lock()
	defer f.mu.Unlock()
	return statusOf(m.retouch(f, change))
}
