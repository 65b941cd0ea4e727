package codec

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sort"
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
)

// ErrStale means that a file no longer holds the bytes that an [Index] measured.
var ErrStale = errors.New("the file changed since it was measured")

// An Index maps offsets in a file's view to its stored bytes, with 24 bytes for
// each 16 KiB stored. It is immutable and safe for concurrent use.
type Index struct {
	form Form
	// The blocks are the stretches between checkpoints. More bytes at the end
	// of the file change nothing before the last checkpoint.
	checkpoints []checkpoint
	end         checkpoint
}

// A checkpoint is a place from which decoding can resume.
type checkpoint struct {
	stored, view int64
	state        lineState
}

// A buffer has room for the longest block, the last, and for its view.
type buffer struct {
	stored [blockSize + 2*lookahead]byte
	text   [(blockSize + 2*lookahead) * utf8.UTFMax]byte
}

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// Measure reads a file once and returns its index. It reads a large file from
// several goroutines.
func (f Form) Measure(src io.ReaderAt, storedSize int64) (*Index, error) {
	return (&Index{form: f, checkpoints: []checkpoint{{}}}).Extend(src, storedSize)
}

// Size returns the length of the view.
func (x *Index) Size() int64 { return x.end.view }

// StoredSize returns the length of the stored bytes.
func (x *Index) StoredSize() int64 { return x.end.stored }

// Extend returns the index of the same file after it grew to storedSize. It
// reads only the last block again.
func (x *Index) Extend(src io.ReaderAt, storedSize int64) (*Index, error) {
	if storedSize < x.end.stored {
		return nil, ErrStale
	}
	file := storedFile{x.form, src, storedSize}
	last := x.checkpoints[len(x.checkpoints)-1]
	starts, err := file.divide(last)
	if err != nil {
		return nil, err
	}
	parts := make([][]checkpoint, len(starts)-1)
	measure := func(i int) (err error) {
		parts[i], err = file.measure(starts[i], starts[i+1].stored)
		return err
	}
	var others errgroup.Group
	for i := 1; i < len(parts); i++ {
		others.Go(func() error { return measure(i) })
	}
	if err := errors.Join(measure(0), others.Wait()); err != nil {
		return nil, err
	}

	grown := &Index{form: x.form, checkpoints: slices.Clip(x.checkpoints), end: last}
	for i, part := range parts {
		base := grown.end.view
		for k, c := range part {
			c.view += base
			if grown.end = c; i < len(parts)-1 || k < len(part)-1 {
				grown.checkpoints = append(grown.checkpoints, c)
			}
		}
	}
	return grown, nil
}

// ReadAt reads the view at off, as [io.ReaderAt] does. It decodes only the
// blocks that it needs, and returns [ErrStale] if one is not as it was measured.
func (x *Index) ReadAt(src io.ReaderAt, p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, fmt.Errorf("negative offset %d", off)
	}
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	i := sort.Search(len(x.checkpoints), func(i int) bool { return x.checkpoints[i].view > off }) - 1
	n := 0
	for ; n < len(p); i++ {
		if off >= x.end.view {
			return n, io.EOF
		}
		text, err := x.block(src, buf, i)
		if err != nil {
			return n, err
		}
		k := copy(p[n:], text[off-x.checkpoints[i].view:])
		n, off = n+k, off+int64(k)
	}
	return n, nil
}

// block returns the view of block i, in buf.
func (x *Index) block(src io.ReaderAt, buf *buffer, i int) ([]byte, error) {
	from, want := x.checkpoints[i], x.end
	if i+1 < len(x.checkpoints) {
		want = x.checkpoints[i+1]
	}
	out := sink{text: buf.text[:0]}
	got, err := storedFile{x.form, src, x.end.stored}.decode(&out, buf, from, want.stored)
	if err == nil && got != want {
		err = ErrStale
	}
	return out.text, err
}

// A storedFile reads blocks.
type storedFile struct {
	Form
	src  io.ReaderAt
	size int64
}

// read returns the bytes from one offset to another, in buf.
func (f storedFile) read(buf *buffer, from, to int64) ([]byte, error) {
	p := buf.stored[:min(to, f.size, from+int64(len(buf.stored)))-from]
	if len(p) == 0 {
		return p, nil
	}
	n, err := f.src.ReadAt(p, from)
	switch {
	case n == len(p):
		return p, nil
	case err == nil || errors.Is(err, io.EOF):
		return nil, ErrStale
	}
	return nil, err
}

// decode decodes the characters that start between from and the offset to, and
// returns the checkpoint after them.
func (f storedFile) decode(out *sink, buf *buffer, from checkpoint, to int64) (checkpoint, error) {
	stored, err := f.read(buf, from.stored, to+lookahead)
	if err != nil {
		return from, err
	}
	d := decoder{f.Form, from.state}
	n := d.stretch(out, stored, int(to-from.stored), ends{from.stored == 0, to == f.size})
	return checkpoint{from.stored + int64(n), from.view + int64(out.size+len(out.text)), d.state}, nil
}

// measure returns the checkpoints after from, up to one at the offset end. Their
// view offsets count from from.
func (f storedFile) measure(from checkpoint, end int64) ([]checkpoint, error) {
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	var found []checkpoint
	for from.view = 0; ; {
		to := from.stored + blockSize
		if to+lookahead > end {
			to = end
		}
		var err error
		if from, err = f.decode(&sink{counting: true}, buf, from, to); err != nil {
			return nil, err
		}
		if found = append(found, from); to == end {
			return found, nil
		}
	}
}

// divide splits the file after from into parts that can be measured side by
// side. It returns their starts, which begin lines, and the end.
func (f storedFile) divide(from checkpoint) ([]checkpoint, error) {
	const minPart, maxParts = 4 << 20, 4
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	starts, length := []checkpoint{from}, f.size-from.stored
	parts := min(length/minPart, maxParts, int64(runtime.GOMAXPROCS(0)))
	for i := int64(1); i < parts; i++ {
		at := (from.stored + length/parts*i) / blockSize * blockSize // keeps code units whole
		stored, err := f.read(buf, at, at+blockSize)
		if err != nil {
			return nil, err
		}
		if n := f.lineLen(stored); n < len(stored) {
			starts = append(starts, checkpoint{stored: at + int64(n)})
		}
	}
	return append(starts, checkpoint{stored: f.size}), nil
}
