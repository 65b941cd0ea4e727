package archive

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"sync/atomic"
)

// blockSize is the unit in which entries are unpacked and cached.
const blockSize = 256 << 10

var (
	errWrongSum  = fmt.Errorf("%w: its checksum is wrong", ErrChecksum)
	errWrongSize = fmt.Errorf("%w: its size is not the stated one", ErrChecksum)
	errChanged   = fmt.Errorf("%w: the zip file changed while it was open", ErrChecksum)
)

// A verdict is the result of unpacking a whole entry once.
type verdict struct {
	known atomic.Bool // the other fields no longer change
	err   error
	sums  []uint32 // sums[i] is the checksum of all that precedes block i
}

// content reads a file's bytes.
type content struct {
	*FS
	*node
}

// ReadAt fills p, which the caller keeps within the entry's size.
func (c content) ReadAt(p []byte, off int64) (n int, err error) {
	err = c.verify()
	for err == nil && n < len(p) {
		at := off + int64(n)
		var block []byte
		if block, err = c.block(at / blockSize); err == nil {
			n += copy(p[n:], block[at%blockSize:])
		}
	}
	if err != nil {
		return n, &fs.PathError{Op: "read", Path: c.path(), Err: err}
	}
	return n, nil
}

// verify checks the whole entry, once. The checksum comes last in a zip, so no byte can be
// trusted before all have been unpacked.
func (c content) verify() error {
	v := &c.verdict
	if v.known.Load() {
		return v.err
	}
	c.unpacking.Lock()
	defer c.unpacking.Unlock()
	if v.known.Load() {
		return v.err
	}
	sums, err := c.checksums()
	if isIOError(err) {
		return err
	}
	if err != nil {
		c.report(c.node, err.Error())
	}
	v.sums, v.err = sums, err
	v.known.Store(true)
	return err
}

func (c content) checksums() ([]uint32, error) {
	cur, err := c.resume(0)
	if err != nil {
		return nil, damage(err)
	}
	defer cur.release()
	var (
		block []byte
		sum   uint32
	)
	sums := []uint32{sum}
	for cur.offset < c.size {
		// The start is what is read next. The rest of a large entry would only push it out.
		index, keep := cur.offset/blockSize, cur.offset < cacheSize/2
		if block, err = cur.next(block); err != nil {
			return nil, damage(err)
		}
		sum = crc32.Update(sum, crc32.IEEETable, block)
		sums = append(sums, sum)
		if keep {
			c.cache.addBlock(key{c.node, index}, block)
			block = nil
		}
	}
	switch n, err := io.ReadFull(cur.reader, make([]byte, 1)); {
	case n > 0:
		return nil, errWrongSize
	case !errors.Is(err, io.EOF):
		return nil, damage(err)
	case sum != c.entry.CRC32:
		return nil, errWrongSum
	default:
		return sums, nil
	}
}

// block returns one block of a verified entry.
func (c content) block(index int64) ([]byte, error) {
	if block, ok := c.cache.block(key{c.node, index}); ok {
		return block, nil
	}
	c.unpacking.Lock()
	defer c.unpacking.Unlock()
	if block, ok := c.cache.block(key{c.node, index}); ok {
		return block, nil
	}
	cur, err := c.resume(index * blockSize)
	if err != nil {
		return nil, damage(err)
	}
	// The blocks on the way are cached too: the kernel's read-ahead arrives out of order.
	for {
		i := cur.offset / blockSize
		block, err := cur.next(nil)
		if err != nil {
			return nil, damage(err)
		}
		if sums := c.verdict.sums; crc32.Update(sums[i], crc32.IEEETable, block) != sums[i+1] {
			return nil, errChanged
		}
		c.cache.addBlock(key{c.node, i}, block)
		if i == index {
			c.cache.park(cur)
			return block, nil
		}
	}
}

// damage words an error from unpacking. It never wraps io.EOF, which would pass for the
// end of the file.
func damage(err error) error {
	switch {
	case isIOError(err):
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errWrongSize
	default:
		return fmt.Errorf("%w: %w", ErrChecksum, err)
	}
}
