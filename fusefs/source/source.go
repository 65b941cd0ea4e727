// Package source is the source's side of utf8fs, with no FUSE in it: access
// that cannot leave the root, and the one [Save] through which the mount and
// every command change a converted file.
//
// Paths are relative to the source, use stored names, and "." is the root.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/records"
)

// Tree is a source as far as it can be read: a folder or an archive.
// No method follows a symbolic link.
type Tree interface {
	Stat(path string) (Info, error)
	// Open opens a regular file for reading.
	Open(path string) (File, error)
	// List returns a folder's entries, sorted by name.
	List(path string) ([]Entry, error)
	Readlink(path string) (string, error)
	io.Closer
}

// File is a regular file that is open for reading.
type File interface {
	io.ReaderAt
	io.Closer
	Stat() (Info, error)
}

// Config says where a source's records are, and how its forms are decided.
type Config struct {
	records.Options
	StateDir string `json:"state"`
	// LogPath is the log's place; by default it is in the state folder.
	LogPath  string   `json:"log"`
	Siblings Siblings `json:"siblings,omitzero"`
	// Passwords are tried on encrypted archives. The command line reads them from PasswordFile.
	Passwords    []string `json:"-"`
	PasswordFile string   `json:"-"`
	// Uncovered, if set, is a path that leads to the folder while a mount covers its own.
	Uncovered string `json:"-"`
}

// Source is a tree together with what is known of its files.
type Source struct {
	Tree
	// Path is the real path of the folder or archive.
	Path string
	// Root is the same tree, for changing it. It is nil for an archive.
	Root  *Root
	Forms *records.Forms
	State *records.State
	Log   *records.Log
	// Siblings are not in its listings. The paths of its Tree may lead through those of archives.
	Siblings Siblings

	unpacked *unpacked
	archives archive.Options
	journal  *journal
	names    *lru.Cache[records.ID, *Names]
	// left holds the change time that this process last gave to a folder.
	left *lru.Cache[records.ID, int64]
}

// Open opens the folder or archive at path. It does not call [Repair].
func Open(path string, config Config) (*Source, error) {
	path, err := RealPath(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	s := &Source{Path: path, State: records.OpenState(config.StateDir), journal: newJournal(config.StateDir)}
	s.archives, s.Siblings = archiveOptions(config), config.Siblings
	s.names, _ = lru.New[records.ID, *Names](cachedNames) // fails only for a size below 1
	s.left, _ = lru.New[records.ID, int64](cachedNames)
	if config.LogPath == "" {
		config.LogPath = s.State.LogPath()
	}
	s.Log = records.NewLog(config.LogPath, path)
	s.Forms = records.NewForms(treeFS{nearby{s}}, path, s.State, s.Log, config.Options)
	switch {
	case info.IsDir():
		s.Root, err = OpenRoot(cmp.Or(config.Uncovered, path))
		s.Tree, s.Forms.IsFolder = s.Root, true
		s.State.SpellAs(sync.OnceValue(s.Root.ignoresCase))
	case info.Mode().IsRegular():
		s.Tree, err = s.openAsArchive()
	default:
		err = fmt.Errorf("%s: %w", path, ErrNotSource)
	}
	if err != nil {
		return nil, errors.Join(err, s.archives.Budget.Close(), s.State.Close())
	}
	if s.unpacked = (&unpacked{Tree: s.Tree, source: s, opened: map[records.ID]*openedArchive{}}); s.Siblings.Archives {
		s.Tree, s.Forms.ArchiveOf = s.unpacked, s.archiveOf
	}
	return s, nil
}

// RealPath returns the absolute path with no symbolic links in it.
func RealPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		// filepath.Abs would resolve "link/.." by spelling alone.
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = dir + "/" + path
	}
	return filepath.EvalSymlinks(path)
}

// Close releases the tree and the state.
func (s *Source) Close() error {
	return errors.Join(s.Tree.Close(), s.archives.Budget.Close(), s.CloseState())
}

// CloseState releases only the state, while others may still be reading the tree.
// It waits for the saves that are being stored, and later ones fail.
func (s *Source) CloseState() error { return errors.Join(s.journal.close(), s.State.Close()) }

// A file that keeps changing is read again until both of these have run out.
const (
	measureTries = 3
	measureTime  = time.Second
)

