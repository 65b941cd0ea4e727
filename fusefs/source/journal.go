package source

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

const journalFormat = 1

// intent is a step of a save that must not be left half done. In a slot it is
// one line of JSON, followed by the old and the new bytes.
type intent struct {
	Format int `json:"format"`
	// Root and Path are bytes because JSON strings cannot hold every name.
	Root []byte `json:"root"`
	Path []byte `json:"path"`
	// Temp says that Path is a temp file. Otherwise it is being rewritten from Offset on.
	Temp    bool   `json:"temp,omitempty"`
	Ino     uint64 `json:"ino,omitempty"`
	Offset  int64  `json:"offset,omitempty"`
	OldSize int    `json:"old,omitempty"`
	NewSize int    `json:"new,omitempty"`
	// Kept is the file that has the text of a save which is still open.
	Kept []byte `json:"kept,omitempty"`

	old, new []byte
}

// journal keeps each intent in a slot: a file in the state folder that this
// process holds locked. A slot that nobody holds belongs to a dead process.
type journal struct {
	dir string

	mu    sync.Mutex
	idle  []*os.File
	locks *Handle
	// steps counts the locks that are held, for close to wait on.
	steps  sync.WaitGroup
	closed bool
}

func newJournal(stateDir string) *journal {
	return &journal{dir: filepath.Join(stateDir, records.PendingFolder)}
}

func (j *journal) take() (*os.File, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.idle) > 0 {
		slot := j.idle[len(j.idle)-1]
		j.idle = j.idle[:len(j.idle)-1]
		if isLinked(slot) {
			return slot, nil
		}
		_ = slot.Close()
	}
	for {
		slot, err := records.OpenPrivate(filepath.Join(j.dir, rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL)
		if err != nil {
			return nil, err
		}
		err = unix.Flock(int(slot.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err != nil && !errors.Is(err, unix.EWOULDBLOCK) {
			return nil, errors.Join(err, slot.Close())
		}
		if err == nil && isLinked(slot) { // or a repair took it for a dead one before it was locked
			return slot, nil
		}
		_ = slot.Close()
	}
}

func isLinked(f *os.File) bool {
	var st unix.Stat_t
	return unix.Fstat(int(f.Fd()), &st) == nil && st.Nlink > 0
}

// begin writes an intent, and returns the function that withdraws it.
func (j *journal) begin(i intent, durable bool) (done func(), err error) {
	i.Format, i.OldSize, i.NewSize = journalFormat, len(i.old), len(i.new)
	header, err := json.Marshal(i)
	if err != nil {
		return nil, err
	}
	slot, err := j.take()
	if err != nil {
		return nil, fmt.Errorf("cannot write to the state folder: %w", err)
	}
	done = func() {
		// A temp file's intent is harmless once the file is gone. Any other is
		// marked as done by a first line that is empty.
		var err error
		if len(i.old)+len(i.new) > records.SmallFile {
			err = slot.Truncate(0)
		} else if !i.Temp {
			_, err = slot.WriteAt([]byte{'\n'}, 0)
		}
		if err != nil {
			_ = discard(slot)
			return
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		j.idle = append(j.idle, slot)
	}
	// The header goes last, so an intent that can be read is whole.
	header = append(header, '\n')
	for _, part := range []struct {
		data []byte
		off  int
	}{{i.old, len(header)}, {i.new, len(header) + len(i.old)}, {header, 0}} {
		if err == nil && len(part.data) > 0 {
			_, err = slot.WriteAt(part.data, int64(part.off))
		}
	}
	if err == nil && durable {
		err = slot.Sync()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to the state folder: %w", errors.Join(err, discard(slot)))
	}
	return done, nil
}

func discard(slot *os.File) error {
	err := os.Remove(slot.Name())
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, slot.Close())
}

// storePatience is how long a save waits for another process that is storing the same file.
// The kernel lets no signal end a request that the server has taken.
const storePatience = 5 * time.Second

var (
	errClosed = records.Refuse(unix.ENOTCONN, records.StoreFailed, "utf8fs was ending when this save came", "repeat the change")
	errBusy   = records.Refuse(unix.EIO, records.Conflict,
		"another utf8fs is storing this file, and may have been stopped", "let it finish or end it, and repeat the change")
)

// beginStep returns the file that holds the locks, which stays open until steps is marked done.
func (j *journal) beginStep() (*Handle, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return nil, errClosed
	}
	if j.locks == nil {
		dir := filepath.Dir(j.dir)
		err := os.MkdirAll(dir, 0o700)
		if err == nil {
			j.locks, err = openAt(unix.AT_FDCWD, filepath.Join(dir, "lock"), unix.O_RDWR|unix.O_CREAT, 0o600)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot write to the state folder: %w", err)
		}
	}
	j.steps.Add(1)
	return j.locks, nil
}

// lock keeps other utf8fs processes from storing the same file. It locks one
// byte of a file of ours, so it never meets the locks of the user's programs.
func (j *journal) lock(id records.ID) (unlock func(), err error) {
	locks, err := j.beginStep()
	if err != nil {
		return nil, err
	}
	span := unix.Flock_t{Type: unix.F_WRLCK, Start: int64((id.Ino ^ id.Dev<<40) % (1 << 62)), Len: 1}
	for start, pause := time.Now(), 50*time.Microsecond; ; pause = min(2*pause, 5*time.Millisecond) {
		err := locks.Lock(&span)
		if err == nil {
			break
		}
		if errors.Is(err, unix.EAGAIN) && time.Since(start) < storePatience {
			time.Sleep(pause)
			continue
		}
		j.steps.Done()
		if errors.Is(err, unix.EAGAIN) {
			return nil, errBusy
		}
		return nil, fmt.Errorf("cannot lock in the state folder: %w", err)
	}
	return func() {
		span.Type = unix.F_UNLCK
		_ = locks.Lock(&span)
		j.steps.Done()
	}, nil
}

// close waits for the steps under way and lets no other begin, so that the process can end.
func (j *journal) close() (err error) {
	j.mu.Lock()
	j.closed = true
	j.mu.Unlock()
	j.steps.Wait()
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, slot := range j.idle {
		err = errors.Join(err, discard(slot))
	}
	if j.locks != nil {
		err = errors.Join(err, j.locks.Close())
	}
	j.idle, j.locks = nil, nil
	return err
}
