package tar

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
)

// maxExtents is how many all the sparse files of an archive may have.
const maxExtents = 1 << 20

var errMap = fmt.Errorf("%w: its map of holes does not fit its data", archive.ErrChecksum)

// A sparse file is stored without its holes.
type sparse struct {
	data    io.ReaderAt
	extents []extent
}

type extent struct{ start, size, stored int64 }

// readMap completes x with the map that follows a header, and returns what is left of the entry's size.
func (l *lister) readMap(b block, x *extension, size int64) (left int64, err error) {
	start := l.at
	switch {
	case b.kind() == typeSparse:
		err = l.readBinaryMap(b, x)
	case x.mapInData:
		err = l.readTextMap(x)
		if size -= l.at - start; err == nil && size < 0 {
			err = errCorrupt
		}
	}
	if l.extents += len(x.sparseMap) / 2; l.extents > maxExtents {
		return 0, archive.ErrIndexSize
	}
	return size, err
}

// readBinaryMap reads GNU's first format: four extents in the header and 21 in each
// further block, and then a flag for more.
func (l *lister) readBinaryMap(b block, x *extension) (err error) {
	x.fullSize = number(b[483:495])
	for fields := []byte(b[386:483]); err == nil && len(x.sparseMap) <= 2*maxExtents; fields, err = l.take(blockSize) {
		for ; len(fields) > 2*numberSize; fields = fields[2*numberSize:] {
			if fields[0] != 0 {
				x.sparseMap = append(x.sparseMap, number(fields[:numberSize]), number(fields[numberSize:2*numberSize]))
			}
		}
		if fields[0] == 0 {
			break
		}
	}
	return err
}

// readTextMap reads GNU's format 1.0: a count and then the numbers, one a line, among comments.
func (l *lister) readTextMap(x *extension) error {
	var unread []byte
	for count := int64(-1); int64(len(x.sparseMap)) != 2*count; {
		line, rest, complete := bytes.Cut(unread, []byte{'\n'})
		switch {
		case !complete && len(unread) < blockSize:
			unread = slices.Clone(unread) // taking more overwrites it
			more, err := l.take(blockSize)
			if err != nil {
				return err
			}
			rest = slices.Concat(unread, more)
		case !complete:
			return errCorrupt
		case bytes.HasPrefix(line, []byte{'#'}):
		case count >= 0:
			x.sparseMap = append(x.sparseMap, decimal(string(line)))
		default:
			if count = decimal(string(line)); count < 0 || count > maxExtents {
				return errCorrupt
			}
		}
		unread = rest
	}
	return nil
}

// newSparse returns the file whose extents are the size bytes at an offset in data.
func newSparse(data io.ReaderAt, at, size int64, x *extension) (*sparse, error) {
	s, last := &sparse{data: data}, int64(0)
	for numbers := x.sparseMap; len(numbers) >= 2; numbers = numbers[2:] {
		e := extent{numbers[0], numbers[1], at}
		if e.start < last || e.start > x.fullSize || e.size < 0 || e.size > x.fullSize-e.start {
			return nil, errMap
		}
		s.extents, last, at, size = append(s.extents, e), e.start+e.size, at+e.size, size-e.size
	}
	if size != 0 {
		return nil, errMap
	}
	return s, nil
}

// ReadAt fills p, which the caller keeps within the file's size.
func (s *sparse) ReadAt(p []byte, off int64) (int, error) {
	clear(p)
	end := off + int64(len(p))
	first := sort.Search(len(s.extents), func(i int) bool { return s.extents[i].start+s.extents[i].size > off })
	for _, e := range s.extents[first:] {
		from, to := max(e.start, off), min(e.start+e.size, end)
		if from >= end {
			break
		}
		if n, err := s.data.ReadAt(p[from-off:to-off], e.stored+from-e.start); int64(n) < to-from {
			return 0, err
		}
	}
	return len(p), nil
}
