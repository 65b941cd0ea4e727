package archive

import (
	"io"
	"os"
)

// Limits bound what all archives of a [Budget] hold together.
type Limits struct {
	// Cache is the bytes of unpacked data in memory.
	Cache int64
	// Indexes is the bytes of their lists of entries. The few last used stay whatever their size.
	Indexes int64
	// Decoders is the bytes that decoders hold, at each level of nesting. One that needs more runs alone.
	Decoders int64
	// Descriptors is the number of idle archive files that stay open.
	Descriptors int
	// Spill is the bytes of temporary space, of which at most half of what is free is taken.
	Spill int64
	// SpillDirs are where that may be. The first that can be written to is used.
	SpillDirs []string
}

// DefaultLimits are those of a mount.
func DefaultLimits() Limits {
	return Limits{
		Cache: 32 << 20, Indexes: 48 << 20, Decoders: 96 << 20, Descriptors: 64,
		// /tmp comes last, as it is often memory.
		Spill: 64 << 30, SpillDirs: []string{os.Getenv("TMPDIR"), "/var/tmp", "/tmp"},
	}
}

// leastIndexes keeps large archives that are searched side by side from evicting each other at every read.
const leastIndexes = 8

// Budget is the memory, descriptors and temporary space that archives share. It is safe
// for concurrent use, and takes nothing until it is needed.
type Budget struct {
	cache                cache
	decoders             [MaxNesting]decoders
	indexes, descriptors pool
}

// NewBudget returns a budget with the given limits.
func NewBudget(l Limits) *Budget {
	b := &Budget{indexes: pool{limit: l.Indexes, least: leastIndexes}, descriptors: pool{limit: int64(l.Descriptors)}}
	b.cache.init(l)
	for i := range b.decoders {
		b.decoders[i].init(l.Decoders)
	}
	return b
}

// Close gives up the temporary space.
func (b *Budget) Close() error { return b.cache.spill.close() }

// ReaderAtCloser is an open file.
type ReaderAtCloser interface {
	io.ReaderAt
	io.Closer
}

// Descriptor returns a file that is open only while the budget has room for it. It takes
// over file, and calls reopen, which must give the same content, when it is read after
// having been closed.
func (b *Budget) Descriptor(file ReaderAtCloser, reopen func() (ReaderAtCloser, error)) ReaderAtCloser {
	d := &descriptor{}
	d.file.init(&b.descriptors, func() (ReaderAtCloser, int64, error) {
		file, err := reopen()
		return file, 1, err
	})
	d.file.adopt(file, 1)
	return d
}

type descriptor struct{ file resident[ReaderAtCloser] }

func (d *descriptor) ReadAt(p []byte, off int64) (int, error) {
	file, err := d.file.acquire()
	if err != nil {
		return 0, err
	}
	defer d.file.release()
	return file.ReadAt(p, off)
}

func (d *descriptor) Close() error { return d.file.close() }
