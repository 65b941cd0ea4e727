package source

import (
	"bytes"
	"errors"
	"io"
	"io/fs"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

// MaxRewrite is the largest text that can be rewritten, since a rewrite is held in memory.
const MaxRewrite = 2 << 30

// Refusals that are about the file rather than its text.
var (
	ErrTooLarge = records.Refuse(unix.EFBIG, records.TooLarge,
		"a converted file of over 2 GiB cannot be rewritten",
		"append to it, or change its stored bytes with: utf8fs raw -- COMMAND")
	ErrConflict = records.Refuse(unix.EIO, records.Conflict,
		"another program changed the file in the source during this save",
		"read the file again and repeat the change")
)

// Save is one change to one file, which may be stored in several steps. Every
// step leaves the file wholly old or wholly new, refuses to overwrite anyone
// else's change, remembers the form, and keeps the undo history true. A Save
// is not safe for concurrent use.
type Save struct {
	source *Source
	file   *Handle
	info   Info   // the file after the last step
	stored []byte // its content, if loaded
	loaded bool

	// undoable is false for a save that needs no history; before is the form that an undo restores.
	undoable bool
	before   codec.Form
	undo     *records.Undo
	hash     *xxh3.Hasher // of the file from undo.HashFrom on, while it only grows
}

// Step says how one step of a save is stored.
type Step struct {
	// At is the file's place; nil if it has no name.
	At *Place
	// As is the path that the file is about to get, if that is not At's.
	As string
	// Form is remembered for the new content, unless its Encoding is nil.
	Form codec.Form
	// InPlace keeps the inode, for a file that has locks or is about to be linked.
	InPlace bool
	// Durable returns only when the step would survive a power cut.
	Durable bool
	// Rescue puts old bytes back, and goes ahead even if the state folder fails.
	Rescue bool
}

// needs passes on a failure of the state folder, unless the step is a rescue.
func (s *Step) needs(done func(), err error) (func(), error) {
	if err != nil && s.Rescue {
		return func() {}, nil
	}
	return done, err
}

func (s *Step) path() string {
	if s.As != "" || s.At == nil {
		return s.As
	}
	return s.At.Path
}

// Begin starts a save of a file that is open for reading and writing, and
// takes over the handle. info is the state that the change is based on.
func (s *Source) Begin(file *Handle, info Info) *Save {
	return &Save{source: s, file: file, info: info}
}

// Close ends the save.
func (s *Save) Close() error { return s.file.Close() }

// File returns the file as it is now; a step may replace it.
func (s *Save) File() *Handle { return s.file }

// Info describes the file after the last step.
func (s *Save) Info() Info { return s.info }

// Undoable makes the following steps one entry in the history, which restores
// the present content in the form of r.
func (s *Save) Undoable(r *records.Record) {
	s.undoable, s.undo, s.hash, s.before = true, nil, nil, codec.Form{}
	if r.Saved {
		s.before = r.Form
	}
}

// Replaces is like Undoable, for a file that is to take the place of old at path.
func (s *Save) Replaces(path string, r *records.Record, old []byte) {
	s.Undoable(r)
	s.undo = s.source.State.NewUndo(s.source.Forms.RealPath(path), s.before, 0, old)
}

// NoUndo keeps the following steps out of the history.
func (s *Save) NoUndo() { s.undoable, s.undo = false, nil }

// Stored returns the file's content, which the caller must not change.
func (s *Save) Stored() ([]byte, error) {
	if s.loaded {
		return s.stored, nil
	}
	if s.info.Size > 2*MaxRewrite { // UTF-16 can be twice the size of its text
		return nil, ErrTooLarge
	}
	stored, err := records.ReadAll(s.file, s.info.Size)
	if now, _ := s.file.Stat(); errors.Is(err, records.ErrChanged) || !now.SameData(s.info.Version) {
		return nil, ErrConflict
	}
	s.stored, s.loaded = stored, err == nil
	return stored, err
}

// Retouch runs a change of metadata, which then does not count as someone else's.
func (s *Save) Retouch(change func(*Handle) error) error {
	before, _ := s.file.Stat()
	err := change(s.file)
	if after, _ := s.file.Stat(); before.SameData(s.info.Version) && after.Size == before.Size {
		s.info = after
	}
	return err
}

// Check returns [ErrConflict] if the file is no longer as this save left or found it.
// A change that keeps the size and the times is found only once the old bytes are loaded.
func (s *Save) Check(at *Place) error {
	stat := s.file.Stat
	if at != nil {
		stat = at.Stat
	}
	now, err := stat()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ErrConflict
	case err != nil:
		return err
	case now.ID != s.info.ID || now.Size != s.info.Size || !s.loaded && now.Mtime != s.info.Mtime:
		return ErrConflict
	}
	// Times can be too coarse to show a change, and can change with no change of content.
	if s.loaded && (now.Version != s.info.Version || now.Tick() > 0 && now.Size <= records.SmallFile) && !holds(s.file, 0, s.stored) {
		return ErrConflict
	}
	s.info = now
	return nil
}

