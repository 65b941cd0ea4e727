// Package archive shows an archive of any [Kind] as a read-only tree with UTF-8 names.
//
// A kind lists entries and says how to unpack them; the table of kinds is in package
// kinds. All else is done here, once for every kind.
//
// Every entry is listed. One whose name is absolute, climbs with "..", or is taken shows
// under another name inside the tree; one that cannot be read fails when it is opened or
// read. File contents are the stored ones: nothing in them is converted.
//
// The first read of an entry unpacks all of it to verify its checksum. What was unpacked
// is kept within a [Budget], which all archives of a mount share.
//
// # Locks
//
// Reading a nested archive reads its parent, so every wait points outwards: a reader
// may hold a stream and room for its decoder while it waits for the same one level up.
// Whoever makes room takes only what is idle, and never waits for it.
package archive

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/utf8fs/utf8fs/codec/detect"
)

// An archive past one of these limits is refused by [Open].
const (
	MaxEntries   = 2_000_000
	MaxFolders   = 500_000   // implied ones included
	MaxDepth     = 512       // elements in one path
	MaxIndexSize = 256 << 20 // bytes of names and headers
	MaxFileSize  = 1 << 40   // unpacked bytes in one entry
	MaxNesting   = 8         // archives around one entry

	// An archive, with all that is nested in it, may unpack to FreeExpansion bytes and
	// MaxRatio times its size. That is more than deflate can pack.
	FreeExpansion = 1 << 30
	MaxRatio      = 1100
)

// MaxWindow is how far back a decoder may have to look. An entry that needs more cannot be read.
const MaxWindow = 256 << 20

// Why an archive or one of its entries cannot be read.
var (
	ErrNotArchive = errors.New("not an archive of a known kind")
	ErrDamaged    = errors.New("damaged archive")
	ErrSplit      = errors.New("one part of a split archive, which cannot be read")
	ErrLimit      = errors.New("archive is past a limit")
	ErrEncrypted  = errors.New("encrypted, and no password was given")
	ErrPassword   = errors.New("wrong password")
	ErrMethod     = errors.New("unsupported compression method")
	ErrChecksum   = errors.New("damaged entry")
)

// Particular cases of those.
var (
	ErrIndexSize = fmt.Errorf("%w: its index is over %d MiB", ErrLimit, MaxIndexSize>>20)
	ErrWindow    = fmt.Errorf("%w: unpacking takes a window of over %d MiB", ErrLimit, MaxWindow>>20)
	ErrWrongSum  = fmt.Errorf("%w: its checksum is wrong", ErrChecksum)
	ErrCut       = fmt.Errorf("%w: the archive is cut short here, and any later entries are missing", ErrChecksum)
	ErrNoTarget  = fmt.Errorf("%w: it is a hard link to a file that the archive lacks", ErrChecksum)
	ErrChanged   = fmt.Errorf("%w: the archive changed while it was open", ErrChecksum)
	errWrongSize = fmt.Errorf("%w: its size is not the stated one", ErrChecksum)
)

// Options configure [Open].
type Options struct {
	// Kinds are those that the archive may be of.
	Kinds Kinds
	// Budget is what the archive shares with others. A nested one takes its parent's.
	Budget *Budget
	// Hints guide the detection of names that the archive does not mark as Unicode.
	Hints detect.Hints
	// Passwords are tried in turn on what is encrypted.
	Passwords []string
	// ModTime is the time of what has none of its own.
	ModTime time.Time
	// Notice, if set, is told of each entry that was renamed or cannot be read, by its path
	// in the tree. It is called by Open and, from any goroutine, by reads that find damage.
	Notice func(entry, what string)
}

// FS is an open archive. It is safe for concurrent use. Symbolic links are followed only
// inside it: one that leads out counts as dangling.
//
// An idle FS costs a few hundred bytes: when the budget is short it gives up its index,
// and reads it again at the next use.
type FS struct {
	packed  *io.SectionReader
	name    string
	options Options
	parent  *FS // nil unless it is nested
	account *account

	index  resident[*index]
	digest uint64 // of the first index, which later ones must equal; 0 before it
}

