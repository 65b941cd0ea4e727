package sevenzip

import (
	"bufio"
	"encoding/binary"
	"io"
	"sync"

	"github.com/bodgit/sevenzip"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/stangelandcl/ppmd"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lzma"
)

type coder func(packed io.Reader, properties []byte, size int64) (io.Reader, error)

// registerCoders replaces those of the library that take whatever memory a header asks
// for or that BCJ2 cannot read from, and adds what it lacks.
var registerCoders = sync.OnceFunc(func() {
	for id, open := range map[string]coder{
		"\x03\x01\x01":     lzma.NewReader,
		"\x21":             openLZMA2,
		"\x03\x04\x01":     openPPMd,
		"\x04\x01\x08":     openDeflate,
		"\x04\x01\x09":     openDeflate64,
		"\x04\xf7\x11\x01": openZstd,
		"\x06\xf1\x07\x01": openAES,
	} {
		sevenzip.RegisterDecompressor([]byte(id), func(properties []byte, size uint64, inputs []io.ReadCloser) (io.ReadCloser, error) {
			if len(inputs) != 1 {
				return nil, lz.ErrCorrupt
			}
			r, err := open(inputs[0], properties, int64(min(size, archive.UnknownSize)))
			if d, ok := r.(*decrypter); ok {
				return d, err
			}
			// The library's BCJ2 reads byte by byte, and loses one that comes together with io.EOF.
			return io.NopCloser(bufio.NewReader(r)), err
		})
	}
})

func openLZMA2(packed io.Reader, properties []byte, size int64) (io.Reader, error) {
	if len(properties) != 1 {
		return nil, lz.ErrCorrupt
	}
	return lzma.NewReader2(packed, min(lzma.Window2(properties[0]), size)), nil
}

func openDeflate(packed io.Reader, _ []byte, _ int64) (io.Reader, error) {
	return flate.NewReader(packed), nil
}

func openDeflate64(packed io.Reader, _ []byte, size int64) (io.Reader, error) {
	return lz.NewDeflate64Reader(packed, size), nil
}

func openZstd(packed io.Reader, _ []byte, _ int64) (io.Reader, error) {
	return zstd.ZipDecompressor()(packed), nil
}

func openPPMd(packed io.Reader, properties []byte, size int64) (io.Reader, error) {
	if len(properties) < 5 {
		return nil, lz.ErrCorrupt
	}
	memory := binary.LittleEndian.Uint32(properties[1:])
	if memory > archive.MaxWindow {
		return nil, archive.ErrWindow
	}
	// The model is made at the first read, since listing opens streams to see whether they are encrypted.
	return lateReader(sync.OnceValues(func() (io.Reader, error) {
		r, err := ppmd.NewH7zReader(packed, int(properties[0]), int(memory), int(size))
		return &r, err
	})), nil
}

type lateReader func() (io.Reader, error)

func (open lateReader) Read(p []byte) (int, error) {
	r, err := open()
	if err != nil {
		return 0, err
	}
	return r.Read(p)
}
