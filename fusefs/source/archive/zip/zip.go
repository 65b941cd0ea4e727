// Package zip reads zip archives, with the methods and ciphers of old ones.
package zip

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

// The signatures of records, and their sizes without what varies.
const (
	localMagic, localSize     = "PK\x03\x04", 30
	centralMagic, centralSize = "PK\x01\x02", 46
	endMagic, endSize         = "PK\x05\x06", 22
	end64Magic, end64Size     = "PK\x06\x06", 56
	locatorMagic, locatorSize = "PK\x06\x07", 20
	splitMagic                = "PK\x07\x08"
)

// Kind is zip.
var Kind = archive.Kind{
	Name: "zip", Extensions: []string{".zip", ".zipx", ".cbz"},
	Starts: wire.Starts(localMagic, endMagic, splitMagic), Find: find, List: list,
	Encrypts: true, Backslashes: true,
}

var errNoIndex = fmt.Errorf("%w, or not a zip at all: its index is missing, cut short or corrupt", archive.ErrDamaged)

// A directory is the place of the index.
type directory struct {
	start, size int64
	entries     uint64
	// base is what must be added to the archive's offsets: the size of a stub that they do not count.
	base int64
}

// locate finds the index by the record that ends a zip, before its comment and any padding.
func locate(file *io.SectionReader) (directory, error) {
	const reach = endSize + math.MaxUint16 + 64<<10
	from := max(0, file.Size()-reach)
	tail := make([]byte, file.Size()-from)
	if n, err := file.ReadAt(tail, from); n < len(tail) {
		return directory{}, err
	}
	var found []int
	for at := range wire.Matches(tail, endMagic) {
		found = append(found, at)
	}
	for i := len(found) - 1; i >= 0; i-- {
		if d, err := readEnd(file, from+int64(found[i]), tail[found[i]:]); !errors.Is(err, errNoIndex) {
			return d, err
		}
	}
	return directory{}, errNoIndex
}

func readEnd(file *io.SectionReader, at int64, record []byte) (directory, error) {
	f := wire.Fields{Rest: record[len(endMagic):]}
	disk, _, _, entries, size, offset := f.Uint(2), f.Uint(2), f.Uint(2), f.Uint(2), f.Uint(4), f.Uint(4)
	if f.Short {
		return directory{}, errNoIndex
	}
	if locator := recordAt(file, at-locatorSize, locatorMagic, locatorSize); locator != nil {
		locator.Bytes(4)
		// The locator's offset may not count a stub, but the record mostly lies right before it.
		for _, at64 := range []int64{at - locatorSize - end64Size, int64(locator.Uint(8))} {
			if f := recordAt(file, at64, end64Magic, end64Size); f != nil {
				f.Bytes(12)
				disk, _, _, entries, size, offset = f.Uint(4), f.Uint(4), f.Uint(8), f.Uint(8), f.Uint(8), f.Uint(8)
				at = at64
				break
			}
		}
	}
	if size > uint64(at) || offset > math.MaxInt64/2 || size == 0 && (entries > 0 || offset != uint64(at)) {
		return directory{}, errNoIndex
	}
	for _, start := range []int64{at - int64(size), int64(offset)} {
		switch {
		case size > 0 && recordAt(file, start, centralMagic, centralSize) == nil:
		case disk != 0:
			return directory{}, archive.ErrSplit
		default:
			return directory{start: start, size: int64(size), entries: entries, base: start - int64(offset)}, nil
		}
	}
	return directory{}, errNoIndex
}

// recordAt returns the fields behind a signature, or nil if that is not there.
func recordAt(file io.ReaderAt, at int64, magic string, size int) *wire.Fields {
	record := make([]byte, size)
	if n, _ := file.ReadAt(record, at); n < size || string(record[:len(magic)]) != magic {
		return nil
	}
	return &wire.Fields{Rest: record[len(magic):]}
}

func find(file *io.SectionReader, _ []byte) (start int64, found bool) {
	d, err := locate(file)
	if err != nil || d.size == 0 {
		return 0, false
	}
	h, _, err := readHeader(wire.NewBuffer(file), d.start)
	return d.base + h.offset, err == nil
}

func list(in *archive.Input) error {
	d, err := locate(in.SectionReader)
	switch {
	case errors.Is(err, errNoIndex) && recordAt(in, 0, splitMagic, len(splitMagic)) != nil:
		return archive.ErrSplit
	case err != nil:
		return err
	case d.size > archive.MaxIndexSize:
		return archive.ErrIndexSize
	}
	z, index := newArchive(in), wire.NewBuffer(in)
	count, unclaimed := uint64(0), in.Size()
	for at := d.start; at < d.start+d.size; count++ {
		h, size, err := readHeader(index, at)
		if errors.Is(err, errNoIndex) && count == d.entries {
			break // a digital signature follows
		} else if err != nil {
			return err
		}
		at, h.offset = at+size, h.offset+d.base
		// A zip bomb lets its entries overlap. The sum finds that without a seek to each.
		if unclaimed -= h.packed; h.packed < 0 || unclaimed < 0 {
			return fmt.Errorf("%w: its entries overlap, or claim more bytes than it has", archive.ErrDamaged)
		}
		if err := in.Add(z.entry(h)); err != nil {
			return err
		}
	}
	if uint16(count) != uint16(d.entries) { // some archivers let the count wrap
		return errNoIndex
	}
	return nil
}