var (
	_ fs.StatFS     = (*FS)(nil)
	_ fs.ReadDirFS  = (*FS)(nil)
	_ fs.ReadLinkFS = (*FS)(nil)
	_ io.Closer     = (*FS)(nil)
)

// Open reads the index of the archive in r, which must stay readable until the result is
// closed. The name is the archive's own; a lone compressed file takes its name from it.
// If r is a [*File], the archive is nested, and counts towards the limits of those around it.
func Open(r io.ReaderAt, size int64, name string, o Options) (*FS, error) {
	a := &FS{packed: io.NewSectionReader(marksErrors{r}, 0, size), name: name, options: o}
	if entry, nested := r.(*File); nested {
		a.parent, a.options.Budget = entry.in, entry.in.options.Budget
		a.account = a.parent.account.nested(entry.ino, size)
	} else {
		a.account = newAccount(size)
	}
	if err := a.checkNesting(); err != nil {
		return nil, err
	}
	a.index.init(&a.options.Budget.indexes, a.load)
	if _, err := a.index.acquire(); err != nil {
		return nil, err
	}
	a.index.release()
	return a, nil
}

// Close gives back all that the archive holds of its budget. It does not close the reader.
func (a *FS) Close() error { return a.index.close() }

func (a *FS) load() (_ *index, weight int64, err error) {
	x := &index{in: a}
	defer func() {
		if err != nil {
			err = a.account.refuse(err)
			_ = x.Close()
		}
	}()
	defer survive(&err, ErrDamaged)
	in := &Input{SectionReader: a.packed, Name: a.name, Passwords: a.options.Passwords, index: x}
	if err := in.list(a.options.Kinds); err != nil {
		return nil, 0, err
	}
	first, digest := a.digest == 0, in.digest|1
	if !first && digest != a.digest {
		return nil, 0, ErrChanged
	}
	if err := x.build(in, first); err != nil {
		return nil, 0, err
	}
	a.digest, in.entries = digest, nil
	return x, int64(len(x.nodes))*nodeSize + 2*in.nameBytes, nil
}

// Unlock tries the passwords on the smallest encrypted entries. It returns [ErrEncrypted]
// or [ErrPassword] if there are such entries and none of them opens.
func (a *FS) Unlock() error {
	x, err := a.index.acquire()
	if err != nil {
		return err
	}
	defer a.index.release()
	var refusal error
	for _, n := range x.locked {
		switch err := x.verify(n); {
		case err == nil:
			return nil
		case errors.Is(err, ErrEncrypted):
			refusal = ErrEncrypted
		case errors.Is(err, ErrPassword):
			refusal = ErrPassword
		}
	}
	return refusal
}

// survive turns a panic into an error. Libraries have been known to panic on damaged data.
func survive(err *error, as error) {
	switch cause := recover().(type) {
	case nil:
	case error:
		*err = fmt.Errorf("%w: %w", as, cause)
	default:
		*err = fmt.Errorf("%w: %v", as, cause)
	}
}

type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

// IsReadError tells a failure to read the archive's file, which may pass, from damage in it.
func IsReadError(err error) bool {
	_, ok := errors.AsType[readError](err)
	return ok
}

type marksErrors struct{ r io.ReaderAt }

func (m marksErrors) ReadAt(p []byte, off int64) (int, error) {
	n, err := m.r.ReadAt(p, off)
	if err != nil && !errors.Is(err, io.EOF) {
		err = readError{err}
	}
	return n, err
}

// explain words an error from a kind, as the given damage unless it has a cause of its own.
// It never wraps io.EOF, which would pass for the end of a file.
func explain(err, as error) error {
	for _, cause := range []error{as, ErrDamaged, ErrSplit, ErrLimit, ErrEncrypted, ErrPassword, ErrMethod} {
		if errors.Is(err, cause) {
			return err
		}
	}
	switch {
	case IsReadError(err):
		return err
	case errors.Is(err, ErrChecksum): // of the one stream that is the whole archive
		return fmt.Errorf("%w%s", as, strings.TrimPrefix(err.Error(), ErrChecksum.Error()))
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: it is cut short", as)
	default:
		return fmt.Errorf("%w: %w", as, err)
	}
}
