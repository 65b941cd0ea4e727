package records

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	undoFolder = "undo"
	keptFolder = "kept"
	// PendingFolder holds the journals of saves that are under way.
	PendingFolder = "pending"
)

// State is the user's state folder.
type State struct {
	dir     string
	ledger  *ledger
	clock   func() time.Time
	stamps  stamps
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
	return &State{dir: dir, clock: time.Now, ledger: &ledger{path: filepath.Join(dir, "forms")}}
}

// Dir returns the state folder's path.
func (s *State) Dir() string { return s.dir }

// Close releases the files that the state holds open.
func (s *State) Close() error { return errors.Join(s.ledger.close(), s.stamps.close()) }

// CheckWritable returns the error that writing to the state folder would meet.
func (s *State) CheckWritable() error {
	probe, err := OpenPrivate(filepath.Join(s.dir, fmt.Sprint("probe-", os.Getpid())), os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	_, err = probe.WriteString("\n")
	return errors.Join(err, probe.Close(), os.Remove(probe.Name()))
}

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

// Keep puts aside text that could not be stored in the file at path, and returns where.
func (s *State) Keep(path string, text io.Reader) (string, error) {
	name := filepath.Base(path)
	name = strings.ToValidUTF8(name[max(0, len(name)-100):], "_")
	kept := filepath.Join(s.dir, keptFolder, s.historyName(path)+"-"+name)
	return kept, s.writeHistory(kept, func(f *os.File) error {
		size, err := io.Copy(f, text)
		s.added.Add(size)
		return err
	}, 0)
}

// Within reports whether the absolute path is dir or lies below it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}
