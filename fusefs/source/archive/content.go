package archive

import (
	"io"
	"io/fs"
)

// verify returns what is wrong with a file's content. Checksums come last, so no byte can
// be trusted before all have been unpacked.
func (x *index) verify(n *node) (err error) {
	if n.Err != nil || n.Stream == nil {
		return n.Err
	}
	if known := n.verdict.Load(); known != nil {
		return *known
	}
	if n.Stream.Solid {
		err = n.Check(io.NewSectionReader(n.Stream, n.Offset, n.Content.Size))
	} else {
		_, err = n.Stream.Finish()
	}
	if err != nil {
		err = explain(err, ErrChecksum)
	}
	if !IsReadError(err) && n.verdict.CompareAndSwap(nil, &err) && err != nil {
		x.report(n, err.Error())
	}
	return err
}

// read is ReadAt for a file. Unless it is checked, it waits for the verdict only at the file's end.
func (x *index) read(n *node, p []byte, off int64, checked bool) (count int, err error) {
	size := n.Content.Size
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	wanted := p[:max(0, min(int64(len(p)), size-off))]
	if checked || n.verdict.Load() != nil {
		err = x.verify(n)
	}
	switch {
	case err != nil, len(wanted) == 0:
	case n.Stream != nil:
		count, err = n.Stream.ReadAt(wanted, n.Offset+off)
	default:
		count, err = n.Direct.ReadAt(wanted, n.Offset+off)
	}
	if count == len(wanted) && off+int64(count) >= size && !checked {
		err = x.verify(n)
	} else if count == len(wanted) && count > 0 {
		err = nil
	}
	switch {
	case err != nil:
		return 0, &fs.PathError{Op: "read", Path: n.path(), Err: explain(err, ErrChecksum)}
	case count < len(p):
		return count, io.EOF
	}
	return count, nil
}

// File is an entry that is open for reading. It holds nothing that needs closing, and
// does not keep its archive's index in memory.
type File struct {
	*io.SectionReader
	info
	in *FS
}

// Stat describes the entry.
func (f *File) Stat() (fs.FileInfo, error) { return f.info, nil }

// Size returns the number of bytes in the entry.
func (f *File) Size() int64 { return f.size }

// Close does nothing.
func (*File) Close() error { return nil }

// Unchecked reads the entry without waiting for its checksum, which it works out on the way.
// What it gives before the entry's end may be damaged.
func (f *File) Unchecked() io.ReaderAt { return content{f.in, f.ino, false} }

type content struct {
	in      *FS
	ino     Ino
	checked bool
}

func (c content) ReadAt(p []byte, off int64) (int, error) {
	x, err := c.in.index.acquire()
	if err != nil {
		return 0, err
	}
	defer c.in.index.release()
	return x.read(x.nodes[c.ino-1], p, off, c.checked)
}
