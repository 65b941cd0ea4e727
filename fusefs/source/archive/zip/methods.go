package zip

import (
	"bufio"
	"compress/bzip2"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lzma"
)

const (
	methodStore   = 0
	methodDeflate = 8
	methodAES     = 99

	readAhead = 64 << 10
	// smallEntry is the size up to which deflate's marks are not worth keeping.
	smallEntry = 1 << 20
)

type method struct {
	open   func(packed io.Reader, m *member, at archive.Restart) (io.Reader, error)
	access archive.Access
	memory int64 // the most that a decoder usually holds
}

func methodOf(number uint16) method {
	switch number {
	case methodStore:
		return method{open: stored, access: archive.Anywhere}
	case 1:
		return method{open: bitwise(newUnshrinker, 0)}
	case 2, 3, 4, 5:
		return method{open: bitwise(newExpander, 4<<10)}
	case 6:
		return method{open: bitwise(newExploder, 8<<10)}
	case methodDeflate:
		return method{open: inflate, access: archive.FromMarks}
	case 9:
		return method{open: func(packed io.Reader, m *member, _ archive.Restart) (io.Reader, error) {
			return lz.NewDeflate64Reader(packed, m.size+1), nil // a byte too many must show
		}}
	case 12:
		return method{open: unbzip2, memory: 4 << 20}
	case 14:
		return method{open: unLZMA, memory: 64 << 20}
	case zstd.ZipMethodPKWare, zstd.ZipMethodWinZip:
		return method{open: unzstd, memory: 16 << 20}
	case 95:
		return method{open: unxz, memory: 64 << 20}
	}
	return method{}
}

func stored(packed io.Reader, _ *member, _ archive.Restart) (io.Reader, error) { return packed, nil }

// bitwise is for the methods whose data does not mark its end.
func bitwise(newDecoder func(*lz.Bits, *member) (lz.Decode, error), history int) func(io.Reader, *member, archive.Restart) (io.Reader, error) {
	return func(packed io.Reader, m *member, _ archive.Restart) (io.Reader, error) {
		bits := lz.NewBits(packed, m.packed, lz.LowFirst)
		decode, err := newDecoder(bits, m)
		if bits.Err() != nil {
			err = bits.Err()
		}
		return lz.NewReader(bits, decode, history, m.size), err
	}
}

func buffered(packed io.Reader, m *member) *bufio.Reader {
	return bufio.NewReaderSize(packed, int(min(m.packed, readAhead)))
}

func unbzip2(packed io.Reader, m *member, _ archive.Restart) (io.Reader, error) {
	return bzip2.NewReader(buffered(packed, m)), nil
}

func unzstd(packed io.Reader, _ *member, _ archive.Restart) (io.Reader, error) {
	return zstd.ZipDecompressor()(packed), nil
}

func unxz(packed io.Reader, m *member, _ archive.Restart) (io.Reader, error) {
	return lzma.NewXZReader(buffered(packed, m))
}

func unLZMA(packed io.Reader, m *member, _ archive.Restart) (io.Reader, error) {
	const versionAndSize = 4
	head := make([]byte, versionAndSize+lzma.PropertiesSize)
	if _, err := io.ReadFull(packed, head); err != nil {
		return nil, err
	}
	return lzma.NewReader(packed, head[versionAndSize:], m.size)
}

func inflate(packed io.Reader, m *member, at archive.Restart) (io.Reader, error) {
	if m.size > smallEntry && !m.encrypted() {
		return flate.NewReaderOpts(buffered(packed, m), flate.WithResumeFrom(at.From), flate.WithEobCallback(at.Passed)), nil
	}
	f := inflaters.Get().(*inflater)
	f.packed.Reset(packed)
	return f, f.Reader.(flate.Resetter).Reset(f.packed, nil)
}

// An inflater is pooled, since making one costs more than unpacking a typical file.
type inflater struct {
	io.Reader
	packed *bufio.Reader
}

var inflaters = sync.Pool{New: func() any {
	packed := bufio.NewReaderSize(nil, readAhead)
	return &inflater{flate.NewReader(packed), packed}
}}

func (f *inflater) Close() error {
	f.packed.Reset(nil)
	inflaters.Put(f)
	return nil
}
