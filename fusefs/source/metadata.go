package source

import (
	"bytes"
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

// Metadata reads it from a file that is open for reading or writing, and that info describes.
func (h *Handle) Metadata(info Info) (*records.Metadata, error) {
	xattrs, err := h.xattrs()
	return &records.Metadata{Mode: info.Permissions(), UID: info.UID, GID: info.GID, Atime: info.Atime, Mtime: info.Mtime, Xattrs: xattrs}, err
}

// Restore gives the file all of the metadata that the user may set, times included.
func (h *Handle) Restore(m *records.Metadata) error {
	has, err := h.Stat()
	if err != nil {
		return err
	}
	if giveTo(h, m, &has) != nil { // only root may give a file away
		mine := *m
		mine.UID, mine.GID = has.UID, has.GID
		err = giveTo(h, &mine, &has)
	}
	return errors.Join(err, h.SetTimes(Time(m.Atime), Time(m.Mtime)))
}

// giveTo sets the mode last, since a change of owner or ACL alters it.
func giveTo(file *Handle, m *records.Metadata, has *Info) error {
	if has.UID != m.UID || has.GID != m.GID {
		if err := file.Chown(int(m.UID), int(m.GID)); err != nil {
			return err
		}
	}
	inherited, err := file.xattrs()
	if err != nil {
		return err
	}
	for name := range inherited {
		if _, ok := m.Xattrs[name]; !ok {
			if err := file.RemoveXattr(name); err != nil {
				return err
			}
		}
	}
	for name, value := range m.Xattrs {
		if has, ok := inherited[name]; !ok || !bytes.Equal(has, value) {
			if err := file.SetXattr(name, value, 0); err != nil {
				return err
			}
		}
	}
	return file.Chmod(m.Mode)
}

// Masked returns the mode for a new file in the folder. A default ACL takes the umask's place.
func (h *Handle) Masked(mode, umask uint32) uint32 {
	if mode&umask == 0 {
		return mode
	}
	if size, _ := h.GetXattr("system.posix_acl_default", nil); size > 0 {
		return mode
	}
	return mode &^ umask
}

// xattrs returns all the extended attributes of a file that is open for reading or writing.
func (h *Handle) xattrs() (map[string][]byte, error) {
	size, err := unix.Flistxattr(h.fd, nil)
	if size <= 0 {
		if errors.Is(err, unix.ENOTSUP) {
			err = nil
		}
		return nil, err
	}
	const maxXattr = 64 << 10
	buf, all := make([]byte, maxXattr), map[string][]byte{}
	if size, err = unix.Flistxattr(h.fd, buf); err != nil {
		return nil, err
	}
	for name := range strings.FieldsFuncSeq(string(buf[:size]), func(r rune) bool { return r == 0 }) {
		n, err := unix.Fgetxattr(h.fd, name, buf)
		if err != nil {
			return nil, err
		}
		all[name] = bytes.Clone(buf[:n])
	}
	return all, nil
}
