package records

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Undo history and kept text each stay within this budget, oldest out first.
const (
	HistoryBytes = 4 << 30
	HistoryAge   = 30 * 24 * time.Hour
)

const (
	undoFolder = "undo"
	keptFolder = "kept"
	// PendingFolder holds the journals of saves that are under way.
	PendingFolder = "pending"

	pruneMarker   = "pruned"
	pruneInterval = time.Hour
	// diskBlock is the least that a file takes on disk.
	diskBlock = 4096
)

// State is the user's state folder.
type State struct {
	dir     string
	ledger  *ledger
	added   atomic.Int64 // bytes of history written since the last pruning
	pruning atomic.Bool
}

// DefaultStateDir returns $XDG_STATE_HOME/utf8fs, or its usual place in the
// home folder. Under mount(8) there is no HOME, so the passwd entry counts.
func DefaultStateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "utf8fs"), nil
	}
	home := os.Getenv("HOME")
	if home == "" {
		me, err := user.Current()
		if err != nil {
			return "", fmt.Errorf("no place for the state folder; set XDG_STATE_HOME: %w", err)
		}
		home = me.HomeDir
	}
	return filepath.Join(home, ".local", "state", "utf8fs"), nil
}

// OpenState returns the state kept in dir. Nothing is created before it is needed.
func OpenState(dir string) *State {
	return &State{dir: dir, ledger: &ledger{path: filepath.Join(dir, "forms")}}
}

// Dir returns the state folder's path.
func (s *State) Dir() string { return s.dir }

// Close releases the files that the state holds open.
func (s *State) Close() error { return s.ledger.close() }

// OpenPrivate opens a file that only its owner can read, making its folders if needed.
func OpenPrivate(path string, flag int) (*os.File, error) {
	// os.OpenFile would spend four more system calls on offering it to the poller.
	open := func() (int, error) { return unix.Open(path, flag|unix.O_CLOEXEC, 0o600) }
	fd, err := open()
	if errors.Is(err, fs.ErrNotExist) && flag&os.O_CREATE != 0 {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		fd, err = open()
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// lockAt opens path and takes its lock, starting over if another process
// replaced the file meanwhile. Closing the file releases the lock.
func lockAt(path string) (*os.File, error) {
	for {
		f, err := OpenPrivate(path, os.O_RDWR|os.O_CREATE|os.O_APPEND)
		if err != nil {
			return nil, err
		}
		if err := unix.Flock(int(f.Fd()), unix.LOCK_EX); err != nil {
			return nil, errors.Join(err, f.Close())
		}
		held, err := f.Stat()
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return f, nil
		}
		_ = f.Close()
	}
}

// Keep puts aside text that could not be stored in the file at path, and returns where.
func (s *State) Keep(path string, text []byte) (string, error) {
	name := filepath.Base(path)
	name = strings.ToValidUTF8(name[max(0, len(name)-100):], "_")
	kept := filepath.Join(s.dir, keptFolder, historyName(path)+"-"+name)
	return kept, s.writeHistory(kept, text)
}

// writeHistory writes a new file that counts against the budget.
func (s *State) writeHistory(path string, parts ...[]byte) error {
	f, err := OpenPrivate(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	size := int64(diskBlock)
	for _, part := range parts {
		if err == nil && len(part) > 0 {
			_, err = f.Write(part)
			size += int64(len(part))
		}
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	if s.added.Add(size) > HistoryBytes/16 {
		go s.prune()
	}
	return nil
}

// Tidy drops history that is past its budget, unless that was done lately.
func (s *State) Tidy() {
	if info, err := os.Stat(filepath.Join(s.dir, pruneMarker)); err != nil || time.Since(info.ModTime()) > pruneInterval {
		s.prune()
	}
}

func (s *State) prune() {
	if !s.pruning.CompareAndSwap(false, true) {
		return
	}
	defer s.pruning.Store(false)
	s.added.Store(0)
	if os.WriteFile(filepath.Join(s.dir, pruneMarker), nil, 0o600) != nil {
		return // there is no state yet
	}
	for _, folder := range []string{undoFolder, keptFolder} {
		s.pruneFolder(folder)
	}
}

// pruneFolder keeps the newest files that fit the budget. What it fails to
// remove is tried again the next time.
func (s *State) pruneFolder(folder string) {
	names, _ := s.history(folder)
	infos := make(map[string]fs.FileInfo, len(names))
	names = slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Lstat(name)
		infos[name] = info
		return err != nil
	})
	slices.SortFunc(names, func(a, b string) int { return infos[b].ModTime().Compare(infos[a].ModTime()) })
	budget := int64(HistoryBytes)
	for _, name := range names {
		if budget -= max(infos[name].Size(), diskBlock); budget < 0 || time.Since(infos[name].ModTime()) > HistoryAge {
			_ = os.Remove(name)
		}
	}
}

// Within reports whether the absolute path is dir or lies below it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}
