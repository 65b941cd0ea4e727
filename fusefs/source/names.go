package source

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/names"
	"github.com/utf8fs/utf8fs/records"
)

const (
	cachedNames = 4096
	// nameFolders bounds the folders whose names are asked about another's.
	nameFolders = 24
)

// Names maps the names of one folder between the source and the view. A nil
// Names changes no name.
type Names struct {
	folder     *names.Folder
	generation uint64

	mu       sync.Mutex
	version  records.Version
	nonASCII bool
	// recent says that the folder may have changed and kept its version, and so is listed again from relistAt.
	recent   bool
	relistAt time.Time
	// added holds the names made through the view since the folder was listed.
	added, addedViews map[string]string
}

func (n *Names) add(stored, view string) { n.added[view], n.addedViews[stored] = stored, view }

// inherit keeps what a folder's entries have been shown as, so that a program
// can finish with a listing while the names that collided come and go.
func (n *Names) inherit(old *Names, stored []string) {
	present := make(map[string]bool, len(stored))
	for _, name := range stored {
		present[name] = true
	}
	for _, name := range stored {
		view := old.View(name)
		if _, taken := n.folder.Stored(view); view != n.folder.View(name) && !names.Legacy(view) && !taken && !present[view] {
			n.add(name, view)
		}
	}
}

// ASCII reports whether a name is the same in every encoding.
func ASCII(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf })
}

// View returns the name under which an entry shows.
func (n *Names) View(stored string) string {
	if n == nil || ASCII(stored) {
		return stored
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if view, ok := n.addedViews[stored]; ok {
		return view
	}
	return n.folder.View(stored)
}

// Stored returns the stored name for one in the view; other names stand for themselves.
func (n *Names) Stored(view string) string {
	if n == nil {
		return view
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if stored, ok := n.added[view]; ok {
		return stored
	}
	if stored, ok := n.folder.Stored(view); ok {
		return stored
	}
	return view
}

// Names returns the names of the folder at dir. It is nil where names are never decoded.
func (s *Source) Names(dir string) *Names {
	if !s.decodesNames(dir) {
		return nil
	}
	info, err := s.Stat(dir)
	if err != nil {
		return nil
	}
	old, _ := s.names.Get(info.ID)
	generation := s.Forms.Generation()
	if old != nil && old.generation != generation {
		old = nil
	}
	if old != nil && old.serves(info.Version) {
		return old
	}
	recent, start := info.Recent(), time.Now()
	entries, err := s.List(dir) // what cannot be listed has no names to decode
	n := s.newNames(dir, entries, old)
	// Listing again must take but a small part of the time in which a folder is filled.
	n.generation, n.recent, n.relistAt = generation, recent, time.Now().Add(min(20*time.Since(start), time.Second))
	// The path may have led to another folder meanwhile.
	if after, _ := s.Stat(dir); err == nil && after.ID == info.ID {
		n.version = info.Version
	}
	s.names.Add(info.ID, n)
	return n
}

// NamesOf is like [Source.Names], and covers all of a listing even if the folder has changed since.
func (s *Source) NamesOf(dir string, entries []Entry) *Names {
	if !s.decodesNames(dir) || !slices.ContainsFunc(entries, func(e Entry) bool { return !ASCII(e.Name) }) {
		return nil
	}
	n := s.Names(dir)
	if slices.ContainsFunc(entries, func(e Entry) bool { return names.Legacy(n.View(e.Name)) }) {
		return s.newNames(dir, entries, n)
	}
	return n
}

func (s *Source) decodesNames(dir string) bool { return s.Root != nil && !records.InRepository(dir) }

// newNames keeps what it can of old, which may be nil.
func (s *Source) newNames(dir string, entries []Entry, old *Names) *Names {
	n, stored := &Names{}, nonASCII(entries)
	n.nonASCII, n.added, n.addedViews = len(stored) > 0, map[string]string{}, map[string]string{}
	switch {
	case old != nil && old.folder != nil: // names must not change as others come and go
		n.folder = names.NewFolder(stored, old.folder.Encoding())
	case slices.ContainsFunc(stored, names.Legacy):
		n.folder = names.NewFolder(stored, s.detectNames(dir, stored))
	}
	if old != nil {
		n.inherit(old, stored)
	}
	return n
}

func (n *Names) matches(v records.Version) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.version == v
}

// serves reports whether n will do for a folder at version v.
func (n *Names) serves(v records.Version) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.version == v && (!n.recent || time.Now().Before(n.relistAt))
}

