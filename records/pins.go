package records

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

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
	if err := s.ledger.update(func() string { return pinLine(path, enc) }); err != nil {
		return err
	}
	return s.Sync()
}

// Unpin removes the pin at the real path, and reports whether there was one.
func (s *State) Unpin(path string) (found bool, err error) {
	err = s.ledger.update(func() string {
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

// folderPin returns the pin of the nearest folder above path.
func (l *ledger) folderPin(path string, archiveOf func(string) string) *codec.Encoding {
	for len(l.pins) > 0 && path != "/" {
		path = filepath.Dir(path)
		if enc := l.pins[path]; enc != nil {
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
	if enc := l.pins[from]; !folder && enc != nil {
		return pinLine(to, enc)
	}
	var lines strings.Builder
	for path, enc := range l.pins {
		if folder && Within(path, from) {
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
