// Package records holds what is known of each file of a source: its form, the
// pins and saved forms behind it, the log of refusals, and the undo history.
//
// [State] is the part that outlives a process. It is one folder per user,
// keyed by real path, and any number of mounts and commands may share it.
// [Forms] answers for one source, which it reads through an [io/fs.FS].
package records

import (
	"io"
	"io/fs"
	"time"

	"github.com/zeebo/xxh3"
)

// ID tells one file from another. Birth tells apart the files that reuse an
// inode number, where the file system records it.
type ID struct {
	Dev, Ino uint64
	Birth    int64
}

// Version identifies one state of a file. Times are in Unix nanoseconds.
type Version struct {
	ID
	Size, Mtime, Ctime int64
	// Exact says that the file system gives a new Ctime to every change that follows a stat.
	Exact bool
}

// Versioned is an [fs.FileInfo] that knows its file's identity.
type Versioned interface {
	Version() Version
}

// versionOf falls back to the path as the identity for an FS that has none.
func versionOf(path string, info fs.FileInfo) Version {
	if v, ok := info.(Versioned); ok {
		return v.Version()
	}
	return Version{ID: ID{Ino: xxh3.HashString(path)}, Size: info.Size(), Mtime: info.ModTime().UnixNano()}
}

// SameData reports whether two versions differ at most in their metadata.
func (v Version) SameData(w Version) bool {
	return v.ID == w.ID && v.Size == w.Size && v.Mtime == w.Mtime
}

// Tick is the time within which two changes may leave the file one version. Where inotify
// does not report the second, only a new open of a file up to [SmallFile] is sure to find it.
func (v Version) Tick() time.Duration {
	switch {
	case v.Ctime%int64(10*time.Millisecond) == 0:
		return 2 * time.Second // FAT, exFAT and some network file systems
	case v.Exact:
		return 0
	}
	return 12 * time.Millisecond // before Linux 6.13 times are those of the last jiffy
}

// Recent reports whether the file changed so lately that a further change might not alter its version.
func (v Version) Recent() bool {
	tick := v.Tick()
	return tick > 0 && time.Since(time.Unix(0, v.Ctime)).Abs() < tick
}

// printSpan is how much of each end of a file goes into its fingerprint.
const printSpan = 64 << 10

// A fingerprint recognises content at a cost that does not grow with its size,
// so that an append stays cheap.
type fingerprint uint64

func fingerprintOf(src io.ReaderAt, size int64) (fingerprint, error) {
	buf := borrow(min(size, 2*printSpan))
	defer giveBack(buf)
	head := (*buf)[:min(size, printSpan)]
	tail := (*buf)[len(head):]
	if err := readFull(src, head, 0); err != nil {
		return 0, err
	}
	if err := readFull(src, tail, size-int64(len(tail))); err != nil {
		return 0, err
	}
	return fingerprint(xxh3.HashSeed(*buf, uint64(size))), nil
}
