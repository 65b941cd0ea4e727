package compressed

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
)

const (
	lzwClear    = 256
	lzwMinWidth = 9
	lzwMaxWidth = 16
	lzwGroup    = 8 // codes that are written together; a change of width skips the rest of them
)

// An lzw decodes Unix's compress, which package compress/lzw cannot: its codes are wider, and padded.
type lzw struct {
	packed   *bufio.Reader
	group    []int // the codes that are left of the present one
	width    int
	maxWidth int
	clears   bool

	prefix   [1 << lzwMaxWidth]uint16
	suffix   [1 << lzwMaxWidth]byte
	next     int
	previous int // -1 at a start
	first    byte
}

func openCompress(packed *bufio.Reader) (io.Reader, error) {
	head := make([]byte, 3)
	if _, err := io.ReadFull(packed, head); err != nil {
		return nil, err
	}
	z := &lzw{packed: packed, maxWidth: int(head[2] & 0x1f), clears: head[2]&0x80 != 0}
	if z.maxWidth < lzwMinWidth || z.maxWidth > lzwMaxWidth {
		return nil, lz.ErrCorrupt
	}
	z.reset()
	return lz.NewReader(&lz.Bits{}, z.decode, 0, archive.UnknownSize), nil
}

func (z *lzw) reset() {
	z.group, z.width, z.next, z.previous = nil, lzwMinWidth, lzwClear, -1
	if z.clears {
		z.next++
	}
}

func (z *lzw) code() (int, error) {
	if z.next >= 1<<z.width && z.width < z.maxWidth {
		z.group = nil
		z.width++
	}
	if len(z.group) == 0 {
		var raw [lzwMaxWidth + 2]byte
		n, err := io.ReadFull(z.packed, raw[:z.width])
		if 8*n < z.width || archive.IsReadError(err) {
			return 0, err
		}
		z.group = make([]int, 8*n/z.width, lzwGroup)
		for i := range z.group {
			p := raw[i*z.width/8:]
			z.group[i] = (int(p[0]) | int(p[1])<<8 | int(p[2])<<16) >> (i * z.width % 8) & (1<<z.width - 1)
		}
	}
	code := z.group[0]
	z.group = z.group[1:]
	return code, nil
}

func (z *lzw) decode(out []byte, goal int) ([]byte, error) {
	for len(out) < goal {
		code, err := z.code()
		adds := z.previous >= 0 && z.next < 1<<z.maxWidth
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return out, io.EOF
		case err != nil:
			return out, err
		case code == lzwClear && z.clears:
			z.reset()
			continue
		case adds:
			// This may already be the code that it completes, and then starts as the previous one does.
			z.prefix[z.next], z.suffix[z.next] = uint16(z.previous), z.first
			z.next++
		}
		if code >= z.next {
			return out, lz.ErrCorrupt
		}
		start, link := len(out), code
		for ; link >= lzwClear; link = int(z.prefix[link]) {
			out = append(out, z.suffix[link])
		}
		out = append(out, byte(link))
		slices.Reverse(out[start:])
		if z.previous, z.first = code, byte(link); adds {
			z.suffix[z.next-1] = z.first
		}
	}
	return out, nil
}
