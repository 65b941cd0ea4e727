package rar

import (
	"errors"
	"io"
	"sync"

	"github.com/nwaples/rardecode/v2"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/keyring"
)

// A run is the files that are unpacked as one stream: all of a solid archive, or else one.
type run struct {
	keys   *keyring.Keyring[*listing]
	index  *listing
	files  []int // their places in the index
	stream archive.Stream
	// locked is how far the stream must be read to get through its first encrypted file, or 0.
	locked int64
}

func newRun(keys *keyring.Keyring[*listing], index *listing, solid bool) *run {
	r := &run{keys: keys, index: index}
	r.stream.Open, r.stream.Solid = r.open, solid
	return r
}

func (r *run) add(file int, e *archive.Entry) {
	s := &r.stream
	e.Size, e.Stream, e.Offset = r.index.files[file].UnPackedSize, s, s.Size
	r.files = append(r.files, file)
	if s.Size += min(max(e.Size, 0), archive.MaxFileSize); e.Encrypted && r.locked == 0 {
		r.locked = s.Size
	}
	if s.Memory = min(s.Size, usualWindow); s.Solid {
		s.Memory = usualWindow
		e.Check = func(content io.Reader) error {
			if _, err := io.Copy(io.Discard, content); err != nil {
				return err
			}
			if _, wrong := r.index.wrong.Load(file); wrong {
				return archive.ErrWrongSum
			}
			return nil
		}
	}
}

func (r *run) open(archive.Restart) (_ io.Reader, err error) {
	from := r.index
	if r.locked > 0 {
		if from, err = r.keys.Fit(r.try); err != nil {
			return nil, err
		}
	}
	return r.reader(from, &r.index.wrong)
}

func (r *run) try(from *listing) error {
	content, err := r.reader(from, nil)
	for left, buf := r.locked, make([]byte, 32<<10); err == nil && left > 0; {
		var n int
		n, err = content.Read(buf)
		left -= int64(n)
	}
	return err
}

func (r *run) reader(from *listing, wrong *sync.Map) (io.Reader, error) {
	reader := &runReader{from: from, rest: r.files}
	if !r.stream.Solid {
		return reader, nil
	}
	var err error
	reader.solid, err = rardecode.NewReader(io.NewSectionReader(from.file, 0, from.file.Size()), from.options...)
	reader.wrong = wrong
	return reader, translate(err)
}

// A runReader reads files one after another, and checks each before it gives that one's last byte.
type runReader struct {
	from *listing
	rest []int // the first is being read

	current io.Reader
	left    int64
	sum     *blake2sp // if the file has such a checksum

	solid  *rardecode.Reader
	passed int // headers that solid has read
	// wrong, if set, takes the files whose checksums are, so that the stream goes on behind them.
	wrong *sync.Map
}

func (r *runReader) Read(p []byte) (int, error) {
	if len(r.rest) == 0 {
		return 0, io.EOF
	}
	if r.current == nil {
		if err := r.start(); err != nil {
			return 0, cutShort(err)
		}
	}
	n, err := r.current.Read(p[:min(int64(len(p)), r.left)])
	if r.left -= int64(n); r.sum != nil {
		r.sum.write(p[:n])
	}
	if r.left > 0 {
		return n, cutShort(err)
	}
	if err = r.verdict(err); errors.Is(err, archive.ErrWrongSum) && r.wrong != nil {
		r.wrong.Store(r.rest[0], true)
	} else if err != nil {
		return 0, err
	}
	r.current, r.rest = nil, r.rest[1:]
	return n, nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return translate(err)
}

func (r *runReader) start() (err error) {
	file := r.rest[0]
	r.left, r.sum = r.from.files[file].UnPackedSize, nil
	if _, ok := r.from.digests[file]; ok {
		r.sum = newBlake2sp()
	}
	if r.solid == nil {
		r.current, err = r.from.files[file].Open()
		return err
	}
	for r.current = r.solid; err == nil && r.passed <= file; r.passed++ {
		_, err = r.solid.Next()
	}
	return err
}

// verdict reads on to the end of a file, where the library compares its CRC.
func (r *runReader) verdict(err error) error {
	for err == nil {
		_, err = r.current.Read(make([]byte, 1))
	}
	if !errors.Is(err, io.EOF) {
		return translate(err)
	}
	if r.sum != nil && !r.from.digests[r.rest[0]].matches(r.sum.sum(), r.from.password) {
		return archive.ErrWrongSum
	}
	return nil
}
