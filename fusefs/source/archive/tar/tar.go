// Package tar reads tar archives, plain or as they come out of a decompressor.
//
// Go's own package would refuse a whole archive for one odd field that nothing needs, as old
// archivers leave them, and reads a sparse file only from its start.
package tar

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

// maxExtension is the most bytes in the names, attributes or map of one entry.
const maxExtension = 16 << 20

// Kind is plain tar.
var Kind = archive.Kind{
	Name: "tar", Extensions: []string{".tar", ".cbt"}, Starts: Starts,
	List: func(in *archive.Input) error { return List(in, in.SectionReader, in.Size()) },
}

var errCorrupt = errors.New("corrupt header")

type lister struct {
	*archive.Input
	data    io.ReaderAt
	size    int64
	headers *wire.Buffer
	at      int64

	next  extension
	files map[string]*archive.Entry // for hard links
	// extents is how many all sparse files have.
	extents int
}

// List adds the entries of the tar in data, whose size may be [archive.UnknownSize].
func List(in *archive.Input, data io.ReaderAt, size int64) error {
	l := &lister{Input: in, data: data, size: size, headers: wire.NewBuffer(data), files: map[string]*archive.Entry{}}
	for own := make(block, blockSize); l.at == 0 || l.at < size; {
		start := l.at
		raw, err := l.take(blockSize)
		switch copy(own, raw); {
		case len(raw) == 0 && start > 0 && errors.Is(err, io.ErrUnexpectedEOF):
			_, err = l.headers.At(start-1, 1) // the end mark may be missing, but not part of an entry
			return err
		case len(raw) > 0 && isZero(raw):
			return l.checkEnd()
		case err != nil:
		case !Starts(own):
			err = errCorrupt
		default:
			err = l.add(own)
		}
		if errors.Is(err, errCorrupt) {
			return fmt.Errorf("%w, or not a tar at all: its header at byte %d is corrupt", archive.ErrDamaged, start)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// checkEnd follows a block of zeros, and tells the end from a header that has been wiped. The
// end has a second such block, but some archivers leave junk instead, which holds no more of a tar.
func (l *lister) checkEnd() error {
	wiped := l.at - blockSize
	for junk := false; ; junk = true {
		next, err := l.take(blockSize)
		switch {
		case archive.IsReadError(err):
			return err
		case err != nil, !junk && isZero(next):
			return nil
		case isZero(next), Starts(next):
			return fmt.Errorf("%w: its header at byte %d is missing", archive.ErrDamaged, wiped)
		}
	}
}

func isZero(p []byte) bool { return len(bytes.TrimLeft(p, "\x00")) == 0 }

func (l *lister) skip(size int64) { l.at += (size + blockSize - 1) / blockSize * blockSize }

// take returns the next bytes, which last until the next call.
func (l *lister) take(size int64) ([]byte, error) {
	if size > maxExtension {
		return nil, archive.ErrIndexSize
	}
	defer l.skip(size)
	return l.headers.At(l.at, int(size))
}

func (l *lister) add(b block) error {
	size := b.size()
	if size < 0 || size > archive.UnknownSize/2 {
		return errCorrupt
	}
	switch b.kind() {
	case typeContinued:
		return archive.ErrSplit
	case typeGlobalRecords, typeLabel, typeACL:
		l.skip(size)
		return nil
	case typeLongName, typeLongTarget, typeRecords, typeSunRecords:
		return l.extend(b.kind(), size)
	}
	x := l.next
	if l.next = (extension{}); x.size != nil {
		size = *x.size
	}
	e, err := l.entry(b, &x, size)
	if err != nil {
		return err
	}
	l.files[path.Clean(e.Name)] = e
	return l.Add(e)
}

func (l *lister) extend(kind byte, size int64) error {
	data, err := l.take(size)
	switch {
	case err != nil:
		return err
	case kind == typeLongName:
		l.next.name = text(data)
	case kind == typeLongTarget:
		l.next.target = text(data)
	case !l.next.readRecords(string(data)) || len(l.next.sparseMap) > 2*maxExtents:
		return errCorrupt
	}
	return nil
}

func (l *lister) entry(b block, x *extension, size int64) (e *archive.Entry, err error) {
	if size < 0 || size > archive.UnknownSize/2 {
		return nil, errCorrupt
	}
	e = &archive.Entry{Name: cmp.Or(x.sparseName, x.name, b.name()), Mode: fs.FileMode(max(0, b.mode())).Perm(), ModTime: x.modTime}
	if e.ModTime.IsZero() {
		e.ModTime = time.Unix(b.time(), 0)
	}
	switch target := cmp.Or(x.target, b.target()); b.kind() {
	case typeDump:
		l.skip(size)
		fallthrough
	case typeFolder:
		e.Mode |= fs.ModeDir
	case typeSymlink:
		e.Mode, e.Target = fs.ModeSymlink, target
	case typeHardLink:
		e.Err = archive.ErrNoTarget
		if original := l.files[path.Clean(target)]; original != nil {
			e.Mode, e.Target, e.Content = original.Mode, original.Target, original.Content
		}
	case typeChar, typeBlock, typeFIFO:
	default:
		if !l.isOldFolder(e.Name) {
			e.Content, err = l.content(b, x, size)
		}
	}
	return e, err
}

// isOldFolder reports whether only a slash marks an entry as a folder. It may state a size, yet no data follows.
func (l *lister) isOldFolder(name string) bool {
	if !strings.HasSuffix(name, "/") {
		return false
	}
	next, _ := l.headers.At(l.at, blockSize) // the next header meets any error again
	return Starts(next) || isZero(next)
}

func (l *lister) content(b block, x *extension, size int64) (c archive.Content, err error) {
	c = archive.Content{Size: size, Offset: l.at, Direct: l.data}
	if l.size != archive.UnknownSize {
		c.Direct = &guarded{l.data, l.at - blockSize, crc32.ChecksumIEEE(b)}
	}
	if x.sparse || b.kind() == typeSparse {
		if size, err = l.readMap(b, x, size); err != nil {
			return c, err
		}
		c.Size, c.Offset, c.Sparse = x.fullSize, 0, true
		c.Direct, c.Err = newSparse(c.Direct, l.at, size, x)
	}
	if l.at+size > l.size {
		c.Err = archive.ErrCut
	}
	l.skip(size)
	return c, nil
}

// guarded reads a plain tar, which has no checksums, only while an entry's header is still in its place.
type guarded struct {
	data   io.ReaderAt
	header int64
	sum    uint32
}

func (g *guarded) ReadAt(p []byte, off int64) (int, error) {
	n, err := g.data.ReadAt(p, off)
	header := make([]byte, blockSize)
	if _, err := g.data.ReadAt(header, g.header); archive.IsReadError(err) {
		return 0, err
	}
	if crc32.ChecksumIEEE(header) != g.sum {
		return 0, archive.ErrChanged
	}
	return n, err
}
