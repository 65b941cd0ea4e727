package source

import (
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/records"
)

// archiveTree shows an archive as a Tree whose files belong to the user.
type archiveTree struct {
	*archive.FS
	file io.Closer
	// identity tells it from the other archives of its source. It is 0 for one that is the source.
	identity uint64
	born     int64
	uid, gid uint32
}

// id puts part of the identity above the entry's number, which has 22 bits, so that inode
// numbers differ between archives even where the device is not shown.
func (a *archiveTree) id(ino archive.Ino) records.ID {
	const identityBits = 1<<47 - 1<<22
	return records.ID{Dev: a.identity, Ino: a.identity&identityBits | uint64(ino), Birth: a.born}
}

func (a *archiveTree) Close() error { return errors.Join(a.FS.Close(), a.file.Close()) }

func (a *archiveTree) describe(entry fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, err
	}
	ino, _ := entry.Sys().(archive.Ino)
	mtime := entry.ModTime().UnixNano()
	info := Info{
		Version: records.Version{ID: a.id(ino), Size: entry.Size(), Mtime: mtime, Ctime: mtime},
		Mode:    unix.S_IFREG, Links: 1, UID: a.uid, GID: a.gid, Blocks: uint64(entry.Size()+511) / 512, Atime: mtime,
	}
	switch {
	case entry.IsDir():
		info.Mode = unix.S_IFDIR
	case entry.Mode()&fs.ModeSymlink != 0:
		info.Mode = unix.S_IFLNK
	}
	info.Mode |= uint32(entry.Mode().Perm())
	return info, nil
}

func (a *archiveTree) Stat(path string) (Info, error) { return a.describe(a.Lstat(path)) }

func (a *archiveTree) Readlink(path string) (string, error) { return a.ReadLink(path) }

func (a *archiveTree) List(path string) ([]Entry, error) {
	list, err := a.ReadDir(path)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(list))
	for i, entry := range list {
		info, err := a.describe(entry.Info())
		if err != nil {
			return nil, err
		}
		entries[i] = Entry{entry.Name(), info.Ino, info.Type()}
	}
	return entries, nil
}

func (a *archiveTree) Open(path string) (File, error) {
	file, err := a.FS.Open(path)
	if err != nil {
		return nil, err
	}
	data, ok := file.(*archive.File)
	if !ok {
		return nil, errors.Join(unix.EISDIR, file.Close())
	}
	info, err := a.describe(file.Stat())
	return &archiveFile{data, info}, err
}

var _ records.Packed = (*archiveFile)(nil)

type archiveFile struct {
	*archive.File
	info Info
}

func (f *archiveFile) Stat() (Info, error) { return f.info, nil }
