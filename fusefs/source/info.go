package source

import (
	"io"
	"io/fs"
	"path"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

// Info is what stat says of a file. Times are in Unix nanoseconds.
type Info struct {
	records.Version
	Mode, Links, UID, GID, Rdev uint32
	Blocks                      uint64
	Atime                       int64
}

// Type returns the S_IFMT bits of the mode.
func (i *Info) Type() uint32 { return i.Mode & unix.S_IFMT }

// IsDir reports whether the file is a folder.
func (i *Info) IsDir() bool { return i.Type() == unix.S_IFDIR }

// IsRegular reports whether the file is a regular one.
func (i *Info) IsRegular() bool { return i.Type() == unix.S_IFREG }

// Permissions returns the mode without its type.
func (i *Info) Permissions() uint32 { return i.Mode &^ unix.S_IFMT }

// Same compares more than the versions, since two changes can share a Ctime, and a stat can fall inside one.
func (i *Info) Same(j *Info) bool {
	return i.Version == j.Version && i.Mode == j.Mode && i.Links == j.Links && i.UID == j.UID && i.GID == j.GID
}

// Entry is one name in a folder.
type Entry struct {
	Name string
	Ino  uint64
	// Type has the S_IFMT bits of the mode.
	Type uint32
}

func goType(mode uint32) fs.FileMode {
	switch mode & unix.S_IFMT {
	case unix.S_IFREG:
		return 0
	case unix.S_IFDIR:
		return fs.ModeDir
	case unix.S_IFLNK:
		return fs.ModeSymlink
	}
	return fs.ModeIrregular
}

// treeFS shows a Tree as an fs.FS. Its Open takes regular files only.
type treeFS struct{ tree Tree }

var (
	_ fs.StatFS    = treeFS{}
	_ fs.ReadDirFS = treeFS{}
)

func (t treeFS) Open(name string) (fs.File, error) {
	file, err := t.tree.Open(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &treeFile{io.NewSectionReader(file, 0, 1<<62), file, name}, nil
}

func (t treeFS) Stat(name string) (fs.FileInfo, error) {
	info, err := t.tree.Stat(name)
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	return &fileInfo{name, info}, nil
}

func (t treeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := t.tree.List(name)
	if err != nil {
		return nil, &fs.PathError{Op: "list", Path: name, Err: err}
	}
	list := make([]fs.DirEntry, len(entries))
	for i, entry := range entries {
		list[i] = &dirEntry{t, name, entry}
	}
	return list, nil
}

type treeFile struct {
	*io.SectionReader
	file File
	name string
}

func (f *treeFile) Close() error { return f.file.Close() }

func (f *treeFile) Stat() (fs.FileInfo, error) {
	info, err := f.file.Stat()
	return &fileInfo{f.name, info}, err
}

type fileInfo struct {
	path string
	info Info
}

var _ records.Versioned = (*fileInfo)(nil)

func (i *fileInfo) Name() string             { return path.Base(i.path) }
func (i *fileInfo) Size() int64              { return i.info.Size }
func (i *fileInfo) Mode() fs.FileMode        { return goType(i.info.Mode) | fs.FileMode(i.info.Mode).Perm() }
func (i *fileInfo) ModTime() time.Time       { return time.Unix(0, i.info.Mtime) }
func (i *fileInfo) IsDir() bool              { return i.info.IsDir() }
func (i *fileInfo) Sys() any                 { return &i.info }
func (i *fileInfo) Version() records.Version { return i.info.Version }

type dirEntry struct {
	fsys  treeFS
	dir   string
	entry Entry
}

func (e *dirEntry) Name() string               { return e.entry.Name }
func (e *dirEntry) IsDir() bool                { return e.Type().IsDir() }
func (e *dirEntry) Type() fs.FileMode          { return goType(e.entry.Type) }
func (e *dirEntry) Info() (fs.FileInfo, error) { return e.fsys.Stat(path.Join(e.dir, e.entry.Name)) }
