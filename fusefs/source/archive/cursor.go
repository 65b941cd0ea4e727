package archive

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
)

// A stream has a mark every minSpacing bytes, or further apart if that would take more
// than half of all that are kept.
const minSpacing = 1 << 20

// A cursor is a stream's decoder. Between calls it stands at the start of a block.
type cursor struct {
	io.Reader
	offset int64
}

// unpackTo returns a block, or nil if the stream ends before it. Damage is not an error
// here: it ends the stream. The caller has claimed s.
func (s *Stream) unpackTo(block int64, finishing bool) (data []byte, err error) {
	if end := s.end.Load(); end != nil && block*blockSize >= end.offset {
		return nil, nil
	}
	defer func() {
		if err != nil {
			s.closeCursor()
			err = s.fail(err)
		}
	}()
	defer survive(&err, ErrChecksum)
	if err := s.seek(min(block, s.blocks.Load()) * blockSize); err != nil {
		return nil, explain(err, ErrChecksum)
	}
	var spare []byte
	for s.cursor != nil {
		i := s.cursor.offset / blockSize
		if data, err = s.next(spare); err != nil {
			return nil, err
		}
		// The kernel's read-ahead arrives out of order, so the blocks on the way are cached too.
		// But after a verdict the start is read, and the rest of a large entry would push it out.
		if spare = data; !finishing || s.spills() || i*blockSize < s.cache().limit/2 {
			s.cache().add(key{s, i}, data)
			spare = nil
		}
		if i == block {
			return data, nil
		}
	}
	return nil, nil
}

// fail ends the stream where a first pass has failed for good. It returns any other error.
func (s *Stream) fail(err error) error {
	if IsReadError(err) || errors.Is(err, ErrChanged) || errors.Is(err, fs.ErrClosed) ||
		!s.end.CompareAndSwap(nil, &ending{s.blocks.Load() * blockSize, err}) {
		return err
	}
	return nil
}

// seek puts the cursor at offset, which starts a block, or as little before it as can be.
func (s *Stream) seek(offset int64) error {
	var from Mark
	switch s.Access {
	case Anywhere:
		from.UncompressedOffset = offset
	case FromMarks:
		from = s.markBefore(offset)
	case FromStart:
	}
	if c := s.cursor; c != nil && from.UncompressedOffset <= c.offset && c.offset <= offset {
		return nil
	}
	s.closeCursor()
	s.decoders().reserve(s)
	s.cursor = &cursor{offset: (from.UncompressedOffset + blockSize - 1) / blockSize * blockSize}
	r, err := s.Open(Restart{from, s.keepMark})
	if err != nil {
		return err
	}
	s.cursor.Reader = r
	if skip := s.cursor.offset - from.UncompressedOffset; skip > 0 {
		_, err = io.CopyN(io.Discard, r, skip)
	}
	return err
}

func (s *Stream) closeCursor() {
	if s.cursor == nil {
		return
	}
	if closer, ok := s.cursor.Reader.(io.Closer); ok {
		_ = closer.Close() // it was only read
	}
	s.cursor = nil
	s.decoders().free(s)
}

// next unpacks one block, into buf if that is large enough. At the stream's end the block
// may be short, and the cursor is closed.
func (s *Stream) next(buf []byte) ([]byte, error) {
	if s.index.closed.Load() {
		return nil, fs.ErrClosed
	}
	c, block, end := s.cursor, s.cursor.offset/blockSize, s.end.Load()
	size := s.Size
	if end != nil {
		size = end.offset
	}
	if want := min(blockSize, size-c.offset); int64(cap(buf)) < want {
		buf = make([]byte, want)
	} else {
		buf = buf[:want]
	}
	n, err := fill(c, buf)
	if c.offset += int64(n); IsReadError(err) {
		return nil, err
	}
	if n < len(buf)/2 {
		buf = bytes.Clone(buf[:n])
	}
	buf = buf[:n]
	sum := s.sum(block, buf)

	if block < s.blocks.Load() {
		if sum != s.sums[block] || c.offset < min(size, (block+1)*blockSize) {
			return nil, ErrChanged
		}
		if c.offset == size {
			s.closeCursor()
		}
		return buf, nil
	}
	if err = s.judge(sum, err); IsReadError(err) {
		return nil, err
	}
	s.sums = append(s.sums, sum)
	s.blocks.Add(1)
	if err != nil {
		s.end.Store(&ending{c.offset, err})
		s.closeCursor()
	}
	return buf, nil
}

// fill is io.ReadFull that passes on the reader's own error, also with the last bytes.
func fill(r io.Reader, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var count int
		count, err = r.Read(buf[n:])
		n += count
	}
	return n, err
}

func (s *Stream) sum(block int64, data []byte) (sum uint32) {
	if block > 0 {
		sum = s.sums[block-1]
	}
	if s.Update == nil {
		return CRC32(sum, data)
	}
	return s.Update(sum, data)
}

// judge follows the first unpacking of a block, which stopped with err. It returns nil if
// more is to come, io.EOF at a sound end, and else what is wrong.
func (s *Stream) judge(sum uint32, err error) error {
	c := s.cursor
	if s.Size == UnknownSize {
		if err := s.index.in.account.charge(c.offset); err != nil {
			return err
		}
	}
	if err == nil && c.offset == s.Size {
		var n int
		if n, err = fill(c, make([]byte, 1)); n > 0 {
			return errWrongSize
		}
	}
	switch {
	case err == nil:
		return nil
	case err != io.EOF: //nolint:errorlint // one that is wrapped is not a reader's end
		return explain(err, ErrChecksum)
	case s.Size != UnknownSize && c.offset != s.Size:
		return errWrongSize
	case s.Update != nil && sum != s.Sum:
		return ErrWrongSum
	}
	return io.EOF
}

// CRC32 is the usual [Stream.Update].
func CRC32(sum uint32, p []byte) uint32 { return crc32.Update(sum, crc32.IEEETable, p) }

func (s *Stream) spacing() int64 { return max(minSpacing, s.Size/(maxMarks/2)) }

// keepMark keeps the first mark in each stretch of the stream.
func (s *Stream) keepMark(m Mark) {
	k := key{s, m.UncompressedOffset / s.spacing()}
	if marks := s.cache().marks; k.index > 0 && !marks.Contains(k) {
		m.Window = bytes.Clone(m.Window)
		marks.Add(k, m)
	}
}

// markBefore returns the nearest one kept, or the zero value: the stream's start.
func (s *Stream) markBefore(offset int64) Mark {
	for i := offset / s.spacing(); i > 0; i-- {
		if m, ok := s.cache().marks.Get(key{s, i}); ok && m.UncompressedOffset <= offset {
			return m
		}
	}
	return Mark{}
}
