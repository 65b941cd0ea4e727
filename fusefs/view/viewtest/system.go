//go:build linux

// Package viewtest lets one test run on a mount and on package view alone. A [System]
// is the calls that programs make: [Kernel] sends them to the kernel, and a [Tree]
// straight to a view, with no mount. A [Program] saves through either.
package viewtest

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// System is the calls on paths.
type System interface {
	// Open takes the flags of open(2).
	Open(path string, flags int) (File, error)
	Size(path string) (int64, error)
	Truncate(path string, size int64) error
	Mkdir(path string) error
	Rename(from, to string) error
	Link(from, to string) error
	// Remove takes a file or an empty folder.
	Remove(path string) error
}

// File is the calls on a descriptor.
type File interface {
	io.StringWriter
	io.Closer
	// Pread and Pwrite are one system call each.
	Pread(p []byte, off int64) (int, error)
	Pwrite(p []byte, off int64) (int, error)
	Size() (int64, error)
	Truncate(size int64) error
	// Flush closes a duplicate, as the exit of a shell's child does.
	Flush() error
	Sync() error
	// Lock takes a shared flock.
	Lock() error
	// Map calls use with a shared mapping of the first size bytes.
	Map(size, protection int, use func(pages []byte)) error
}

// Kernel is the system as any program has it. Paths start at Dir, if that is set.
type Kernel struct{ Dir string }

func (k Kernel) in(path string) string { return filepath.Join(k.Dir, path) }

// Open implements [System]. It keeps the file out of Go's poller, which would wait for ever on a stray EAGAIN.
func (k Kernel) Open(path string, flags int) (File, error) {
	fd, err := unix.Open(k.in(path), flags|unix.O_CLOEXEC, 0o644)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: k.in(path), Err: err}
	}
	return Descriptor{os.NewFile(uintptr(fd), k.in(path))}, nil
}

func sizeOf(info os.FileInfo, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Size implements [System].
func (k Kernel) Size(path string) (int64, error) { return sizeOf(os.Stat(k.in(path))) }

// Truncate implements [System].
func (k Kernel) Truncate(path string, size int64) error { return os.Truncate(k.in(path), size) }

// Mkdir implements [System].
func (k Kernel) Mkdir(path string) error { return os.Mkdir(k.in(path), 0o755) }

// Rename implements [System].
func (k Kernel) Rename(from, to string) error { return os.Rename(k.in(from), k.in(to)) }

// Link implements [System].
func (k Kernel) Link(from, to string) error { return os.Link(k.in(from), k.in(to)) }

// Remove implements [System].
func (k Kernel) Remove(path string) error { return os.Remove(k.in(path)) }

// Descriptor is a [File] that the kernel has opened.
type Descriptor struct{ *os.File }

// Pread implements [File].
func (d Descriptor) Pread(p []byte, off int64) (int, error) { return unix.Pread(int(d.Fd()), p, off) }

// Pwrite implements [File].
func (d Descriptor) Pwrite(p []byte, off int64) (int, error) { return unix.Pwrite(int(d.Fd()), p, off) }

// Size implements [File].
func (d Descriptor) Size() (int64, error) { return sizeOf(d.Stat()) }

// Flush implements [File].
func (d Descriptor) Flush() error {
	fd, err := unix.Dup(int(d.Fd()))
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

// Lock implements [File].
func (d Descriptor) Lock() error { return unix.Flock(int(d.Fd()), unix.LOCK_SH|unix.LOCK_NB) }

// Map implements [File].
func (d Descriptor) Map(size, protection int, use func([]byte)) (err error) {
	pages, err := unix.Mmap(int(d.Fd()), 0, size, protection, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unix.Munmap(pages)) }()
	use(pages)
	return nil
}
