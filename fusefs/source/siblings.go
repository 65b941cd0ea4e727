package source

import (
	"errors"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

// Sibling is a kind of entry that is not in the source, and shows a regular file, its
// owner, in another way. Its name is the owner's with a suffix, and a real entry of that name wins.
type Sibling uint8

// The kinds of sibling.
const (
	NoSibling Sibling = iota
	// DocumentText is a Word document as Markdown.
	DocumentText
	// ArchiveFolder holds an archive's entries.
	ArchiveFolder
)

var siblingKinds = [...]struct {
	suffix   string
	fileType uint32
	// isFor goes by the name, since a listing must open no file.
	isFor func(name string) bool
}{
	DocumentText:  {".md", unix.S_IFREG, HasDocumentName},
	ArchiveFolder: {".d", unix.S_IFDIR, HasArchiveName},
}

// Suffix returns what follows the owner's name.
func (k Sibling) Suffix() string { return siblingKinds[k].suffix }

// Type returns the S_IFMT bits of a sibling's mode.
func (k Sibling) Type() uint32 { return siblingKinds[k].fileType }

// HasDocumentName reports whether a file is named as a Word document, and is not Word's lock on one.
func HasDocumentName(name string) bool {
	return strings.EqualFold(path.Ext(name), ".docx") && !strings.HasPrefix(path.Base(name), "~$")
}

// Siblings says which kinds a source shows.
type Siblings struct {
	Documents bool `json:"documents,omitempty"`
	Archives  bool `json:"archives,omitempty"`
}

// Any reports whether there are siblings at all.
func (s Siblings) Any() bool { return s.Documents || s.Archives }

func (s Siblings) shows(k Sibling, owner string) bool {
	const nameMax = 255
	return (k == DocumentText && s.Documents || k == ArchiveFolder && s.Archives) &&
		siblingKinds[k].isFor(owner) && len(path.Base(owner))+len(k.Suffix()) <= nameMax && !records.InRepository(owner)
}

// Of returns the kind of sibling that a regular file at a path has.
func (s Siblings) Of(owner string) Sibling {
	for k := DocumentText; int(k) < len(siblingKinds); k++ {
		if s.shows(k, owner) {
			return k
		}
	}
	return NoSibling
}

// Owner returns the path of the file whose sibling a path would be.
func (s Siblings) Owner(name string) (string, Sibling) {
	for k := DocumentText; s.Any() && int(k) < len(siblingKinds); k++ {
		if owner, ok := strings.CutSuffix(name, k.Suffix()); ok && s.shows(k, owner) {
			return owner, k
		}
	}
	return "", NoSibling
}

// Among returns the owners among the entries that [Tree.List] gave for a folder, with their kinds.
func (s Siblings) Among(dir string, entries []Entry) iter.Seq2[Entry, Sibling] {
	return func(yield func(Entry, Sibling) bool) {
		for _, e := range entries {
			if e.Type != unix.S_IFREG || s.Of(e.Name) == NoSibling {
				continue
			}
			k := s.Of(path.Join(dir, e.Name))
			_, taken := slices.BinarySearchFunc(entries, e.Name+k.Suffix(), func(e Entry, name string) int { return strings.Compare(e.Name, name) })
			if k != NoSibling && !taken && !yield(e, k) {
				return
			}
		}
	}
}

// findOwner describes the owner of the sibling at a path in a tree. Its kind is NoSibling if there is no such sibling.
func (s Siblings) findOwner(t Tree, name string) (Info, Sibling) {
	owner, k := s.Owner(name)
	if k == NoSibling {
		return Info{}, NoSibling
	}
	if _, err := t.Stat(name); errors.Is(err, fs.ErrNotExist) {
		if info, err := t.Stat(owner); err == nil && info.IsRegular() {
			return info, k
		}
	}
	return Info{}, NoSibling
}

// Find is Stat for a name that may be a sibling's. A document's text is described as the document is.
func (s *Source) Find(name string) (Info, Sibling, error) {
	if _, k := s.Siblings.Owner(name); k != NoSibling {
		t, rest, err := s.unpacked.above(name)
		if err != nil {
			return Info{}, NoSibling, err
		}
		switch owner, k := s.Siblings.findOwner(t, rest); k {
		case DocumentText:
			return owner, k, nil
		case ArchiveFolder:
			return archiveFolder(&owner), k, nil
		}
	}
	info, err := s.Stat(name)
	return info, NoSibling, err
}

// ReadOnly returns the source for the paths in archives' folders, which cannot be changed. It needs no Close.
func (s *Source) ReadOnly() *Source {
	packed := *s
	packed.Root = nil
	return &packed
}
