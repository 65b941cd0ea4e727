// Package compressed reads a file that is compressed as a whole: a tar, or any other,
// which then shows as an archive of one entry.
package compressed

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/tar"
)

// A compressor is one such format.
type compressor struct {
	name string
	// extensions start with that of a lone file. The others stand for ".tar" and that.
	extensions []string
	starts     func(head []byte) bool
	// open unpacks one stream. Where several may follow each other, it reads no further than its end.
	open func(packed *bufio.Reader) (io.Reader, error)
	// window, if set, returns how much of the output the decoder holds.
	window func(head []byte) int64
}

var errTrailing = fmt.Errorf("%w: something else follows its compressed data", archive.ErrDamaged)

func (c compressor) kind() archive.Kind {
	return archive.Kind{Name: c.name, Extensions: c.extensions, Starts: c.starts, List: c.list}
}

// list unpacks everything once, since only that gives the sizes and verifies the checksum.
func (c compressor) list(in *archive.Input) error {
	head := make([]byte, archive.HeadSize)
	n, err := in.ReadAt(head, 0)
	if archive.IsReadError(err) {
		return err
	} else if !c.starts(head[:n]) {
		return fmt.Errorf("%w, or not %s at all", archive.ErrDamaged, c.name)
	}
	s := &archive.Stream{Size: archive.UnknownSize, Open: func(archive.Restart) (io.Reader, error) {
		const readAhead = 64 << 10
		return &streams{compressor: c, packed: bufio.NewReaderSize(io.NewSectionReader(in, 0, in.Size()), readAhead)}, nil
	}}
	if c.window != nil {
		s.Memory = min(c.window(head[:n]), archive.MaxRatio*in.Size())
	}
	in.Attach(s)
	if n, _ = s.ReadAt(head, 0); !tar.Starts(head[:n]) { // Finish meets any error again
		size, err := s.Finish()
		if err != nil {
			return err
		}
		return in.Add(&archive.Entry{Name: c.loneName(in.Name), Content: archive.Content{Size: size, Direct: s}})
	}
	if err := tar.List(in, s, archive.UnknownSize); err != nil {
		return err
	}
	// The tar has marked its own end, so what follows holds none of it.
	if _, err := s.Finish(); !errors.Is(err, errTrailing) {
		return err
	}
	return nil
}

func (c compressor) loneName(name string) string {
	extension := path.Ext(name)
	for i, known := range c.extensions {
		if strings.EqualFold(extension, known) && extension != name {
			return strings.TrimSuffix(name, extension) + strings.Repeat(".tar", min(i, 1))
		}
	}
	return name
}

// streams unpacks the streams in a file one after another.
type streams struct {
	compressor
	packed  *bufio.Reader
	current io.Reader
}

func (s *streams) Read(p []byte) (n int, err error) {
	if s.current == nil {
		if s.current, err = s.open(s.packed); err != nil {
			s.current = nil
			return 0, cutShort(err)
		}
	}
	if n, err = s.current.Read(p); errors.Is(err, io.EOF) {
		_ = s.Close()
		err = s.skipPadding()
	}
	return n, err
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// skipPadding goes to the next stream, past what tapes and XMODEM fill their last block with.
func (s *streams) skipPadding() error {
	const longestMagic = 16
	for {
		head, err := s.packed.Peek(longestMagic)
		switch {
		case len(head) == 0 || archive.IsReadError(err):
			return err
		case head[0] == 0 || head[0] == 0x1a:
			_, _ = s.packed.Discard(1) // it is in the buffer
		case s.starts(head):
			return nil
		default:
			return errTrailing
		}
	}
}

func (s *streams) Close() error {
	closer, ok := s.current.(io.Closer)
	if s.current = nil; ok {
		_ = closer.Close() // it was only read
	}
	return nil
}
