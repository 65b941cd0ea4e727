package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/kinds"
	"github.com/utf8fs/utf8fs/records"
)

// ErrNotSource reports a path that cannot be a source.
var ErrNotSource = errors.New("neither a folder nor an archive")

// HasArchiveName reports whether a listing takes a file for an archive, by its extension alone.
func HasArchiveName(name string) bool { return kinds.All.ByName(name) != nil }

// IsArchive reports whether the file at a real path opens as an archive, or fails as one.
func IsArchive(path string) bool { return kindAt(path) != nil }

func kindAt(path string) *archive.Kind {
	file, info, err := openRegular(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	kind, _, _ := kinds.All.Identify(io.NewSectionReader(file, 0, info.Size()), path)
	return kind
}

func openRegular(path string) (*os.File, os.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = ErrNotSource
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

// NeedsPassword reports whether the file at a real path is an encrypted archive that none of config's passwords opens.
func NeedsPassword(path string, config Config) bool {
	if kind := kindAt(path); kind == nil || !kind.Encrypts {
		return false
	}
	file, info, err := openRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	o := archiveOptions(config)
	defer o.Budget.Close()
	fsys, err := archive.Open(file, info.Size(), filepath.Base(path), o)
	if err == nil {
		defer fsys.Close()
		err = fsys.Unlock()
	}
	return IsLocked(err)
}

// IsLocked reports whether an error is for want of the right password.
func IsLocked(err error) bool {
	return errors.Is(err, archive.ErrEncrypted) || errors.Is(err, archive.ErrPassword)
}

// archiveOptions returns what all archives of a source have in common.
func archiveOptions(config Config) archive.Options {
	return archive.Options{
		Kinds: kinds.All, Budget: archive.NewBudget(archive.DefaultLimits()), Passwords: config.Passwords,
		Hints: detect.Hints{Flag: config.Encoding, Exclude: config.Exclude},
	}
}

// openAsArchive opens a source that is itself an archive. It refuses passwords that are all wrong.
func (s *Source) openAsArchive() (Tree, error) {
	file, info, err := openRegular(s.Path)
	if err != nil {
		return nil, err
	}
	tree, err := s.openArchive(".", file, records.Version{Size: info.Size(), Mtime: info.ModTime().UnixNano()})
	if err == nil && len(s.archives.Passwords) > 0 {
		if err = tree.Unlock(); err != nil {
			_ = tree.Close() // it was only read
		}
	}
	if errors.Is(err, archive.ErrNotArchive) {
		err = ErrNotSource
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: s.Path, Err: err}
	}
	return tree, nil
}

// OpenArchive shows an archive in the source, or in another archive, as a read-only tree
// whose IDs differ from those of every other. name is the archive's path in the source, by
// which pins and the log know it. The tree takes over file, even if it cannot be opened.
//
// All such trees share one budget, so any number of them may be held: an idle one gives up
// its index, and, if reopen is set, its file as well. The tree of a nested archive needs no
// reopen, and must be closed before the one around it.
func (s *Source) OpenArchive(name string, file File, reopen func() (File, error)) (Tree, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	var packed archive.ReaderAtCloser = file
	if entry, nested := file.(*archiveFile); nested {
		packed = entry.File
	} else if reopen != nil {
		packed = s.archives.Budget.Descriptor(file, func() (archive.ReaderAtCloser, error) { return sameAgain(reopen, info.Version) })
	}
	tree, err := s.openArchive(name, packed, info.Version)
	if err != nil {
		return nil, err
	}
	tree.identity = identityOf(&info)
	return tree, nil
}

func identityOf(archive *Info) uint64 {
	return xxh3.Hash(fmt.Append(nil, archive.ID, archive.Size, archive.Mtime))
}

func sameAgain(reopen func() (File, error), want records.Version) (File, error) {
	file, err := reopen()
	if err != nil {
		return nil, err
	}
	if now, err := file.Stat(); err != nil || !now.SameData(want) {
		return nil, errors.Join(archive.ErrChanged, file.Close())
	}
	return file, nil
}

func (s *Source) openArchive(name string, file archive.ReaderAtCloser, v records.Version) (*archiveTree, error) {
	pins, err := s.State.Pins()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	o, realPath := s.archives, filepath.Join(s.Path, name)
	if pin := s.nearestPin(pins, realPath); pin != nil {
		o.Hints.Flag = pin
	}
	notices := &notices{log: s.Log, archive: name}
	o.ModTime, o.Notice = time.Unix(0, v.Mtime), notices.add
	fsys, err := archive.Open(file, v.Size, filepath.Base(realPath), o)
	if err != nil {
		_ = file.Close() // it was only read
		return nil, err
	}
	notices.flush()
	return &archiveTree{FS: fsys, file: file, born: v.Mtime, uid: uint32(os.Getuid()), gid: uint32(os.Getgid())}, nil
}

// archiveOf returns the archive whose folder is at a path, or "".
func (s *Source) archiveOf(folder string) string {
	if owner, kind := s.Siblings.Owner(folder); kind == ArchiveFolder {
		return owner
	}
	return ""
}

// nearestPin returns the pin of a real path, or of the nearest folder or archive around it in the source.
func (s *Source) nearestPin(pins map[string]*codec.Encoding, path string) *codec.Encoding {
	for ; ; path = filepath.Dir(path) {
		if pin := cmp.Or(pins[path], pins[s.archiveOf(path)]); pin != nil || len(path) <= len(s.Path) {
			return pin
		}
	}
}

// notices logs what is odd in one archive: in one write while it is being opened, and then as reads find it.
type notices struct {
	log     *records.Log
	archive string

	mu      sync.Mutex
	count   int
	waiting []records.Entry
	opened  bool
}

func (n *notices) add(entry, what string) {
	const most = 100
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.count++; n.count > most {
		return
	}
	n.waiting = append(n.waiting, records.Entry{Event: records.Notice, Reason: records.Archive, Path: path.Join(n.archive, entry), Message: what})
	if n.opened {
		n.write()
	}
}

func (n *notices) flush() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.opened = true
	n.write()
}

func (n *notices) write() {
	if len(n.waiting) > 0 {
		_ = n.log.Write(n.waiting...) // reading goes on without a log
	}
	n.waiting = nil
}
