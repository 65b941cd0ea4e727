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

// A verdict is the result of unpacking an entry once, as far as that has got.
type verdict struct {
	known atomic.Bool // the other fields no longer change
	err   error
	sums  []uint32 // sums[i] is the checksum of all up to the end of block i
}

func (v *verdict) sumBefore(block int64) uint32 {
	if block == 0 {
		return 0
	}
	return v.sums[block-1]
}

// content reads a file's bytes.
type content struct {
	*FS
	*node
	unchecked bool
}

// ReadAt fills p, which the caller keeps within the entry's size.
func (c content) ReadAt(p []byte, off int64) (n int, err error) {
	// The checksum comes last in a zip, so no byte can be trusted before all have been unpacked.
	if c.verdict.known.Load() {
		err = c.verdict.err
	} else if !c.unchecked {
		_, err = c.block((c.size - 1) / blockSize)
	}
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

// block returns one block. The last is returned only if the whole entry is right.
func (c content) block(index int64) ([]byte, error) {
	if block, ok := c.cache.block(key{c.node, index}); ok {
		return block, nil
	}
	c.unpacking.Lock()
	defer c.unpacking.Unlock()
	v := &c.verdict
	if block, ok := c.cache.block(key{c.node, index}); ok || v.err != nil {
		return block, v.err
	}
	block, err := c.unpack(index)
	if err != nil && !isIOError(err) && !v.known.Load() {
		c.report(c.node, err.Error())
		v.err = err
		v.known.Store(true)
	}
	return block, err
}

func (c content) unpack(index int64) (block []byte, err error) {
	v := &c.verdict
	verifying := !c.unchecked && !v.known.Load()
	cur, err := c.resume(min(index, int64(len(v.sums))) * blockSize)
	if err != nil {
		return nil, damage(err)
	}
	for {
		i := cur.offset / blockSize
		if block, err = cur.next(block); err != nil {
			return nil, damage(err)
		}
		if err := c.check(cur, i, block); err != nil {
			return nil, err
		}
		if i == index {
			c.cache.addBlock(key{c.node, i}, block)
			c.cache.park(cur)
			return block, nil
		}
		// The kernel's read-ahead arrives out of order, so the blocks on the way are cached too.
		// But after a verdict the start is read, and the rest of a large entry would push it out.
		if !verifying || cur.offset <= cacheSize/2 {
			c.cache.addBlock(key{c.node, i}, block)
			block = nil
		}
	}
}

// check compares block i with what it was before, or adds it to the verdict.
func (c content) check(cur *cursor, i int64, block []byte) error {
	v := &c.verdict
	sum := crc32.Update(v.sumBefore(i), crc32.IEEETable, block)
	if i < int64(len(v.sums)) {
		if sum != v.sums[i] {
			return errChanged
		}
		return nil
	}
	if cur.offset == c.size {
		switch n, err := io.ReadFull(cur.reader, make([]byte, 1)); {
		case n > 0:
			return errWrongSize
		case !errors.Is(err, io.EOF):
			return damage(err)
		case sum != c.entry.CRC32:
			return errWrongSum
		}
		defer v.known.Store(true)
	}
	v.sums = append(v.sums, sum)
	return nil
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
