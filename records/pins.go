package records

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

// ParsePin returns the encoding with the given name, or [codec.Binary].
func ParsePin(name string) (*codec.Encoding, error) {
	if strings.EqualFold(name, codec.Binary.Name()) {
		return codec.Binary, nil
	}
	return codec.Lookup(name)
}

// Pin settles the encoding of the file or folder at the real path. With [codec.Binary], it is not text.
func (s *State) Pin(path string, enc *codec.Encoding) error {
	if err := s.ledger.update(func() string { return pinLine(s.ledger.pinnedAs(path), enc) }); err != nil {
		return err
	}
	return s.Sync()
}

// Unpin removes the pin at the real path, and reports whether there was one.
func (s *State) Unpin(path string) (found bool, err error) {
	err = s.ledger.update(func() string {
		path = s.ledger.pinnedAs(path)
		if found = s.ledger.pins[path] != nil; !found {
			return ""
		}
		return fmt.Sprintf("unpin %q\n", path)
	})
	return found, err
}

// Pins returns every pin by its real path.
func (s *State) Pins() (pins map[string]*codec.Encoding, err error) {
	err = s.ledger.view(func() { pins = maps.Clone(s.ledger.pins) })
	return pins, err
}

// Sync makes the pins and saved forms durable.
func (s *State) Sync() (err error) {
	viewErr := s.ledger.view(func() {
		if s.ledger.file != nil {
			err = s.ledger.file.Sync()
		}
	})
	if viewErr != nil {
		return viewErr
	}
	return err
}

// SpellAs makes pins hold for every spelling of their paths if the source ignores case. It comes before any other call.
func (s *State) SpellAs(ignoresCase func() bool) { s.ledger.ignoresCase = ignoresCase }

func (l *ledger) samePath(a, b string) bool {
	return a == b || l.ignoresCase != nil && utf8.ValidString(a) && strings.EqualFold(a, b) && l.ignoresCase()
}

// pinnedAs returns the spelling under which a path has a pin, or else the path.
func (l *ledger) pinnedAs(path string) string {
	if len(l.pins) == 0 || l.pins[path] != nil || l.ignoresCase == nil || !l.ignoresCase() {
		return path
	}
	for pinned := range l.pins {
		if l.samePath(pinned, path) {
			return pinned
		}
	}
	return path
}

// folderPin returns the pin of the nearest folder above path.
func (l *ledger) folderPin(path string, archiveOf func(string) string) *codec.Encoding {
	for len(l.pins) > 0 && path != "/" {
		path = filepath.Dir(path)
		if enc := l.pins[l.pinnedAs(path)]; enc != nil {
			return enc
		}
		if archiveOf != nil && l.pins[archiveOf(path)] != nil {
			return l.pins[archiveOf(path)]
		}
	}
	return nil
}

// movePins returns the lines that carry pins along with a rename. A file's
// old path keeps its pin too, as editors save by moving the original away.
func (l *ledger) movePins(from, to string, folder bool) string {
	if enc := l.pins[l.pinnedAs(from)]; !folder && enc != nil {
		return pinLine(l.pinnedAs(to), enc)
	}
	var lines strings.Builder
	for path, enc := range l.pins {
		if folder && len(path) >= len(from) && Within(path, path[:len(from)]) && l.samePath(path[:len(from)], from) {
			fmt.Fprintf(&lines, "unpin %q\n%s", path, pinLine(to+path[len(from):], enc))
		}
	}
	return lines.String()
}

// PinOf returns the pin on the file at path itself, or nil.
func (f *Forms) PinOf(path string) (*codec.Encoding, error) {
	m, err := f.recall(path, ID{})
	return m.pin, err
}
