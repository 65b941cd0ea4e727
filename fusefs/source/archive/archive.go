// Package archive shows a zip file as a read-only tree with UTF-8 names, without unpacking
// it to disk.
//
// Every entry is listed. One whose name is absolute, climbs with "..", or is taken shows
// under another name inside the tree; one that cannot be read fails when it is opened or
// read. File contents are the stored ones: nothing in them is converted.
//
// The first read of an entry unpacks all of it once to verify its checksum. Later reads
// come from a bounded cache, or resume near their offset.
package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync/atomic"

	"github.com/utf8fs/utf8fs/codec/detect"
)

// An archive past one of these limits is refused by [Open].
const (
	MaxEntries   = 2_000_000 // in the central directory
	MaxFolders   = 500_000   // implied ones included
	MaxDepth     = 512       // elements in one path
	MaxIndexSize = 256 << 20 // bytes in the central directory
	MaxFileSize  = 1 << 40   // unpacked bytes in one entry
)

// Why an archive or one of its entries cannot be read.
var (
	ErrEncrypted = errors.New("entry is encrypted")
	ErrMethod    = errors.New("unsupported compression method")
	ErrChecksum  = errors.New("damaged entry")
	ErrDamaged   = errors.New("damaged zip archive")
	ErrLimit     = errors.New("zip archive is past a limit")
)

// Options configure [Open].
type Options struct {
	// Hints guide the detection of names that the archive does not mark as UTF-8.
	Hints detect.Hints
	// Notice, if set, is told of each entry that was renamed or cannot be read, by its path
	// in the tree. It is called by Open and, from any goroutine, by reads that find damage.
	Notice func(entry, what string)
}

// FS is an open archive. It is safe for concurrent use. Symbolic links are followed only
// inside it: one that leads out counts as dangling.
type FS struct {
	file   *os.File
	root   *node
	cache  *cache
	notice func(entry, what string)
}

var (
	_ fs.StatFS     = (*FS)(nil)
	_ fs.ReadDirFS  = (*FS)(nil)
	_ fs.ReadLinkFS = (*FS)(nil)
	_ io.Closer     = (*FS)(nil)
)

// Open reads the index of the zip file at path.
func Open(path string, o Options) (*FS, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	a := &FS{file: file, cache: newCache(), notice: o.Notice}
	if err := a.load(o.Hints); err != nil {
		_ = file.Close()
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return a, nil
}

// Close closes the zip file.
func (a *FS) Close() error { return a.file.Close() }

func (a *FS) load(h detect.Hints) error {
	info, err := a.file.Stat()
	if err != nil {
		return err
	}
	entries, err := readIndex(a.file, info.Size())
	if err != nil {
		return err
	}
	if err := checkSizes(entries, info.Size()); err != nil {
		return err
	}
	return a.build(entries, newNamer(entries, h), info.ModTime())
}

func (a *FS) report(n *node, what string) {
	if a.notice != nil {
		a.notice(n.path(), what)
	}
}

func readIndex(file io.ReaderAt, size int64) ([]*zip.File, error) {
	metered := &meteredReader{ReaderAt: file}
	metered.left.Store(MaxIndexSize)
	r, err := zip.NewReader(metered, size)
	metered.left.Store(math.MaxInt64)
	switch {
	case err == nil, errors.Is(err, zip.ErrInsecurePath):
		return r.File, nil
	case errors.Is(err, ErrLimit), isIOError(err):
		return nil, err
	default:
		return nil, fmt.Errorf("%w, or not a zip at all: its index is missing, cut short or corrupt", ErrDamaged)
	}
}

// meteredReader stops package zip, which loads the whole index before it can be counted.
type meteredReader struct {
	io.ReaderAt
	left atomic.Int64
}

func (m *meteredReader) ReadAt(p []byte, off int64) (int, error) {
	if m.left.Add(-int64(len(p))) < 0 {
		return 0, fmt.Errorf("%w: its index is over %d MiB", ErrLimit, MaxIndexSize>>20)
	}
	if off < 0 {
		return 0, zip.ErrFormat
	}
	return m.ReaderAt.ReadAt(p, off)
}

// checkSizes applies the limits, and refuses an archive whose entries claim more packed bytes
// than it has. A zip bomb lets them overlap; the sum finds that without a seek to each.
func checkSizes(entries []*zip.File, size int64) error {
	if len(entries) > MaxEntries {
		return fmt.Errorf("%w: it has more than %d entries", ErrLimit, MaxEntries)
	}
	left := uint64(size)
	for _, e := range entries {
		if e.CompressedSize64 > left {
			return fmt.Errorf("%w: its entries overlap, or claim more bytes than it has", ErrDamaged)
		}
		left -= e.CompressedSize64
		if e.UncompressedSize64 > MaxFileSize {
			return fmt.Errorf("%w: %.80q claims more than %d GiB", ErrLimit, e.Name, MaxFileSize>>30)
		}
	}
	return nil
}

// isIOError tells a failure to read the zip file, which may pass, from damage in it.
func isIOError(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}