// Measure returns the state and the record of an open file.
func (s *Source) Measure(path string, file File) (info Info, r *records.Record, err error) {
	for tries, start := 0, time.Now(); tries < measureTries || time.Since(start) < measureTime; tries++ {
		if info, err = file.Stat(); err != nil {
			break
		}
		if r = s.Forms.Cached(path, info.Version); r != nil {
			break
		}
		r, err = s.Forms.Lookup(path, info.Version, file)
		// A file that only grew meanwhile is right as far as it was read.
		if after, _ := file.Stat(); after.SameData(info.Version) || err == nil && after.Size > info.Size {
			break
		}
		s.Forms.Discard(info.ID)
	}
	return info, r, err
}

// Describe returns the record of the regular file at path.
func (s *Source) Describe(path string) (*records.Record, error) {
	file, err := s.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_, r, err := s.Measure(path, file)
	return r, err
}

// UsualIn returns the encoding on which the files in and around a folder clearly agree.
func (s *Source) UsualIn(dir string) (*codec.Encoding, bool) {
	return s.Forms.Usual(dir + "/.none") // dot-files are no neighbours, so this name leaves none out
}

// LegacyIn is UsualIn for a legacy encoding, or nil.
func (s *Source) LegacyIn(dir string) *codec.Encoding {
	if usual, ok := s.UsualIn(dir); ok && !usual.IsUnicode() && usual != codec.ASCII {
		return usual
	}
	return nil
}

// Load returns the record and the stored bytes of a file that may be
// rewritten. A binary file's bytes are not read.
func (s *Source) Load(path string) (*records.Record, []byte, error) {
	file, err := s.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, r, err := s.Measure(path, file)
	if err != nil || r.Binary() {
		return r, nil, err
	}
	if r.Size > MaxRewrite {
		return r, nil, ErrTooLarge
	}
	stored, err := records.ReadAll(file, info.Size)
	return r, stored, err
}

// ListNearby is List without the mount points. It is for reading that nobody has
// asked for, which must not wait for another file system.
func (s *Source) ListNearby(dir string) ([]Entry, error) {
	entries, err := s.List(dir)
	if s.Root == nil {
		return entries, err
	}
	return slices.DeleteFunc(entries, func(e Entry) bool {
		return e.Type == syscall.S_IFDIR && startsMount(s.Root.dir.fd, dir+"/"+e.Name)
	}), err
}

// nearby is the tree in which neighbours are looked for.
type nearby struct{ *Source }

func (n nearby) List(dir string) ([]Entry, error) { return n.ListNearby(dir) }

// Relative returns the path of a real one in this source, and false for one that is not below it.
func (s *Source) Relative(realPath string) (string, bool) {
	return strings.CutPrefix(realPath, strings.TrimSuffix(s.Path, "/")+"/")
}

// Writable returns the tree for changing it, or EROFS.
func (s *Source) Writable() (*Root, error) {
	if s.Root == nil {
		return nil, syscall.EROFS
	}
	return s.Root, nil
}

// OpenFor opens a regular file with the given access mode.
func (s *Source) OpenFor(path string, access int) (File, error) {
	if access == syscall.O_RDONLY {
		return s.Open(path)
	}
	root, err := s.Writable()
	if err != nil {
		return nil, err
	}
	file, err := root.OpenFile(path, access)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// RememberStored records the form of bytes that are already stored, so a failure can only be logged.
func (s *Source) RememberStored(path string, info Info, data io.ReaderAt, form codec.Form) {
	if err := s.Forms.Remember(path, info.ID, data, info.Size, form); err != nil {
		s.Notice(records.StoreFailed, path, "the file's form cannot be remembered: "+err.Error())
	}
}

// Locate returns the place at a path, for changing what is there.
func (s *Source) Locate(path string) (*Place, error) {
	root, err := s.Writable()
	if err != nil {
		return nil, err
	}
	return root.Locate(path)
}

// Notice logs something that went wrong with no program to tell.
func (s *Source) Notice(reason records.Reason, path, message string) {
	_ = s.Log.Write(records.Entry{Event: records.Notice, Reason: reason, Path: path, Message: message}) // there is no other place for it
}

// FS returns the tree as an [fs.FS] whose names need not be UTF-8.
func (s *Source) FS() fs.FS { return treeFS{s} }

// Statfs describes the file system that holds the source.
func (s *Source) Statfs() (st syscall.Statfs_t, err error) {
	if s.Root != nil {
		err = syscall.Fstatfs(s.Root.dir.fd, &st)
	} else {
		err = syscall.Statfs(s.Path, &st)
	}
	return st, err
}
