// Package sevenzip reads 7z archives.
package sevenzip

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/bodgit/sevenzip"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/keyring"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

const (
	magic      = "7z\xbc\xaf\x27\x1c"
	headerSize = 32

	// usualWindow stands in for a decoder's, which the library does not tell.
	usualWindow = 32 << 20
	// escapeBase is where 7-Zip on Unix puts the bytes of a name that are not UTF-8.
	escapeBase = 0xef00
	// probed is how many streams are looked at for encryption while listing; each look takes longer than the last.
	probed = 64
)

// Kind is 7z.
var Kind = archive.Kind{
	Name: "7z", Extensions: []string{".7z", ".cb7"},
	Starts: wire.Starts(magic), Find: find, List: list, Encrypts: true, Backslashes: true,
}

func find(_ *io.SectionReader, stub []byte) (start int64, found bool) {
	for at := range wire.Matches(stub, magic) {
		if h := stub[at:]; len(h) >= headerSize && binary.LittleEndian.Uint32(h[8:]) == crc32.ChecksumIEEE(h[12:headerSize]) {
			return int64(at), true
		}
	}
	return 0, false
}

type lister struct {
	*archive.Input
	keys  *keyring.Keyring[*sevenzip.Reader]
	index *sevenzip.Reader
}

func list(in *archive.Input) error {
	registerCoders()
	file := io.NewSectionReader(in, in.Start, in.Size()-in.Start)
	if empty, err := checkHeader(file, in.Name); empty || err != nil {
		return err
	}
	l := &lister{Input: in, keys: keyring.New(in.Passwords, func(password string) (*sevenzip.Reader, error) {
		r, err := sevenzip.NewReaderWithPassword(file, file.Size(), password)
		return r, translate(err)
	})}
	var err error
	if l.index, err = l.keys.Index(); err != nil {
		return err
	}
	var runs []*run
	entries := make([]*archive.Entry, len(l.index.File))
	for i, f := range l.index.File {
		if entries[i] = l.entry(f); entries[i].Size <= 0 {
			continue
		}
		if len(runs) == 0 || runs[len(runs)-1].id != f.Stream {
			runs = append(runs, &run{lister: l, id: f.Stream})
		}
		runs[len(runs)-1].add(i, entries[i])
	}
	for i, r := range runs {
		r.finish(entries, i < probed)
	}
	for _, e := range entries {
		if err := in.Add(e); err != nil {
			return err
		}
	}
	return nil
}

// checkHeader finds what the library would take for damage, or word obscurely.
func checkHeader(file *io.SectionReader, name string) (empty bool, err error) {
	head := make([]byte, headerSize)
	if _, err := file.ReadAt(head, 0); archive.IsReadError(err) {
		return false, err
	}
	if _, found := find(nil, head); !found {
		return false, fmt.Errorf("%w, or not a 7z at all", archive.ErrDamaged)
	}
	offset, size := binary.LittleEndian.Uint64(head[12:]), binary.LittleEndian.Uint64(head[20:])
	switch room := uint64(max(0, file.Size()-headerSize)); {
	case offset <= room && size <= room-offset:
		return size == 0, nil
	case strings.HasSuffix(name, ".001"):
		return false, archive.ErrSplit
	}
	return false, io.ErrUnexpectedEOF
}

func (l *lister) entry(f *sevenzip.File) *archive.Entry {
	const hasUnixMode = 0x8000
	e := &archive.Entry{Name: wire.Unescape(f.Name, escapeBase), ModTime: f.Modified, Mode: wire.DOSMode(int(f.Attributes))}
	if e.Unicode = e.Name == f.Name; f.Name == "" { // it was packed from a pipe
		e.Name = strings.TrimSuffix(l.Name, path.Ext(l.Name))
	}
	if f.Attributes&hasUnixMode != 0 {
		e.Mode = wire.UnixMode(int(f.Attributes>>16)) | e.Mode&fs.ModeDir
	}
	e.Size = int64(f.UncompressedSize)
	return e
}

// translate gives the library's errors, which it does not export, their meaning.
func translate(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, archive.ErrEncrypted):
		return archive.ErrEncrypted
	case strings.Contains(err.Error(), "unsupported compression algorithm"):
		return archive.ErrMethod
	case strings.Contains(err.Error(), "too many"), strings.Contains(err.Error(), "header too large"):
		return fmt.Errorf("%w: %w", archive.ErrLimit, err)
	}
	if wrapper, ok := errors.AsType[*sevenzip.ReadError](err); ok {
		return wrapper.Err
	}
	return err
}