func (s *Source) nonASCIINames(dir string) []string {
	entries, _ := s.List(dir) // what cannot be listed has no names to decode
	return nonASCII(entries)
}

func nonASCII(entries []Entry) (list []string) {
	for _, e := range entries {
		if !ASCII(e.Name) {
			list = append(list, e.Name)
		}
	}
	return list
}

// detectNames lets the names around a folder, and then its files, speak where its own names do not.
func (s *Source) detectNames(dir string, stored []string) *codec.Encoding {
	hints := s.Forms.NameHints(dir)
	files := hints.Neighbours
	hints.Neighbours = func() (near []detect.Neighbour) {
		for _, other := range s.foldersAround(dir) {
			if legacy := slices.DeleteFunc(s.nonASCIINames(other), utf8.ValidString); len(legacy) > 0 {
				near = append(near, detect.Neighbour{Evidence: detect.Examine([]byte(strings.Join(legacy, "\n")))})
			}
		}
		return append(near, slices.DeleteFunc(files(), func(n detect.Neighbour) bool { return n.Evidence.ValidUTF8() })...)
	}
	return names.Detect(stored, hints)
}

func (s *Source) foldersAround(dir string) (around []string) {
	for up := dir; len(around) < nameFolders; up = path.Dir(up) {
		if up != dir {
			around = append(around, up)
		}
		entries, _ := s.ListNearby(up)
		for _, e := range entries {
			sub := path.Join(up, e.Name)
			if goType(e.Type).IsDir() && !records.Foreign(e.Name) && sub != dir && len(around) < nameFolders && !slices.Contains(around, sub) {
				around = append(around, sub)
			}
		}
		if up == "." {
			break
		}
	}
	return around
}

// NewName returns how a name that is not in dir yet is stored: as it was before, or like
// the names of the nearest folder that has any beyond ASCII.
func (s *Source) NewName(dir, view string) (string, error) {
	if ASCII(view) || names.Legacy(view) {
		return view, nil
	}
	if stored, ok := s.FormerName(dir, view); ok {
		return stored, nil
	}
	for ; !records.Foreign(path.Base(dir)) || dir == "."; dir = path.Dir(dir) {
		n := s.Names(dir)
		if n == nil {
			break
		}
		if enc := n.folder.Encoding(); n.folder.MostlyLegacy() && enc != codec.ASCII {
			stored, err := enc.Encode([]byte(view))
			return string(stored), err
		}
		if n.nonASCII || dir == "." {
			break
		}
	}
	return view, nil
}

// Changing runs a change to a folder's entries that adds the place's name, which
// shows as view, or removes it if view is "". It spares [Source.Names] listing the
// folder again, which would make filling a folder quadratic.
func (s *Source) Changing(at *Place, view string, change func() error) error {
	before, _ := at.dir.Stat()
	if left, _ := s.left.Get(before.ID); left != before.Ctime {
		s.Forms.ChangedHere(path.Dir(at.Path)) // by someone else
	}
	if err := change(); err != nil {
		return err
	}
	after, _ := at.dir.Stat()
	s.left.Add(after.ID, after.Ctime)
	n, ok := s.names.Peek(before.ID)
	if !ok || !n.matches(before.Version) {
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch n.version, n.recent = after.Version, n.recent || after.Recent(); {
	case names.Legacy(view):
		n.version = records.Version{} // only a new listing can decode it
	case view != "" && view != at.name:
		n.add(at.name, view)
	}
	return nil
}