// holds reports whether the file has want at off.
func holds(file io.ReaderAt, off int64, want []byte) bool {
	var buf [32 << 10]byte
	for len(want) > 0 {
		n, _ := file.ReadAt(buf[:min(len(buf), len(want))], off)
		if n == 0 || !bytes.Equal(buf[:n], want[:n]) {
			return false
		}
		want, off = want[n:], off+int64(n)
	}
	return true
}

// Store makes data the file's content. The caller must not change data afterwards.
func (s *Save) Store(data []byte, step Step) error {
	old, err := s.Stored()
	if err != nil {
		return err
	}
	same := bytes.Equal(old, data)
	if !same && s.undoable && s.undo != nil && s.undo.Offset > 0 {
		old = old[:min(s.undo.Offset, int64(len(old)))] // the save began as an append
		_ = s.undo.Drop()
		s.undo = nil
	}
	return s.step(step, func() error {
		if s.undo != nil || !same {
			s.hash = nil
			s.record(step, 0, old, int64(len(data)), xxh3.Hash(data))
		}
		if same {
			// As any write would, this touches the file; it is no loss if that is not allowed.
			_ = s.file.SetTimes(Now, Now)
			return s.remember(step, s.info.ID, bytes.NewReader(data), int64(len(data)))
		}
		err := errNeedsInPlace
		if !step.InPlace && step.At != nil && s.info.Links == 1 && len(s.stored) > 0 {
			err = s.replace(data, step)
		}
		if errors.Is(err, errNeedsInPlace) {
			s.source.Forms.Discard(s.info.ID) // or it might pass for a file that only grew
			from := commonPrefix(s.stored, data)
			err = s.overwrite(int64(from), s.stored[from:], data[from:], step)
		}
		if err == nil {
			s.stored = data
		}
		return err
	})
}

// Append adds data to the file, at a cost that does not depend on the file's size.
func (s *Save) Append(data []byte, step Step) error {
	// What is there is not needed, and comparing it would cost its size.
	s.stored, s.loaded = nil, false
	return s.step(step, func() error {
		end := s.info.Size
		if err := s.overwrite(end, nil, data, step); err != nil {
			return err
		}
		if now, err := s.file.Stat(); err == nil {
			s.source.Forms.Appended(s.info.Version, now.Version)
		}
		if !s.undoable || step.path() == "" {
			return nil
		}
		if s.undo == nil {
			s.undo = s.source.State.NewUndo(s.source.Forms.RealPath(step.path()), s.before, end, nil)
		}
		if s.hash == nil {
			s.hash = xxh3.New()
			_, _ = io.Copy(s.hash, io.NewSectionReader(s.file, s.undo.HashFrom(), end-s.undo.HashFrom()))
		}
		_, _ = s.hash.Write(data)
		s.record(step, end, nil, end+int64(len(data)), s.hash.Sum64())
		return nil
	})
}

// Withdraw removes the save from the history, after its caller put the old content back.
func (s *Save) Withdraw() {
	if s.undo != nil {
		_ = s.undo.Drop() // left over, the entry is passed over by undo
	}
	s.undo, s.hash = nil, nil
}

// step runs a change while no other utf8fs process can store the same file.
func (s *Save) step(step Step, change func() error) error {
	unlock, err := step.needs(s.source.journal.lock(s.info.ID))
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.Check(step.At); err != nil {
		return err
	}
	first := s.undo == nil
	if err = change(); err == nil && step.Durable {
		err = s.Sync(step.At)
	} else if err != nil && first {
		s.Withdraw()
	}
	if info, statErr := s.file.Stat(); statErr == nil && !errors.Is(err, ErrConflict) {
		s.info = info
	}
	return err
}

// Sync makes the file, its name and its form durable.
func (s *Save) Sync(at *Place) error {
	err := errors.Join(s.file.Sync(), s.source.State.Sync())
	if at != nil {
		err = errors.Join(err, at.SyncDir())
	}
	return err
}

// record keeps the history. A save goes on without it, as the user's text matters more.
func (s *Save) record(step Step, offset int64, old []byte, size int64, hash uint64) {
	if !s.undoable || step.path() == "" {
		return
	}
	if s.undo == nil {
		s.undo = s.source.State.NewUndo(s.source.Forms.RealPath(step.path()), s.before, offset, old)
	}
	if s.undo.Offset == 0 && size == int64(len(s.undo.Old)) && hash == xxh3.Hash(s.undo.Old) {
		_ = s.undo.Drop() // nothing has changed after all
	} else if err := s.undo.Record(size, hash); err != nil {
		s.source.Notice(records.NoUndo, step.path(), "this save cannot be undone: "+err.Error())
	}
}

func (s *Save) remember(step Step, id records.ID, content io.ReaderAt, size int64) (err error) {
	switch {
	case step.path() == "":
	case step.Form.Encoding == nil:
		err = s.source.Forms.Removed(step.path())
	default:
		err = s.source.Forms.Remember(step.path(), id, content, size, step.Form)
	}
	_, err = step.needs(nil, err)
	return err
}

func commonPrefix(a, b []byte) (n int) {
	const block = 1024
	for n+block <= min(len(a), len(b)) && bytes.Equal(a[n:n+block], b[n:n+block]) {
		n += block
	}
	return n
}
