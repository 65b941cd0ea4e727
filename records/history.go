package records

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// The history is a folder of undo entries, each named by the hash of its path
// and its stamp. The first two digits name a sub-folder, so that finding one
// path's entries does not take listing all.

// retiredMark ends the name of an entry that undo passes over.
const retiredMark = "-retired"

// movesFollowed bounds the earlier names under which a file's entries are looked for.
const movesFollowed = 64

func historyPrefix(path string) string { return fmt.Sprintf("%016x-", xxh3.HashString(path)) }

func (s *State) historyName(path string) string {
	return fmt.Sprintf("%s%016x", historyPrefix(path), s.Stamp())
}

func (s *State) historyFile(name string) string {
	return filepath.Join(s.dir, undoFolder, name[:min(len(name), 2)], filepath.Base(name))
}

// findHistory returns the file of an entry, retired or not.
func (s *State) findHistory(name string) (file string, err error) {
	file = s.historyFile(name)
	if _, err = os.Lstat(file); err != nil {
		file += retiredMark
		_, err = os.Lstat(file)
	}
	return file, err
}

// HasHistory reports whether the entry of this name is still there.
func (s *State) HasHistory(name string) bool {
	_, err := s.findHistory(name)
	return err == nil
}

// History returns the entry of a name that [State.KeepRemoved] gave.
func (s *State) History(name string) (*Undo, error) {
	file, _ := s.findHistory(name) // reading meets the same error
	return s.readUndo(file, func(*Undo) bool { return true })
}

// RetireHistory makes undo pass over the entry of such a name. Its bytes stay, for a copy of the removed file.
func (s *State) RetireHistory(name string) error {
	return os.Rename(s.historyFile(name), s.historyFile(name)+retiredMark)
}

// DropHistory removes the entry of such a name.
func (s *State) DropHistory(name string) error { return (&Undo{file: s.historyFile(name)}).Drop() }

// pastEntry is an undo entry that may belong to a file.
type pastEntry struct {
	file, path string
	stamp      Stamp
	// renamed says that the file had another base name then, so what was removed there is not its own.
	renamed bool
}

// entriesOf finds the entries from before a stamp, also under the names that the file came from.
func (s *State) entriesOf(path string, before Stamp, renamed bool, budget *int) (found []pastEntry) {
	prefix := historyPrefix(path)
	dir := filepath.Dir(s.historyFile(prefix))
	entries, _ := os.ReadDir(dir) // absent until the first entry
	for _, entry := range entries {
		digits, isOwn := strings.CutPrefix(entry.Name(), prefix)
		if stamp, retired := strconv.ParseInt(digits, 16, 64); isOwn && retired == nil && Stamp(stamp) < before {
			found = append(found, pastEntry{filepath.Join(dir, entry.Name()), path, Stamp(stamp), renamed})
		}
	}
	for _, e := range slices.Backward(s.Events(path)) {
		if e.Kind == Came && e.Stamp < before && *budget > 0 {
			*budget--
			found = append(found, s.entriesOf(e.Other, e.Stamp, renamed || !e.WithFolder, budget)...)
		}
	}
	return found
}

// LastUndo returns the entry of the step that gave the file at the real path
// its present content, or that removed it if content is nil.
func (s *State) LastUndo(path string, content io.ReaderAt, size int64) (*Undo, error) {
	entries := s.entriesOf(path, math.MaxInt64, false, new(movesFollowed))
	slices.SortFunc(entries, func(a, b pastEntry) int { return cmp.Compare(b.stamp, a.stamp) })
	nothing := ErrNoHistory
	for _, entry := range entries {
		var applies bool
		u, err := s.readUndo(entry.file, func(u *Undo) bool {
			if u.Removed != nil {
				applies = !entry.renamed && errors.Is(nothing, ErrNoHistory)
			} else if content != nil {
				applies = u.size == size && u.Offset <= size && hashRange(content, u.HashFrom(), size) == u.hash
			}
			return content != nil || applies
		})
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case u.path != entry.path || content != nil && u.restores(content, size):
			// An entry is written first, so a step that was killed leaves one behind.
		case applies:
			return u, nil
		case u.Removed == nil && content != nil:
			nothing = ErrChangedSince
		}
	}
	return nil, nothing
}

// restores reports whether the file is already as the entry would leave it.
func (u *Undo) restores(content io.ReaderAt, size int64) bool {
	return u.Offset+int64(len(u.Old)) == size && hashRange(content, u.Offset, size) == xxh3.Hash(u.Old)
}

// hashRange hashes what it can read: a failed read gives a hash that matches nothing.
func hashRange(content io.ReaderAt, from, to int64) uint64 {
	h := xxh3.New()
	_, _ = io.Copy(h, io.NewSectionReader(content, from, to-from))
	return h.Sum64()
}

// filesIn returns the files of the history or of the kept text.
func (s *State) filesIn(folder string) (names []string, err error) {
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

// entriesBelow returns the entries at or below a real path, without their bytes.
func (s *State) entriesBelow(path string) (found []*Undo, err error) {
	names, err := s.filesIn(undoFolder)
	for _, name := range names {
		switch u, damaged := s.readUndo(name, func(*Undo) bool { return false }); {
		case damaged == nil && Within(u.path, path):
			found = append(found, u)
		case damaged != nil && (path == "/" || strings.HasPrefix(filepath.Base(name), historyPrefix(path))):
			found = append(found, &Undo{file: name})
		}
	}
	return found, err
}

// RemovedBelow returns the real paths below a folder's from which the history has a removed file.
func (s *State) RemovedBelow(dir string) (paths []string, err error) {
	entries, err := s.entriesBelow(dir)
	for _, u := range entries {
		if u.Removed != nil && u.path != dir && !strings.HasSuffix(u.file, retiredMark) {
			paths = append(paths, u.path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// Forget erases the undo history, the kept text and the traces of the files at
// or below the real path. It returns how many versions that was, and whether there were traces.
func (s *State) Forget(path string) (versions int, traces bool, err error) {
	undos, err1 := s.entriesBelow(path)
	kept, err2 := s.filesIn(keptFolder)
	if err := errors.Join(err1, err2); err != nil {
		return 0, false, err
	}
	var doomed []string
	for _, u := range undos {
		doomed = append(doomed, u.file)
	}
	// A kept file is only text; the log knows whose it is.
	prefixes := []string{historyPrefix(path)}
	err = NewLog(s.LogPath(), "/").Read(path, func(e Entry) {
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
	gone, failed := s.forgetTraces(path)
	return len(doomed), gone > 0, errors.Join(err, failed)
}
