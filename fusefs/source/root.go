package source

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Root is a folder tree. Every path is resolved from the root's descriptor
// without following links, so nothing can lead an operation outside. Errors
// are bare errno values.
type Root struct {
	dir *Handle
	// foreign is set once a file has turned out to be another user's.
	foreign atomic.Bool
	// byPath says that the server of the file system knows open files by their paths.
	byPath bool
}

var _ Tree = (*Root)(nil)

// OpenRoot opens the tree at path.
func OpenRoot(path string) (*Root, error) {
	dir, err := openAt(unix.AT_FDCWD, path, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	noteTimestamps(dir)
	return &Root{dir: dir, byPath: isNineP(dir)}, nil
}

// Close releases the root.
func (r *Root) Close() error { return r.dir.Close() }

// walk opens name one component at a time, where the kernel cannot confine a whole path.
func (r *Root) walk(name string, flags int) (*Handle, error) {
	dir := r.dir
	for {
		first, rest, more := strings.Cut(name, "/")
		if first == ".." {
			return nil, unix.EXDEV
		}
		step := flags
		if more {
			step = openPathOnly | unix.O_DIRECTORY
		}
		next, err := openAt(dir.fd, first, step, 0)
		if dir != r.dir {
			_ = dir.Close()
		}
		if err != nil || !more {
			return next, err
		}
		dir, name = next, rest
	}
}

// Refer opens any kind of file for its metadata alone.
func (r *Root) Refer(path string) (*Handle, error) { return r.open(path, openPathOnly) }

// OpenFile opens a regular file with the given open(2) flags.
func (r *Root) OpenFile(path string, flags int) (*Handle, error) {
	// O_NONBLOCK: the file may have been swapped for a FIFO.
	flags |= unix.O_NONBLOCK | unix.O_NOCTTY
	// A stat has to read the file, and should not count as an access. Only the owner may ask for that.
	if !r.foreign.Load() {
		if file, err := r.open(path, flags|noAccessTime); !errors.Is(err, unix.EPERM) {
			return r.own(file, err)
		}
	}
	file, err := r.open(path, flags)
	if err == nil {
		r.foreign.Store(true)
	}
	return r.own(file, err)
}

// own passes on the result of opening a file of this tree.
func (r *Root) own(file *Handle, err error) (*Handle, error) {
	if err == nil {
		file.root = r
	}
	return file, err
}

// OpenDir opens a folder.
func (r *Root) OpenDir(path string) (*Handle, error) {
	return r.open(path, unix.O_RDONLY|unix.O_DIRECTORY)
}

// Open implements [Tree].
func (r *Root) Open(path string) (File, error) {
	file, err := r.OpenFile(path, unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat implements [Tree].
func (r *Root) Stat(path string) (Info, error) {
	if !strings.Contains(path, "/") && path != ".." {
		return statAt(r.dir.fd, path)
	}
	file, err := r.Refer(path)
	if err != nil {
		return Info{}, err
	}
	defer file.Close()
	return file.Stat()
}

// Readlink implements [Tree].
func (r *Root) Readlink(path string) (string, error) {
	at, err := r.Locate(path)
	if err != nil {
		return "", err
	}
	defer at.Close()
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(at.dir.fd, at.name, target)
	if err != nil {
		return "", err
	}
	return string(target[:n]), nil
}

// List implements [Tree]. It leaves out the temp files of saves.
func (r *Root) List(path string) ([]Entry, error) {
	dir, err := r.OpenDir(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	all, err := readEntries(dir)
	if err != nil {
		return nil, err
	}
	entries := all[:0]
	for _, e := range all {
		if e.Name == "." || e.Name == ".." || IsTemp(e.Name) {
			continue
		}
		if e.Type == 0 { // some file systems do not say
			if info, err := statAt(dir.fd, e.Name); err == nil {
				e.Type = info.Type()
			}
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// Place is a name in an open folder. It stays valid when the folder is moved.
type Place struct {
	root *Root
	dir  *Handle
	name string
	// Path is where the place was when it was located.
	Path string
}

// Locate returns the place at a path, whose folder must exist.
func (r *Root) Locate(name string) (*Place, error) {
	if path.Base(name) == ".." {
		return nil, unix.EXDEV
	}
	dir, err := r.open(path.Dir(name), openPathOnly|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return &Place{r, dir, path.Base(name), name}, nil
}

// Close releases the place's folder. A nil place is fine.
func (p *Place) Close() error {
	if p == nil {
		return nil
	}
	return p.dir.Close()
}

func (p *Place) sibling(name string) *Place {
	return &Place{p.root, p.dir, name, path.Join(path.Dir(p.Path), name)}
}

// Dir returns the folder, which is valid until the place is closed.
func (p *Place) Dir() *Handle { return p.dir }

// Stat describes what is at the place.
func (p *Place) Stat() (Info, error) { return statAt(p.dir.fd, p.name) }

// Open opens or creates the file at the place.
func (p *Place) Open(flags int, mode uint32) (*Handle, error) {
	return p.root.own(openAt(p.dir.fd, p.name, flags|unix.O_NONBLOCK|unix.O_NOCTTY, mode))
}

// Create makes a file that must not exist, and opens it for reading and writing.
func (p *Place) Create(mode uint32) (*Handle, error) {
	return p.Open(unix.O_RDWR|unix.O_CREAT|unix.O_EXCL|noAccessTime, mode)
}

// Refer opens any kind of file for its metadata alone.
func (p *Place) Refer() (*Handle, error) { return openAt(p.dir.fd, p.name, openPathOnly, 0) }

// Mkdir makes a folder.
func (p *Place) Mkdir(mode uint32) error { return unix.Mkdirat(p.dir.fd, p.name, mode) }

// Symlink makes a symbolic link.
func (p *Place) Symlink(target string) error { return unix.Symlinkat(target, p.dir.fd, p.name) }

// Unlink removes a file.
func (p *Place) Unlink() error { return unix.Unlinkat(p.dir.fd, p.name, 0) }

// Rmdir removes an empty folder.
func (p *Place) Rmdir() error { return unix.Unlinkat(p.dir.fd, p.name, unix.AT_REMOVEDIR) }

// Link gives an open file a name at the place.
func (p *Place) Link(file *Handle) error {
	return unix.Linkat(unix.AT_FDCWD, file.selfPath(), p.dir.fd, p.name, unix.AT_SYMLINK_FOLLOW)
}

// SyncDir makes the place's folder entry durable.
func (p *Place) SyncDir() error {
	dir, err := openAt(p.dir.fd, ".", unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if errors.Is(err, unix.EACCES) {
		return nil // a folder that cannot be read cannot be synced
	} else if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOTSUP) {
		return err
	}
	return nil // some shares sync only files
}

// MkdirAll makes a folder and those above it.
func (r *Root) MkdirAll(dir string, mode uint32) error {
	if _, err := r.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := r.MkdirAll(path.Dir(dir), mode); err != nil {
		return err
	}
	at, err := r.Locate(dir)
	if err != nil {
		return err
	}
	defer at.Close()
	return at.Mkdir(mode)
}
