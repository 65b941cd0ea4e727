package records

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/codec"
)

// An undo entry is a file: a line of fixed width that says what the save left,
// a line with the form before it and the path, and the bytes that it replaced.
const (
	undoResult = "utf8fs undo 1 %016x %016x %016x\n" // offset, size after, hash after
	// undoContext is how much before an append must be unchanged to undo it.
	undoContext = 256 << 10
)

// Reasons why there is nothing to restore.
var (
	ErrNoHistory    = errors.New("no save to undo")
	ErrChangedSince = errors.New("the file has changed since its last save")
)

func historyPrefix(path string) string { return fmt.Sprintf("%016x-", xxh3.HashString(path)) }

func historyName(path string) string {
	return fmt.Sprintf("%s%016x", historyPrefix(path), time.Now().UnixNano())
}

// undoShard is the folder with a path's entries, so that finding them does not take listing all.
func undoShard(path string) string { return filepath.Join(undoFolder, historyPrefix(path)[:2]) }

// Undo is the history entry of one save: Old replaces the file from Offset on.
type Undo struct {
	Offset int64
	Old    []byte
	// Form is the form before the save; its Encoding is nil if none was settled.
	Form codec.Form

	state      *State
	path, file string
	size       int64
	hash       uint64
}

// NewUndo prepares the entry of a save to the file at the real path.
func (s *State) NewUndo(path string, form codec.Form, offset int64, old []byte) *Undo {
	return &Undo{Offset: offset, Old: old, Form: form, state: s, path: path}
}

// HashFrom is the offset from which [Undo.Record] wants the new content hashed.
func (u *Undo) HashFrom() int64 { return max(0, u.Offset-undoContext) }

// Record writes the entry, or updates it when the save has gone on. The file
// now has the given size, and the given XXH3 hash from [Undo.HashFrom] on.
func (u *Undo) Record(size int64, hash uint64) error {
	result := fmt.Appendf(nil, undoResult, u.Offset, size, hash)
	if u.file != "" {
		if f, err := OpenPrivate(u.file, os.O_WRONLY); err == nil {
			_, err = f.Write(result)
			return errors.Join(err, f.Close())
		}
	}
	form := "-"
	if u.Form.Encoding != nil {
		form = u.Form.String()
	}
	u.file = filepath.Join(u.state.dir, undoShard(u.path), historyName(u.path))
	return u.state.writeHistory(u.file, fmt.Appendf(result, "%s %q\n", form, u.path), u.Old)
}

// Drop removes the entry from the history.
func (u *Undo) Drop() error {
	if u.file == "" {
		return nil
	}
	err := os.Remove(u.file)
	if u.file = ""; errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// LastUndo returns the entry of the save that gave the file at the real path
// its present content.
func (s *State) LastUndo(path string, content io.ReaderAt, size int64) (*Undo, error) {
	names, err := s.history(undoShard(path))
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Backward(names) {
		if !strings.HasPrefix(filepath.Base(name), historyPrefix(path)) {
			continue
		}
		u, err := s.readUndo(name, true)
		if errors.Is(err, io.EOF) || err == nil && u.path != path {
			continue
		}
		if err != nil {
			return nil, err
		}
		if u.size == size && hashRange(content, u.HashFrom(), size) == u.hash {
			return u, nil
		}
		// An entry is written first, so a save that was killed leaves one behind.
		if u.Offset+int64(len(u.Old)) != size || hashRange(content, u.Offset, size) != xxh3.Hash(u.Old) {
			return nil, ErrChangedSince
		}
	}
	return nil, ErrNoHistory
}

// hashRange hashes what it can read: a failed read gives a hash that matches nothing.
func hashRange(content io.ReaderAt, from, to int64) uint64 {
	h := xxh3.New()
	_, _ = io.Copy(h, io.NewSectionReader(content, from, to-from))
	return h.Sum64()
}

// history returns the files of a history folder; those of one path are oldest first.
func (s *State) history(folder string) (names []string, err error) {
	err = filepath.WalkDir(filepath.Join(s.dir, folder), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return names, err
}

// readUndo returns io.EOF for an entry whose writer was killed within the header.
func (s *State) readUndo(name string, withOld bool) (*Undo, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, u := bufio.NewReader(f), &Undo{state: s, file: name}
	result, _ := r.ReadString('\n')
	before, err := r.ReadString('\n')
	if err != nil {
		return nil, err
	}
	form, quoted, _ := strings.Cut(strings.TrimSuffix(before, "\n"), " ")
	if _, err = fmt.Sscanf(result, undoResult, &u.Offset, &u.size, &u.hash); err == nil {
		u.path, err = strconv.Unquote(quoted)
	}
	if err == nil && form != "-" {
		u.Form, err = codec.ParseForm(form)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is in a format that this utf8fs does not know: %w", name, err)
	}
	if withOld {
		u.Old, err = io.ReadAll(r)
	}
	return u, err
}

// Forget erases the undo history and the kept text of the files at or below
// the real path, and returns how many entries that was.
func (s *State) Forget(path string) (int, error) {
	undos, err1 := s.history(undoFolder)
	kept, err2 := s.history(keptFolder)
	if err := errors.Join(err1, err2); err != nil {
		return 0, err
	}
	var doomed []string
	for _, name := range undos {
		if u, err := s.readUndo(name, false); path == "/" || err == nil && Within(u.path, path) {
			doomed = append(doomed, name)
		}
	}
	// A kept file is only text; the log knows whose it is.
	prefixes := []string{historyPrefix(path)}
	err := NewLog(s.LogPath(), "/").Read(path, func(e Entry) {
		if e.Kept != "" {
			prefixes = append(prefixes, filepath.Base(e.Kept))
		}
	})
	for _, name := range kept {
		if path == "/" || slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(filepath.Base(name), p) }) {
			doomed = append(doomed, name)
		}
	}
	for _, name := range doomed {
		err = errors.Join(err, os.Remove(name))
	}
	return len(doomed), err
}
