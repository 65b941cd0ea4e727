package lzma

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"slices"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

// XZMagic starts an xz stream.
const XZMagic = "\xfd7zXZ\x00"

const (
	xzFrameSize = 12 // of a stream's header, and of its footer
	filterLZMA2 = 0x21

	checkNone   = 0
	checkCRC32  = 1
	checkCRC64  = 4
	checkSHA256 = 10
)

type xzReader struct {
	packed counter
	block  reader2
	check  hash.Hash // nil if blocks have none
	// blocks and size are the stream's so far, which its index must agree with.
	blocks, size uint64
	inBlock      bool
}

// A counter knows how far it is from a multiple of four bytes, to which xz pads.
type counter struct {
	*bufio.Reader
	count int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

func (c *counter) ReadByte() (byte, error) {
	c.count++
	return c.Reader.ReadByte()
}

// NewXZReader unpacks one xz stream, and reads no further than the end of it.
func NewXZReader(packed *bufio.Reader) (io.Reader, error) {
	r := &xzReader{packed: counter{Reader: packed}}
	head, err := r.take(xzFrameSize)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(head, []byte(XZMagic)) || !sound(head[len(XZMagic):]) {
		return nil, lz.ErrCorrupt
	}
	switch check := head[len(XZMagic)+1]; check {
	case checkNone:
	case checkCRC32:
		r.check = crc32.NewIEEE()
	case checkCRC64:
		r.check = crc64.New(crc64.MakeTable(crc64.ECMA))
	case checkSHA256:
		r.check = sha256.New()
	default:
		return nil, fmt.Errorf("%w: xz check %d", archive.ErrMethod, check)
	}
	return r, nil
}

// XZWindow returns the window's size that the first block in head asks for, or 0.
func XZWindow(head []byte) int64 {
	window, _ := parseBlockHeader(head[min(len(head), xzFrameSize):])
	return window
}

// sound reports whether a header ends with the checksum of the rest.
func sound(header []byte) bool {
	end := len(header) - crc32.Size
	return crc32.ChecksumIEEE(header[:end]) == binary.LittleEndian.Uint32(header[end:])
}

func (r *xzReader) take(n int) ([]byte, error) {
	p := make([]byte, n)
	return p, readFull(&r.packed, p)
}

// takeAligned skips the padding first.
func (r *xzReader) takeAligned(n int) ([]byte, error) {
	padding := int(-r.packed.count & 3)
	p, err := r.take(padding + n)
	return p[padding:], err
}

func (r *xzReader) Read(p []byte) (int, error) {
	if !r.inBlock {
		return 0, r.nextBlock()
	}
	n, err := r.block.Read(p)
	if r.size += uint64(n); r.check != nil {
		r.check.Write(p[:n])
	}
	if errors.Is(err, io.EOF) {
		err = r.endBlock()
	}
	return n, err
}

func (r *xzReader) nextBlock() error {
	first, err := r.packed.Peek(1)
	if err != nil || first[0] == 0 {
		return r.endStream()
	}
	header, err := r.take(4 * (int(first[0]) + 1))
	if err != nil {
		return err
	}
	if !sound(header) {
		return lz.ErrCorrupt
	}
	window, err := parseBlockHeader(header)
	r.block.reset(&r.packed, window)
	r.inBlock = true
	return err
}

func parseBlockHeader(header []byte) (window int64, err error) {
	const hasPackedSize, hasSize = 0x40, 0x80
	f := wire.Fields{Rest: header}
	flags := f.Int(2) >> 8
	for _, size := range []int{hasPackedSize, hasSize} {
		if flags&size != 0 {
			f.Varint()
		}
	}
	if filter := f.Varint(); filter != filterLZMA2 {
		return 0, fmt.Errorf("%w: xz filter %d", archive.ErrMethod, filter)
	}
	f.Varint()
	return Window2(byte(f.Int(1))), nil
}

func (r *xzReader) endBlock() error {
	var sum []byte
	if r.check != nil {
		if sum = r.check.Sum(nil); len(sum) < sha256.Size {
			slices.Reverse(sum)
		}
		r.check.Reset()
	}
	r.inBlock = false
	r.blocks++
	stated, err := r.takeAligned(len(sum))
	if err == nil && !bytes.Equal(stated, sum) {
		return archive.ErrWrongSum
	}
	return err
}

// endStream reads the index, which shows whether a block is missing, and the footer.
func (r *xzReader) endStream() (err error) {
	number := func() (n uint64) {
		if err == nil {
			n, err = binary.ReadUvarint(&r.packed)
		}
		return n
	}
	number()
	blocks := number()
	for range min(blocks, r.blocks) {
		number()
		r.size -= number()
	}
	var end []byte
	if err == nil {
		end, err = r.takeAligned(crc32.Size + xzFrameSize)
	}
	switch {
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	case err != nil:
		return err
	case blocks != r.blocks || r.size != 0 || !bytes.HasSuffix(end, []byte("YZ")):
		return lz.ErrCorrupt
	}
	return io.EOF
}
