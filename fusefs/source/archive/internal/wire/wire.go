// Package wire helps to read the headers of archives.
package wire

import (
	"errors"
	"io"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// Fields takes little-endian numbers from the front of a header. Past its end it gives
// zeros, and sets Short.
type Fields struct {
	Rest  []byte
	Short bool
}

// Bytes takes n bytes, or none if there are fewer.
func (f *Fields) Bytes(n int) []byte {
	if n < 0 || n > len(f.Rest) {
		f.Rest, f.Short = nil, true
		return nil
	}
	taken := f.Rest[:n]
	f.Rest = f.Rest[n:]
	return taken
}

// Uint takes a number of n bytes.
func (f *Fields) Uint(n int) (value uint64) {
	for i, b := range f.Bytes(n) {
		value |= uint64(b) << (8 * i)
	}
	return value
}

// Int takes a number of up to four bytes.
func (f *Fields) Int(n int) int { return int(f.Uint(n)) }

// Varint takes a number in groups of seven bits.
func (f *Fields) Varint() (value uint64) {
	for shift := 0; ; shift += 7 {
		b := f.Uint(1)
		if value |= b & 0x7f << shift; b < 0x80 {
			return value
		}
	}
}

// Buffer reads headers that lie one after another with few system calls. It is not safe for concurrent use.
type Buffer struct {
	r      io.ReaderAt
	offset int64
	held   []byte
}

// NewBuffer returns a buffer over r.
func NewBuffer(r io.ReaderAt) *Buffer { return &Buffer{r: r} }

// At returns n bytes, which last until the next call, or fewer and an error.
func (b *Buffer) At(offset int64, n int) ([]byte, error) {
	const ahead = 32 << 10
	if offset < 0 {
		return nil, io.ErrUnexpectedEOF
	}
	if skip := offset - b.offset; skip >= 0 && skip <= int64(len(b.held)-n) {
		return b.held[skip:][:n], nil
	}
	if cap(b.held) < n {
		b.held = make([]byte, max(n, ahead))
	}
	count, err := b.r.ReadAt(b.held[:cap(b.held)], offset)
	b.offset, b.held = offset, b.held[:count]
	switch {
	case count >= n:
		return b.held[:n], nil
	case errors.Is(err, io.EOF):
		return b.held, io.ErrUnexpectedEOF
	}
	return b.held, err
}

// ReadAt implements [io.ReaderAt].
func (b *Buffer) ReadAt(p []byte, offset int64) (int, error) {
	held, err := b.At(offset, len(p))
	if err == io.ErrUnexpectedEOF { //nolint:errorlint // as At made it
		err = io.EOF
	}
	return copy(p, held), err
}

// DOSTime returns a date and time, which are local ones, or the zero time for none.
func DOSTime(t uint32) time.Time {
	if t == 0 {
		return time.Time{}
	}
	field := func(shift, width int) int { return int(t >> shift & (1<<width - 1)) }
	return time.Date(1980+field(25, 7), time.Month(field(21, 4)), field(16, 5), field(11, 5), field(5, 6), 2*field(0, 5), 0, time.Local)
}

// WindowsTime returns a FILETIME, or the zero time for none.
func WindowsTime(t uint64) time.Time {
	const ticks, epoch = 1e7, 11644473600
	if t == 0 {
		return time.Time{}
	}
	return time.Unix(int64(t/ticks)-epoch, int64(t%ticks)*100)
}

// UnixMode returns a mode's permissions, and whether it is a folder's or a link's.
func UnixMode(mode int) fs.FileMode {
	perm := fs.FileMode(mode).Perm()
	switch mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return perm | fs.ModeDir
	case unix.S_IFLNK:
		return perm | fs.ModeSymlink
	}
	return perm
}

// DOSMode returns what a file's attributes say of its mode.
func DOSMode(attributes int) fs.FileMode {
	const readOnly, folder = 0x01, 0x10
	mode := fs.FileMode(0o666)
	if attributes&folder != 0 {
		mode = fs.ModeDir | 0o777
	}
	if attributes&readOnly != 0 {
		mode &^= 0o222
	}
	return mode
}
