// Package rar reads the archives of RAR 2 and later.
package rar

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/nwaples/rardecode/v2"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/keyring"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

const (
	magic  = "Rar!\x1a\x07"
	magic4 = magic + "\x00"
	magic5 = magic + "\x01\x00"

	// usualWindow stands in for a decoder's, which the library does not tell.
	usualWindow = 32 << 20

	// RAR 5 on Unix puts the bytes of a name that are not UTF-8 at escapeBase, and marks such a name.
	escapeBase = 0xe000
	escapeMark = "\ufffe"
)

// Kind is rar.
var Kind = archive.Kind{
	Name: "rar", Extensions: []string{".rar", ".cbr"},
	Starts: wire.Starts(magic4, magic5), Find: find, List: list, Encrypts: true, Backslashes: true,
}

// find wants a first header too, since a self-extractor has the signature in its code.
func find(_ *io.SectionReader, stub []byte) (start int64, found bool) {
	for at := range wire.Matches(stub, magic) {
		if h := stub[at:]; wire.Starts(magic4)(h) && len(h) > 9 && h[9] == mainHeader4 || wire.Starts(magic5)(h) && isHeader5(h[len(magic5):]) {
			return int64(at), true
		}
	}
	return 0, false
}

// A listing is the archive as read with one password, or with none.
type listing struct {
	file     *io.SectionReader
	options  []rardecode.Option
	password string
	files    []*rardecode.File
	digests  map[int]digest
	// wrong has the places of the files in a solid archive whose checksums have proved so.
	wrong sync.Map
}

// volume is the archive as the library wants it: the one file of a file system.
type volume struct{ *io.SectionReader }

const volumeName = "archive"

func (v volume) Open(name string) (fs.File, error) {
	if name != volumeName {
		return nil, fs.ErrNotExist
	}
	return volume{io.NewSectionReader(v, 0, v.Size())}, nil
}

func (volume) Stat() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
func (volume) Close() error               { return nil }

func newListing(file *io.SectionReader, password string) (_ *listing, err error) {
	l := &listing{file: file, password: password}
	l.options = []rardecode.Option{rardecode.FileSystem(volume{file}), rardecode.MaxDictionarySize(archive.MaxWindow)}
	if password != "" {
		l.options = append(l.options, rardecode.Password(password))
	}
	if l.files, err = rardecode.List(volumeName, l.options...); err != nil {
		return nil, translate(err)
	}
	return l, l.readHeaders()
}

func list(in *archive.Input) error {
	file := io.NewSectionReader(in, in.Start, in.Size()-in.Start)
	keys := keyring.New(in.Passwords, func(password string) (*listing, error) { return newListing(file, password) })
	index, err := keys.Index()
	if err != nil {
		return err
	}
	solid := false
	for _, f := range index.files {
		solid = solid || f.Solid
	}
	var last *run
	entries, byName := make([]*archive.Entry, len(index.files)), map[string]*archive.Entry{}
	for i, f := range index.files {
		e := newEntry(f)
		switch original := byName[f.LinkTarget]; {
		case f.LinkType >= rardecode.LinkTypeHardLink && original != nil:
			e.Content = original.Content
		case f.LinkType >= rardecode.LinkTypeHardLink:
			e.Err = archive.ErrNoTarget
		case f.UnKnownSize:
			e.Err = fmt.Errorf("%w: its size is not stated", archive.ErrMethod)
		case f.LinkType == rardecode.LinkTypeNone && !f.IsDir && f.UnPackedSize != 0:
			if last == nil || !solid {
				last = newRun(keys, index, solid)
			}
			last.add(i, e)
		}
		entries[i], byName[f.Name] = e, e
	}
	for _, e := range entries {
		if err := in.Add(e); err != nil {
			return err
		}
	}
	return nil
}

func newEntry(f *rardecode.File) *archive.Entry {
	e := &archive.Entry{Name: f.Name, ModTime: f.ModificationTime, Encrypted: f.Encrypted, Mode: wire.DOSMode(int(f.Attributes))}
	switch {
	case strings.Contains(f.Name, escapeMark):
		e.Name = wire.Unescape(strings.Replace(f.Name, escapeMark, "", 1), escapeBase)
	case !utf8.ValidString(f.Name):
		// The library has made a slash of every backslash, and so of the second byte of 表.
		e.Name = strings.ReplaceAll(f.Name, "/", `\`)
	}
	if f.HostOS == rardecode.HostOSUnix {
		e.Mode = wire.UnixMode(int(f.Attributes))
	}
	switch {
	case f.LinkType != rardecode.LinkTypeNone && f.LinkType < rardecode.LinkTypeHardLink:
		e.Mode, e.Target = fs.ModeSymlink, f.LinkTarget
	case f.IsDir:
		e.Mode |= fs.ModeDir
	}
	return e
}

func translate(err error) error {
	for _, t := range []struct{ theirs, ours error }{
		{rardecode.ErrArchiveEncrypted, archive.ErrEncrypted},
		{rardecode.ErrBadPassword, archive.ErrPassword},
		{rardecode.ErrBadFileChecksum, archive.ErrWrongSum},
		{rardecode.ErrDictionaryTooLarge, archive.ErrWindow},
		{rardecode.ErrUnsupportedDecoder, archive.ErrMethod},
		{rardecode.ErrUnknownDecoder, archive.ErrMethod},
		{rardecode.ErrArchivedFileEncrypted, archive.ErrMethod}, // in spite of a password: the cipher of RAR 2
		{rardecode.ErrBadVolumeNumber, archive.ErrSplit},
		{rardecode.ErrInvalidFileBlock, archive.ErrSplit},
		{rardecode.ErrUnexpectedArcEnd, archive.ErrSplit},
		{fs.ErrNotExist, archive.ErrSplit},
	} {
		if errors.Is(err, t.theirs) && !archive.IsReadError(err) {
			return t.ours
		}
	}
	return err
}
