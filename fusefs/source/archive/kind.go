package archive

import (
	"errors"
	"io"
	"slices"
	"strings"
)

// How much of a file's start a kind is shown.
const (
	HeadSize = 512
	StubSize = 1 << 20
)

// Kind is one archive format.
type Kind struct {
	Name string
	// Extensions, in lower case, mark a name in a listing as such an archive's.
	Extensions []string
	// Starts reports whether a file begins as this kind does. It is shown up to HeadSize bytes.
	Starts func(head []byte) bool
	// Find, if set, returns where such an archive begins behind a self-extractor's program.
	// stub is up to StubSize bytes of the file's start.
	Find func(file *io.SectionReader, stub []byte) (start int64, found bool)
	// List adds every entry to in.
	List func(in *Input) error

	// Encrypts tells that such an archive may need a password.
	Encrypts bool
	// Backslashes separate folders in its names, as slashes do.
	Backslashes bool
	// Typical, if set, is stored text such as its users write. It settles names that could be read in several ways.
	Typical string
}

// Kinds is a table of kinds. Of two that fit a file's start, the earlier one is taken.
type Kinds []*Kind

// ByName returns the kind that a name's extension stands for, or nil.
func (kinds Kinds) ByName(name string) *Kind {
	dot := strings.LastIndexByte(name, '.')
	if dot <= 0 || name[dot-1] == '/' {
		return nil
	}
	extension := strings.ToLower(name[dot:])
	for _, kind := range kinds {
		if slices.Contains(kind.Extensions, extension) {
			return kind
		}
	}
	return nil
}

// Identify returns the kind of the archive in a file, and where in the file it starts. The
// name counts only if the content fits no kind, so that the kind can say what is wrong with it.
func (kinds Kinds) Identify(file *io.SectionReader, name string) (found *Kind, start int64, err error) {
	head, err := readStart(file, HeadSize)
	if err != nil {
		return nil, 0, err
	}
	for _, kind := range kinds {
		if kind.Starts(head) {
			return kind, 0, nil
		}
	}
	stub, err := readStart(file, StubSize)
	if err != nil {
		return nil, 0, err
	}
	// The first one is the outer one: any other is stored in it.
	for _, kind := range kinds {
		if kind.Find == nil {
			continue
		}
		if at, ok := kind.Find(file, stub); ok && (found == nil || at < start) {
			found, start = kind, at
		}
	}
	if found == nil {
		found = kinds.ByName(name)
	}
	if found == nil {
		return nil, 0, ErrNotArchive
	}
	return found, start, nil
}

func readStart(file *io.SectionReader, size int64) ([]byte, error) {
	start := make([]byte, min(size, file.Size()))
	n, err := file.ReadAt(start, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return start[:n], err
}
