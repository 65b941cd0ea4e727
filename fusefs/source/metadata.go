package source

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

// Metadata is what a file has beside its content. ACLs are among the xattrs.
type Metadata struct {
	info   Info
	xattrs map[string]string
}

// Metadata reads it from a file that is open for reading or writing, and that info describes.
func (h *Handle) Metadata(info Info) (*Metadata, error) {
	xattrs, err := h.xattrs()
	return &Metadata{info, xattrs}, err
}

// Restore gives a file all of the metadata that the user may set, times included.
func (m *Metadata) Restore(file *Handle) error {
	has, err := file.Stat()
	if err != nil {
		return err
	}
	if m.giveTo(file, &has) != nil { // only root may give a file away
		mine := *m
		mine.info.UID, mine.info.GID = has.UID, has.GID
		err = mine.giveTo(file, &has)
	}
	return errors.Join(err, file.SetTimes(Time(m.info.Atime), Time(m.info.Mtime)))
}

// giveTo sets the mode last, since a change of owner or ACL alters it.
func (m *Metadata) giveTo(file *Handle, has *Info) error {
	if has.UID != m.info.UID || has.GID != m.info.GID {
		if err := file.Chown(int(m.info.UID), int(m.info.GID)); err != nil {
			return err
		}
	}
	inherited, err := file.xattrs()
	if err != nil {
		return err
	}
	for name := range inherited {
		if _, ok := m.xattrs[name]; !ok {
			if err := file.RemoveXattr(name); err != nil {
				return err
			}
		}
	}
	for name, value := range m.xattrs {
		if has, ok := inherited[name]; !ok || has != value {
			if err := file.SetXattr(name, []byte(value), 0); err != nil {
				return err
			}
		}
	}
	return file.Chmod(m.info.Permissions())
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
func (h *Handle) xattrs() (map[string]string, error) {
	size, err := unix.Flistxattr(h.fd, nil)
	if size <= 0 {
		if errors.Is(err, unix.ENOTSUP) {
			err = nil
		}
		return nil, err
	}
	const maxXattr = 64 << 10
	buf, all := make([]byte, maxXattr), map[string]string{}
	if size, err = unix.Flistxattr(h.fd, buf); err != nil {
		return nil, err
	}
	for name := range strings.FieldsFuncSeq(string(buf[:size]), func(r rune) bool { return r == 0 }) {
		n, err := unix.Fgetxattr(h.fd, name, buf)
		if err != nil {
			return nil, err
		}
		all[name] = string(buf[:n])
	}
	return all, nil
}
