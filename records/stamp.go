package records

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Stamp puts the events of one state folder in order. It is a time in Unix
// nanoseconds, except that it never falls back when the clock does.
type Stamp int64

// stamps keeps the latest stamp in a file of eight bytes.
type stamps struct {
	mu     sync.Mutex
	file   *os.File
	latest Stamp
}

// Stamp returns one that is later than all before it.
func (s *State) Stamp() Stamp {
	t := &s.stamps
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file == nil {
		t.file, _ = OpenPrivate(filepath.Join(s.dir, "stamp"), os.O_RDWR|os.O_CREATE) // without it the clock must do
	}
	var buf [8]byte
	_, _ = t.file.ReadAt(buf[:], 0)
	t.latest = max(t.latest+1, Stamp(binary.BigEndian.Uint64(buf[:]))+1, Stamp(s.Now().UnixNano()))
	_, _ = t.file.WriteAt(binary.BigEndian.AppendUint64(buf[:0], uint64(t.latest)), 0)
	return t.latest
}

// SetClock gives the state another clock than the machine's, before it is used.
func (s *State) SetClock(now func() time.Time) { s.clock = now }

// Now returns the time by the state's clock.
func (s *State) Now() time.Time { return s.clock() }

func (t *stamps) close() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file != nil {
		err, t.file = t.file.Close(), nil
	}
	return err
}
