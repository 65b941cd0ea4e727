package sevenzip

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/bodgit/sevenzip"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
)

// A run is the files that are packed as one stream.
type run struct {
	*lister
	id     int
	files  []int // their places in the index
	stream archive.Stream
}

func (r *run) add(file int, e *archive.Entry) {
	e.Stream, e.Offset = &r.stream, r.stream.Size
	r.files = append(r.files, file)
	r.stream.Size += min(e.Size, archive.MaxFileSize)
}

func (r *run) finish(entries []*archive.Entry, probe bool) {
	s, first := &r.stream, r.index.File[r.files[0]]
	s.Open, s.Solid, s.Memory = r.open, len(r.files) > 1, min(s.Size, usualWindow)
	if !s.Solid && first.CRC32 != 0 {
		s.Update, s.Sum = archive.CRC32, first.CRC32
	}
	encrypted := probe && r.encrypted()
	for _, file := range r.files {
		f := r.index.File[file]
		entries[file].Encrypted, entries[file].Check = encrypted, func(content io.Reader) error { return check(f, content) }
	}
}

// check takes a checksum of zero for none, as the library does not tell them apart.
func check(f *sevenzip.File, content io.Reader) error {
	sum := crc32.NewIEEE()
	_, err := io.CopyBuffer(sum, content, make([]byte, min(f.UncompressedSize, 64<<10)))
	if err == nil && f.CRC32 != 0 && sum.Sum32() != f.CRC32 {
		return archive.ErrWrongSum
	}
	return err
}

func (r *run) encrypted() bool {
	_, err := r.index.File[r.files[0]].Open()
	return errors.Is(err, archive.ErrEncrypted)
}

func (r *run) open(archive.Restart) (io.Reader, error) {
	from := r.index
	first, err := from.File[r.files[0]].Open()
	if errors.Is(err, archive.ErrEncrypted) {
		if from, err = r.keys.Fit(r.try); err == nil {
			first, err = from.File[r.files[0]].Open()
		}
	}
	return &runReader{from, first, r.files[1:]}, translate(err)
}

func (r *run) try(from *sevenzip.Reader) error {
	f := from.File[r.files[0]]
	content, err := f.Open()
	if err == nil {
		err = check(f, content)
	}
	return translate(err)
}

// A runReader reads the files one after another. Closing one hands its decoder to the
// library, which gives it to the next. So a file is closed only for that, and a decoder that is
// no longer wanted is left to the collector.
type runReader struct {
	from    *sevenzip.Reader
	current io.ReadCloser
	rest    []int
}

func (r *runReader) Read(p []byte) (int, error) {
	n, err := r.current.Read(p)
	if err == io.EOF && len(r.rest) > 0 { //nolint:errorlint // one that is wrapped is not a reader's end
		if err = r.current.Close(); err == nil {
			r.current, err = r.from.File[r.rest[0]].Open()
			r.rest = r.rest[1:]
		}
	}
	return n, translate(err)
}
