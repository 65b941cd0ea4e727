package compressed

import (
	"bufio"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lzma"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

// The kinds.
var (
	Gzip     = compressor{"gzip", []string{".gz", ".tgz"}, wire.Starts("\x1f\x8b\x08"), openGzip, nil}.kind()
	Bzip2    = compressor{"bzip2", []string{".bz2", ".tbz", ".tbz2"}, startsBzip2, openBzip2, bzip2Window}.kind()
	XZ       = compressor{"xz", []string{".xz", ".txz"}, wire.Starts(lzma.XZMagic), lzma.NewXZReader, lzma.XZWindow}.kind()
	Zstd     = compressor{"zstd", []string{".zst", ".tzst"}, startsZstd, openZstd, zstdWindow}.kind()
	LZMA     = compressor{"lzma", []string{".lzma", ".tlz"}, startsLZMA, openLZMA, lzma.Window}.kind()
	Compress = compressor{"compress", []string{".z", ".taz"}, wire.Starts("\x1f\x9d"), openCompress, nil}.kind()
)

func openGzip(packed *bufio.Reader) (io.Reader, error) {
	r, err := gzip.NewReader(packed)
	if err == nil {
		r.Multistream(false)
	}
	return r, err
}

// startsBzip2 looks past the signature, which is plain text, at that of a block or of the end.
func startsBzip2(head []byte) bool {
	return len(head) >= 10 && string(head[:3]) == "BZh" && (string(head[4:10]) == "1AY&SY" || string(head[4:10]) == "\x17\x72\x45\x38\x50\x90")
}

func bzip2Window([]byte) int64 { return 4 << 20 }

type bzip2Reader struct{ io.Reader }

func openBzip2(packed *bufio.Reader) (io.Reader, error) {
	return bzip2Reader{bzip2.NewReader(packed)}, nil
}

func (r bzip2Reader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if errors.Is(err, bzip2.StructuralError("bad magic value in continuation file")) {
		err = errTrailing
	}
	return n, err
}

func startsZstd(head []byte) bool {
	const frame, skippable = 0xfd2fb528, 0x184d2a50
	magic := (&wire.Fields{Rest: head}).Uint(4)
	return magic == frame || magic&^0xf == skippable
}

func zstdWindow(head []byte) int64 {
	var h zstd.Header
	if h.Decode(head) != nil {
		return 0
	}
	if h.SingleSegment {
		h.WindowSize = h.FrameContentSize
	}
	return 2 * int64(min(h.WindowSize, archive.MaxWindow))
}

type zstdReader struct{ io.ReadCloser }

func openZstd(packed *bufio.Reader) (io.Reader, error) {
	r, err := zstd.NewReader(packed, zstd.WithDecoderMaxWindow(archive.MaxWindow), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return zstdReader{r.IOReadCloser()}, nil
}

func (r zstdReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	switch {
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = archive.ErrWindow
	case errors.Is(err, zstd.ErrMagicMismatch):
		err = errTrailing
	}
	return n, err
}

const lzmaHeaderSize = lzma.PropertiesSize + 8

// startsLZMA goes by what encoders write, as the format has no signature: the usual model, a round window, and a size or none.
func startsLZMA(head []byte) bool {
	if len(head) <= lzmaHeaderSize || head[0] != 0x5d && head[0] != 0x5e || head[lzmaHeaderSize] != 0 {
		return false
	}
	window, size := lzma.Window(head), int64(binary.LittleEndian.Uint64(head[lzma.PropertiesSize:]))
	return window >= 4096 && bits.OnesCount64(uint64(window)) <= 2 && size >= -1 && size <= archive.MaxFileSize
}

func openLZMA(packed *bufio.Reader) (io.Reader, error) {
	head := make([]byte, lzmaHeaderSize)
	if _, err := io.ReadFull(packed, head); err != nil {
		return nil, err
	}
	size := min(binary.LittleEndian.Uint64(head[lzma.PropertiesSize:]), archive.UnknownSize)
	return lzma.NewReader(packed, head[:lzma.PropertiesSize], int64(size))
}
