package source

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/records"
)

// zipTree shows an archive as a Tree whose files belong to the user.
type zipTree struct {
	*archive.FS
	// stamp stands in for a device number, so that no two archives share an ID.
	stamp    int64
	uid, gid uint32
}

func (s *Source) openArchive(options records.Options, info fs.FileInfo) (Tree, error) {
	pins, err := s.State.Pins()
	if err != nil {
		return nil, err
	}
	hints := detect.Hints{Flag: options.Encoding, Exclude: options.Exclude}
	if pin := pins[s.Path]; pin != nil {
		hints.Flag = pin
	}
	var notices []records.Entry
	const maxNotices = 100
	fsys, err := archive.Open(s.Path, archive.Options{Hints: hints, Notice: func(entry, what string) {
		if len(notices) < maxNotices {
			notices = append(notices, records.Entry{Event: records.Notice, Reason: records.Archive, Path: entry, Message: what})
		}
	}})
	if err != nil {
		return nil, err
	}
	if len(notices) > 0 {
		_ = s.Log.Write(notices...) // reading goes on without a log
	}
	return &zipTree{fsys, info.ModTime().UnixNano(), uint32(os.Getuid()), uint32(os.Getgid())}, nil
}

func (z *zipTree) describe(entry fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, err
	}
	ino, _ := entry.Sys().(archive.Ino)
	mtime := entry.ModTime().UnixNano()
	info := Info{
		Version: records.Version{ID: records.ID{Ino: uint64(ino), Birth: z.stamp}, Size: entry.Size(), Mtime: mtime, Ctime: mtime},
		Mode:    unix.S_IFREG, Links: 1, UID: z.uid, GID: z.gid, Blocks: uint64(entry.Size()+511) / 512, Atime: mtime,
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

func (z *zipTree) Stat(path string) (Info, error) { return z.describe(z.Lstat(path)) }

func (z *zipTree) Readlink(path string) (string, error) { return z.ReadLink(path) }

func (z *zipTree) List(path string) ([]Entry, error) {
	list, err := z.ReadDir(path)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(list))
	for i, entry := range list {
		info, err := z.describe(entry.Info())
		if err != nil {
			return nil, err
		}
		entries[i] = Entry{entry.Name(), info.Ino, info.Type()}
	}
	return entries, nil
}

func (z *zipTree) Open(path string) (File, error) {
	file, err := z.FS.Open(path)
	if err != nil {
		return nil, err
	}
	data, ok := file.(*archive.File)
	if !ok {
		return nil, errors.Join(unix.EISDIR, file.Close())
	}
	info, err := z.describe(file.Stat())
	return &zipFile{data, info}, err
}

var _ records.Packed = (*zipFile)(nil)

type zipFile struct {
	*archive.File
	info Info
}

func (f *zipFile) Stat() (Info, error) { return f.info, nil }
