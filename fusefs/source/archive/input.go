package archive

import (
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

// Entry is a file, folder or symbolic link, as an archive describes it.
type Entry struct {
	// Name is its path as stored. Unicode tells that the archive vouches for it as UTF-8.
	Name    string
	Unicode bool
	// Mode has its type, and its permissions if the archive gives any.
	Mode    fs.FileMode
	ModTime time.Time // zero if it has none
	// Target is a link's, as stored. Without one, the link's content is its target.
	Target string
	// Encrypted tells that reading it takes a password.
	Encrypted bool
	Content
}

// Content is where an entry's bytes are: in Stream, in Direct, or nowhere because of Err.
type Content struct {
	Size int64
	// Offset is that of the first byte in Stream or Direct.
	Offset int64
	Stream *Stream
	// Check verifies the bytes of an entry in a solid Stream.
	Check func(content io.Reader) error
	// Direct holds bytes that have no checksum left to verify.
	Direct io.ReaderAt
	// Sparse tells that most of Size may be holes, which take no unpacking.
	Sparse bool
	// Err is what the entry's header alone shows to be wrong with it.
	Err error
}

// Input is an archive that its kind is listing.
type Input struct {
	// SectionReader is the whole file, and Start the archive's offset in it.
	*io.SectionReader
	Start int64
	Name  string
	// Passwords are text, as the user gave it.
	Passwords []string

	index     *index
	kind      *Kind
	entries   []*Entry
	namer     namer
	nameBytes int64
	cost      int64
	digest    uint64
}

var digestSeed = maphash.MakeSeed()

func (in *Input) list(kinds Kinds) (err error) {
	if in.kind, in.Start, err = kinds.Identify(in.SectionReader, in.Name); err != nil {
		return err
	}
	if err := in.kind.List(in); err != nil {
		return explain(err, ErrDamaged)
	}
	in.namer = newNamer(in.kind, in.entries, in.index.in.options.Hints)
	return nil
}

// Add takes the next entry. It fails if that puts the archive past a limit.
func (in *Input) Add(e *Entry) error {
	names := int64(len(e.Name) + len(e.Target))
	in.nameBytes += names
	switch {
	case len(in.entries) == MaxEntries:
		return fmt.Errorf("%w: it has more than %d entries", ErrLimit, MaxEntries)
	case in.nameBytes > MaxIndexSize:
		return ErrIndexSize
	case e.Size < 0 || e.Size > MaxFileSize:
		return fmt.Errorf("%w: %.80q claims more than %d GiB", ErrLimit, e.Name, MaxFileSize>>30)
	}
	in.entries = append(in.entries, e)
	in.digest = maphash.Comparable(digestSeed, struct {
		before     uint64
		name       string
		size, time int64
	}{in.digest, e.Name, e.Size, e.ModTime.Unix()})
	if e.Stream != nil {
		in.index.adopt(e.Stream)
	}
	in.cost += entryCost + nameCost*names
	if e.Err == nil && !e.Sparse {
		in.cost += e.Size
	}
	return in.index.in.account.charge(in.cost)
}

// Attach makes a stream readable while the archive is being listed.
func (in *Input) Attach(s *Stream) { in.index.adopt(s) }

// LegacyPasswords returns the passwords as a program without Unicode may have taken
// them: in the names' encoding, as given, and in every other code page that has their
// characters. It is for use once the archive is listed.
func (in *Input) LegacyPasswords() (forms [][]byte) {
	encodings := append([]*codec.Encoding{in.namer.encoding, codec.UTF8}, codec.All()...)
	for _, password := range in.Passwords {
		first := len(forms)
		if len(password) == utf8.RuneCountInString(password) || !utf8.ValidString(password) { // ASCII, or already bytes
			forms = append(forms, []byte(password))
			continue
		}
		for _, enc := range encodings {
			if enc == nil || enc.Unit() > 1 || enc.ReadOnly() {
				continue
			}
			form, err := enc.Encode([]byte(password))
			if err == nil && !slices.ContainsFunc(forms[first:], func(other []byte) bool { return slices.Equal(form, other) }) {
				forms = append(forms, form)
			}
		}
	}
	return forms
}
