package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
)

const (
	methodBzip2 = 12
	methodZstd  = zstd.ZipMethodWinZip

	// An entry has a checkpoint every minSpacing bytes, or further apart if that would take
	// more than half of all that are kept.
	minSpacing = 1 << 20

	readAhead = 64 << 10
)

func supported(method uint16) bool {
	return method == zip.Store || method == zip.Deflate || method == methodBzip2 || method == methodZstd
}

// A cursor unpacks an entry forwards. Between calls it stands at the start of a block.
type cursor struct {
	node    *node
	offset  int64
	reader  io.Reader
	release func() // offers the reader's memory for reuse; calling it is optional
}

// next unpacks one block, into buf if that is large enough.
func (c *cursor) next(buf []byte) ([]byte, error) {
	size := min(blockSize, c.node.size-c.offset)
	if int64(cap(buf)) < size {
		buf = make([]byte, size)
	}
	c.offset += size
	_, err := io.ReadFull(c.reader, buf[:size])
	return buf[:size], err
}

// resume returns a cursor at offset, which starts a block, or as little before it as can be.
func (c content) resume(offset int64) (*cursor, error) {
	checkpoint := c.checkpointBefore(offset)
	earliest := checkpoint.UncompressedOffset
	if c.entry.Method == zip.Store {
		earliest = offset
	}
	if cur := c.cache.unpark(c.node, earliest, offset); cur != nil {
		return cur, nil
	}
	start, err := c.entry.DataOffset()
	if err != nil {
		return nil, err
	}
	packedFrom := func(skip int64) io.Reader {
		return io.NewSectionReader(c.file, start+skip, int64(c.entry.CompressedSize64)-skip)
	}

	cur := &cursor{node: c.node, offset: (earliest + blockSize - 1) / blockSize * blockSize, release: func() {}}
	switch {
	case c.entry.Method == zip.Store:
		cur.reader = packedFrom(offset)
	case c.entry.Method == methodBzip2:
		cur.reader = bzip2.NewReader(bufio.NewReaderSize(packedFrom(0), readAhead))
	case c.entry.Method == methodZstd:
		r := zstd.ZipDecompressor()(packedFrom(0))
		cur.reader, cur.release = r, func() { _ = r.Close() }
	case c.size <= minSpacing:
		cur.reader, cur.release, err = inflateSmall(packedFrom(0))
	default:
		cur.reader = flate.NewReaderOpts(bufio.NewReaderSize(packedFrom(checkpoint.CompressedOffset), readAhead),
			flate.WithResumeFrom(checkpoint), flate.WithEobCallback(c.keepCheckpoint))
		_, err = io.CopyN(io.Discard, cur.reader, cur.offset-earliest)
	}
	return cur, err
}

func (c content) spacing() int64 { return max(minSpacing, c.size/(maxCheckpoints/2)) }

// keepCheckpoint keeps the first checkpoint in each stretch of the entry.
func (c content) keepCheckpoint(cp flate.InflateCheckpoint) {
	k := key{c.node, cp.UncompressedOffset / c.spacing()}
	if k.index > 0 && !c.cache.checkpoints.Contains(k) {
		cp.Window = bytes.Clone(cp.Window)
		c.cache.checkpoints.Add(k, cp)
	}
}

// checkpointBefore returns the nearest one kept, or the zero value: the entry's start.
func (c content) checkpointBefore(offset int64) flate.InflateCheckpoint {
	for i := offset / c.spacing(); i > 0; i-- {
		if cp, ok := c.cache.checkpoints.Get(key{c.node, i}); ok && cp.UncompressedOffset <= offset {
			return cp
		}
	}
	return flate.InflateCheckpoint{}
}

// An inflater is pooled, since making one costs more than unpacking a typical file.
type inflater struct {
	packed *bufio.Reader
	flate  io.Reader
}

var inflaters = sync.Pool{New: func() any {
	packed := bufio.NewReaderSize(nil, readAhead)
	return &inflater{packed, flate.NewReader(packed)}
}}

func inflateSmall(packed io.Reader) (r io.Reader, release func(), err error) {
	f := inflaters.Get().(*inflater)
	f.packed.Reset(packed)
	return f.flate, func() { inflaters.Put(f) }, f.flate.(flate.Resetter).Reset(f.packed, nil)
}
