package archive

import (
	"io"
	"io/fs"
	"strings"
	"syscall"
)

// maxLinks is how many symbolic links one lookup follows, as on Linux.
const maxLinks = 40

// Open opens a file or folder. A file is a [*File].
func (a *FS) Open(name string) (fs.File, error) {
	n, err := a.find("open", name, true)
	switch {
	case err != nil:
		return nil, err
	case n.IsDir():
		return &folder{n, n.listing}, nil
	case n.Err != nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: n.Err}
	default:
		return &File{io.NewSectionReader(content{a, n.ino, true}, 0, n.size), n.info, a}, nil
	}
}

// Stat describes an entry, or what it points to if it is a link.
func (a *FS) Stat(name string) (fs.FileInfo, error) { return describe(a.find("stat", name, true)) }

// Lstat describes an entry itself.
func (a *FS) Lstat(name string) (fs.FileInfo, error) { return describe(a.find("lstat", name, false)) }

func describe(n *node, err error) (fs.FileInfo, error) {
	if err != nil {
		return nil, err
	}
	return n.info, nil
}

// ReadDir lists a folder, sorted by name.
func (a *FS) ReadDir(name string) ([]fs.DirEntry, error) {
	n, err := a.find("readdir", name, true)
	if err != nil {
		return nil, err
	}
	if !n.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: syscall.ENOTDIR}
	}
	return dirEntries(n.listing), nil
}

// ReadLink returns a link's target.
func (a *FS) ReadLink(name string) (string, error) {
	n, err := a.find("readlink", name, false)
	if err != nil {
		return "", err
	}
	if !n.isLink() {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: syscall.EINVAL}
	}
	return n.target, nil
}

func (a *FS) find(op, name string, followLast bool) (*node, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	x, err := a.index.acquire()
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: err}
	}
	defer a.index.release()
	n, err := x.nodes[0].resolve(name, followLast)
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return n, nil
}

// resolve walks path from n.
func (n *node) resolve(path string, followLast bool) (*node, error) {
	links := 0
	for more := true; more; {
		if !n.IsDir() {
			return nil, syscall.ENOTDIR
		}
		var name string
		name, path, more = strings.Cut(path, "/")
		next := n.step(name)
		switch {
		case next == nil:
			return nil, syscall.ENOENT
		case !next.isLink() || !more && !followLast:
			n = next
		case strings.HasPrefix(next.target, "/"):
			return nil, syscall.ENOENT
		case links == maxLinks:
			return nil, syscall.ELOOP
		case more:
			path, links = next.target+"/"+path, links+1
		default:
			path, links, more = next.target, links+1, true
		}
	}
	return n, nil
}

func (n *node) step(name string) *node {
	switch name {
	case "", ".":
		return n
	case "..":
		return n.parent
	default:
		return n.children[name]
	}
}

type folder struct {
	node   *node
	unread []*node
}

func (f *folder) Stat() (fs.FileInfo, error) { return f.node.info, nil }

func (*folder) Close() error { return nil }

func (f *folder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.node.path(), Err: syscall.EISDIR}
}

func (f *folder) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.unread) {
		count = len(f.unread)
	}
	entries := dirEntries(f.unread[:count])
	f.unread = f.unread[count:]
	return entries, nil
}
