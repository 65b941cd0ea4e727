//go:build linux

package mounttest

import (
	"bytes"
	"context"
	"hash/fnv"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// driveNode is a file of a loopback that behaves as WSL2's /mnt/c is reported to. Names keep their case and
// match in any. Nothing is cached or reported, and there are no xattrs, birth times or O_TMPFILE. A node
// goes by the path that it was found at, so fstat fails once an open file has been renamed or removed.
type driveNode struct {
	fs.Inode
	path string
}

// driveVariable names the folder at which the drive shows the folder for temporary files.
const driveVariable = "MOUNTTEST_DRIVE"

// onDrive returns the path by which a temporary folder is reached as a source.
func onDrive(dir string) string {
	if drive := os.Getenv(driveVariable); drive != "" {
		return filepath.Join(drive, strings.TrimPrefix(dir, os.TempDir()))
	}
	return dir
}

// IsOnDrive reports whether this run has been started by [OnDrive].
func IsOnDrive() bool { return os.Getenv(driveVariable) != "" }

// OnDrive runs the tests that match one pattern and not the other in another
// process, with every source on a simulated Windows drive that this one serves.
func OnDrive(t *testing.T, run, skip string) {
	t.Helper()
	backing, drive := t.TempDir(), t.TempDir()
	server, err := mountDrive(backing, drive)
	Must(t, err)
	defer func() { Must(t, server.Unmount()) }()
	self, err := os.Executable()
	Must(t, err)
	cmd := exec.Command(self, "-test.v", "-test.run", run, "-test.skip", skip)
	cmd.Env = append(os.Environ(), "TMPDIR="+backing, driveVariable+"="+drive)
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS")) {
		t.Errorf("on a Windows drive: %v\n%s", err, progress.ReplaceAll(out, nil))
	}
}

func mountDrive(backing, dir string) (*fuse.Server, error) {
	options := fuse.MountOptions{
		DirectMount: os.Geteuid() == 0, DisableXAttrs: true, DisableReadDirPlus: true,
		DisabledCapabilities: fuse.CAP_PASSTHROUGH, ExtraCapabilities: fuse.CAP_DIRECT_IO_ALLOW_MMAP,
	}
	return fs.Mount(dir, &driveNode{path: backing}, &fs.Options{MountOptions: options, NullPermissions: true})
}

// child returns the path of the entry that a name matches, or else of a new one.
func (n *driveNode) child(name string) string {
	if _, err := os.Lstat(filepath.Join(n.path, name)); err != nil {
		entries, _ := os.ReadDir(n.path)
		for _, e := range entries {
			if strings.EqualFold(strings.ToValidUTF8(e.Name(), "/"), name) {
				return filepath.Join(n.path, e.Name())
			}
		}
	}
	return filepath.Join(n.path, name)
}

// enter answers with the node at a path, unless making it has failed.
func (n *driveNode) enter(ctx context.Context, path string, err error, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	var st syscall.Stat_t
	if err == nil {
		err = syscall.Lstat(path, &st)
	}
	if err != nil {
		return nil, fs.ToErrno(err)
	}
	out.FromStat(&st)
	generation := fnv.New64()
	_, _ = generation.Write([]byte(path))
	return n.NewInode(ctx, &driveNode{path: path}, fs.StableAttr{Mode: st.Mode, Ino: st.Ino, Gen: generation.Sum64()}), 0
}

func (n *driveNode) Lookup(ctx context.Context, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.enter(ctx, n.child(name), nil, out)
}

func (n *driveNode) Mkdir(ctx context.Context, name string, mode uint32, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.enter(ctx, n.child(name), syscall.Mkdir(n.child(name), mode), out)
}

func (n *driveNode) Symlink(ctx context.Context, target, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.enter(ctx, n.child(name), syscall.Symlink(target, n.child(name)), out)
}

func (n *driveNode) Link(ctx context.Context, target fs.InodeEmbedder, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	old, _ := target.(*driveNode)
	return n.enter(ctx, n.child(name), syscall.Link(old.path, n.child(name)), out)
}

func (n *driveNode) Create(ctx context.Context, name string, flags, mode uint32, out *fuse.EntryOut) (*fs.Inode, fs.FileHandle, uint32, syscall.Errno) {
	fd, err := syscall.Open(n.child(name), int(flags)|syscall.O_CREAT|syscall.O_CLOEXEC, mode)
	node, errno := n.enter(ctx, n.child(name), err, out)
	if err != nil {
		return nil, nil, 0, errno
	}
	return node, fs.NewLoopbackFile(fd), fuse.FOPEN_DIRECT_IO, errno
}

func (n *driveNode) Open(ctx context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	if errno := n.Getattr(ctx, nil, &fuse.AttrOut{}); errno != 0 {
		return nil, 0, syscall.ESTALE // the kernel then looks the name up again
	}
	fd, err := syscall.Open(n.path, int(flags)|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, 0, fs.ToErrno(err)
	}
	return fs.NewLoopbackFile(fd), fuse.FOPEN_DIRECT_IO, 0
}

func (n *driveNode) Getattr(_ context.Context, _ fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	var st syscall.Stat_t
	if syscall.Lstat(n.path, &st) != nil || !n.IsRoot() && st.Ino != n.StableAttr().Ino {
		return syscall.ENOENT
	}
	out.FromStat(&st)
	return 0
}

func (n *driveNode) Setattr(ctx context.Context, file fs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut) syscall.Errno {
	if errno := n.Getattr(ctx, nil, out); file == nil && (errno != 0 || out.IsSymlink()) {
		return errno
	}
	if file == nil {
		access := syscall.O_RDONLY
		if _, resizes := in.GetSize(); resizes {
			access = syscall.O_WRONLY
		}
		fd, err := syscall.Open(n.path, access|syscall.O_CLOEXEC, 0)
		if err != nil {
			return fs.ToErrno(err)
		}
		file = fs.NewLoopbackFile(fd)
		defer func() { _ = file.(fs.FileReleaser).Release(ctx) }()
	}
	return file.(fs.FileSetattrer).Setattr(ctx, in, out)
}

// Rename stores the new name as it is spelled.
func (n *driveNode) Rename(_ context.Context, name string, parent fs.InodeEmbedder, newName string, flags uint32) syscall.Errno {
	dir, _ := parent.(*driveNode)
	if flags != 0 {
		return syscall.EINVAL
	}
	to := dir.child(newName)
	if err := syscall.Rename(n.child(name), to); err != nil {
		return fs.ToErrno(err)
	}
	return fs.ToErrno(syscall.Rename(to, filepath.Join(dir.path, newName)))
}

func (n *driveNode) Unlink(_ context.Context, name string) syscall.Errno {
	return fs.ToErrno(syscall.Unlink(n.child(name)))
}

func (n *driveNode) Rmdir(_ context.Context, name string) syscall.Errno {
	return fs.ToErrno(syscall.Rmdir(n.child(name)))
}

func (n *driveNode) Readdir(context.Context) (fs.DirStream, syscall.Errno) {
	return fs.NewLoopbackDirStream(n.path)
}

func (n *driveNode) Readlink(context.Context) ([]byte, syscall.Errno) {
	target, err := os.Readlink(n.path)
	return []byte(target), fs.ToErrno(err)
}
