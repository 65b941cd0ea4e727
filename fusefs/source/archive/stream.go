package archive

import (
	"errors"
	"io"
	"sync/atomic"

	"github.com/klauspost/compress/flate"
)

// blockSize is the unit in which streams are unpacked and cached.
const blockSize = 256 << 10

// UnknownSize is the size of a stream that shows it only by ending.
const UnknownSize = 1 << 62

// Access says where the unpacking of a stream can start.
type Access uint8

// The kinds of access.
const (
	FromStart Access = iota
	FromMarks        // at a mark that an earlier pass reported
	Anywhere         // at any offset
)

// Mark is a place in a stream, with what deflate needs to go on from there.
type Mark = flate.InflateCheckpoint

// Restart tells a stream where to start, as far as its [Access] allows.
type Restart struct {
	From Mark
	// Passed is to be told of the marks on the way.
	Passed func(Mark)
}

// Stream is bytes that are unpacked forwards: one entry, or a solid run of several.
type Stream struct {
	Size int64
	// Open starts a decoder. If that is an [io.Closer] it is closed after use. It may report
	// a wrong checksum in place of io.EOF.
	Open   func(Restart) (io.Reader, error)
	Access Access
	// Solid tells that it holds several entries, which have a Check each.
	Solid bool
	// Memory is about what its decoder holds.
	Memory int64
	// Update, if set, adds bytes to a checksum that starts as zero, and must end as Sum.
	Update func(sum uint32, p []byte) uint32
	Sum    uint32

	index *index
	// end is set once unpacking has got as far as it can.
	end atomic.Pointer[ending]
	// blocks is the number that have been unpacked.
	blocks atomic.Int64

	// busy is under the cache's lock. Whoever has set it owns the fields after it.
	busy    bool
	cursor  *cursor
	sums    []uint32 // sums[i] is the checksum of all up to the end of block i
	dropped bool     // a decoder was taken from it before it was done
}

type ending struct {
	offset int64
	err    error // io.EOF if all is right
}

func (s *Stream) cache() *cache { return &s.index.in.options.Budget.cache }

func (s *Stream) decoders() *decoders {
	return &s.index.in.options.Budget.decoders[s.index.in.account.depth]
}

// ReadAt reads unpacked bytes, which are not known to be right until [Stream.Finish] says so.
func (s *Stream) ReadAt(p []byte, off int64) (n int, err error) {
	for n < len(p) && err == nil {
		at := off + int64(n)
		if end := s.end.Load(); end != nil && at >= end.offset {
			return n, end.err
		}
		var count int
		count, err = s.readBlock(p[n:], at/blockSize, int(at%blockSize), false)
		n += count
	}
	return n, err
}

// Finish unpacks the stream to its end, unless that has been done, and returns its size
// and what is wrong with it.
func (s *Stream) Finish() (size int64, err error) {
	if s.end.Load() == nil {
		if _, err := s.readBlock(nil, s.Size/blockSize+1, 0, true); err != nil {
			return 0, err
		}
	}
	end := s.end.Load()
	if errors.Is(end.err, io.EOF) {
		return end.offset, nil
	}
	return end.offset, end.err
}

// readBlock copies from one block. It returns nothing, and no error, if the stream ends before it.
func (s *Stream) readBlock(p []byte, block int64, offset int, finishing bool) (int, error) {
	n, found := s.cache().readOrClaim(key{s, block}, p, offset)
	if found {
		return n, nil
	}
	defer s.release()
	data, err := s.unpackTo(block, finishing)
	return copy(p, data[min(offset, len(data)):]), err
}

// release ends a claim. A stream whose size is still to be found keeps its decoder, as
// the listing that reads it goes on to its end.
func (s *Stream) release() {
	waits := s.cursor != nil && (s.Size != UnknownSize || s.end.Load() != nil)
	s.cache().unclaim(s)
	if waits {
		s.decoders().park(s)
	}
}

// retire gives up an idle decoder. Where a new one would have to start again, and the rest
// is likely to be wanted, it is first run to its end.
func (s *Stream) retire() {
	defer s.decoders().wake()
	if !s.cache().tryClaim(s) {
		return // its reader parks it again
	}
	defer s.release()
	if s.cursor == nil {
		return
	}
	if s.spills() && (s.Solid || s.dropped) && s.cache().spill.holds(s.Size) {
		_, _ = s.unpackTo(s.Size/blockSize+1, false) // a reader meets any error again
	}
	s.dropped = true
	s.closeCursor()
}

// spills reports whether blocks that leave the memory are worth writing to disk.
func (s *Stream) spills() bool {
	return s.Access == FromStart && (s.Solid || s.Size > s.cache().limit/4)
}

// forget gives back what the stream holds of the budget.
func (s *Stream) forget() {
	if s.cache().tryClaim(s) {
		s.closeCursor()
		s.release()
	}
	s.cache().forget(s)
}
