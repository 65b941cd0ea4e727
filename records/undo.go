package records

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/codec"
)

// An undo entry is a file of two lines and the bytes that a step replaced. The
// first line has a fixed width, and says what the step left: the offset from which
// it changed the file, the file's size and hash, and a checksum. The second
// describes the file before. Format 1 has no checksum, and a plainer second line.
const (
	undoResult1 = "utf8fs undo 1 %016x %016x %016x\n"
	undoResult  = "utf8fs undo 2 %016x %016x %016x %016x\n"
	// undoContext is how much before an append must be unchanged to undo it.
	undoContext = 256 << 10
	// unfinished stands for the checksum until all of a large entry is written.
	unfinished = 0
)

// Reasons why there is nothing to restore.
var (
	ErrNoHistory    = errors.New("no save to undo")
	ErrChangedSince = errors.New("the file has changed since its last save")
	ErrDamaged      = errors.New("its entry in the undo history is damaged")
)

// Metadata is what a file has beside its content. Times are in Unix nanoseconds, and ACLs are among the xattrs.
type Metadata struct {
	Mode   uint32            `json:"mode"`
	UID    uint32            `json:"uid"`
	GID    uint32            `json:"gid"`
	Atime  int64             `json:"atime"`
	Mtime  int64             `json:"mtime"`
	Xattrs map[string][]byte `json:"xattrs,omitempty"`
}

// undoBefore is an entry's second line.
type undoBefore struct {
	// Path is bytes because a JSON string cannot hold every name.
	Path    []byte    `json:"path"`
	Form    string    `json:"form,omitempty"`
	Removed *Metadata `json:"removed,omitempty"`
}

// Undo is the history entry of one step: Old replaces the file from Offset on.
type Undo struct {
	Offset int64
	Old    []byte
	// Form is the form before the step; its Encoding is nil if none was settled.
	Form codec.Form
	// Removed describes a file that the step unlinked or replaced by another. It is nil for a save.
	Removed *Metadata

	state      *State
	path, file string
	size       int64
	hash       uint64
	checksum   uint64
}

// NewUndo prepares the entry of a save to the file at the real path.
func (s *State) NewUndo(path string, form codec.Form, offset int64, old []byte) *Undo {
	return &Undo{Offset: offset, Old: old, Form: form, state: s, path: path}
}

// KeepRemoved writes the entry of a file that is about to lose its name, and returns the entry's.
func (s *State) KeepRemoved(path string, form codec.Form, m *Metadata, content io.ReaderAt, size int64) (string, error) {
	u := &Undo{Form: form, Removed: m, state: s, path: path}
	err := u.write(io.NewSectionReader(content, 0, size), size)
	return filepath.Base(u.file), err
}

// HashFrom is the offset from which [Undo.Record] wants the new content hashed.
func (u *Undo) HashFrom() int64 { return max(0, u.Offset-undoContext) }

func (u *Undo) result() []byte {
	return fmt.Appendf(nil, undoResult, u.Offset, u.size, u.hash, u.checksum)
}

// Record writes the entry, or updates it when the save has gone on. The file
// now has the given size, and the given XXH3 hash from [Undo.HashFrom] on.
func (u *Undo) Record(size int64, hash uint64) error {
	u.size, u.hash = size, hash
	if u.file != "" {
		if f, err := OpenPrivate(u.file, os.O_WRONLY); err == nil {
			_, err = f.Write(u.result())
			return errors.Join(err, f.Close())
		}
	}
	return u.write(bytes.NewReader(u.Old), int64(len(u.Old)))
}

// newChecksum covers all of an entry that is written once.
func newChecksum(offset int64, before []byte) *xxh3.Hasher {
	sum := xxh3.New()
	fmt.Fprintf(sum, "%x %s", offset, before)
	return sum
}

func (u *Undo) write(old io.Reader, size int64) error {
	line := undoBefore{Path: []byte(u.path), Removed: u.Removed}
	if u.Form.Encoding != nil {
		line.Form = u.Form.String()
	}
	before, err := json.Marshal(line)
	if err != nil {
		return err
	}
	before = append(before, '\n')
	sum := newChecksum(u.Offset, before)
	u.file = u.state.historyFile(u.state.historyName(u.path))
	return u.state.writeHistory(u.file, func(f *os.File) error {
		// Most files fit the buffer, and take one write.
		buf := borrow(min(size, SmallFile))
		defer giveBack(buf)
		if _, err := io.ReadFull(old, *buf); err != nil {
			return err
		}
		_, _ = sum.Write(*buf)
		if u.checksum = sum.Sum64(); size > SmallFile {
			u.checksum = unfinished
		}
		if _, err := f.Write(append(append(u.result(), before...), *buf...)); err != nil || size <= SmallFile {
			return err
		}
		if _, err := io.CopyBuffer(io.MultiWriter(f, sum), struct{ io.Reader }{old}, *buf); err != nil {
			return err
		}
		u.checksum = sum.Sum64()
		_, err := f.WriteAt(u.result(), 0)
		return err
	}, size)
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

// readUndo reads an entry, and its bytes if wanted, given the rest, says so. It
// returns io.EOF for an entry whose writer was killed, and so never took the step.
func (s *State) readUndo(name string, wanted func(*Undo) bool) (*Undo, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, u := bufio.NewReader(f), &Undo{state: s, file: name}
	result, err := r.ReadString('\n')
	if result == "" {
		return nil, err
	}
	before, _ := r.ReadBytes('\n')
	var version int
	_, _ = fmt.Sscanf(result, "utf8fs undo %d", &version) // a damaged line has none
	switch {
	case version > 2:
		return nil, fmt.Errorf("%s is in a format that this utf8fs does not know; upgrade utf8fs", name)
	case u.parse(version, result, before) != nil:
		return nil, ErrDamaged
	case version > 1 && u.checksum == unfinished:
		return nil, io.EOF
	case !wanted(u):
		return u, nil
	}
	var old bytes.Buffer
	if info, err := f.Stat(); err == nil {
		old.Grow(int(info.Size()) + bytes.MinRead)
	}
	sum := newChecksum(u.Offset, before)
	if _, err := old.ReadFrom(io.TeeReader(r, sum)); err != nil {
		return nil, err
	}
	if u.Old = old.Bytes(); version > 1 && sum.Sum64() != u.checksum {
		return nil, ErrDamaged
	}
	return u, nil
}

func (u *Undo) parse(version int, result string, before []byte) (err error) {
	var form string
	if version == 1 {
		var quoted string
		form, quoted, _ = strings.Cut(strings.TrimSuffix(string(before), "\n"), " ")
		if _, err = fmt.Sscanf(result, undoResult1, &u.Offset, &u.size, &u.hash); err == nil {
			u.path, err = strconv.Unquote(quoted)
		}
	} else {
		var line undoBefore
		if _, err = fmt.Sscanf(result, undoResult, &u.Offset, &u.size, &u.hash, &u.checksum); err == nil {
			err = json.Unmarshal(before, &line)
		}
		u.path, form, u.Removed = string(line.Path), line.Form, line.Removed
	}
	if err == nil && form != "-" && form != "" {
		u.Form, err = codec.ParseForm(form)
	}
	return err
}
