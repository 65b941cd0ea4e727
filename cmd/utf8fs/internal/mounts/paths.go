package mounts

import (
	"path/filepath"
	"strings"

	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

// Resolve returns the real path as far as it can be followed, with the rest as
// it is spelled. The error says why it could not be followed to the end.
func Resolve(path string) (string, error) {
	resolved, err := source.RealPath(path)
	if err == nil {
		return resolved, nil
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if name == "" || path == "." {
		return path, err
	}
	if dir == "" {
		dir = "."
	}
	resolved, _ = Resolve(dir)
	return filepath.Join(resolved, name), err
}

// Stored maps a path in the mount to the real path in the source. It does not follow a link at the end.
func (m *Mount) Stored(path string) string { return filepath.Join(m.Source, m.storedPath(path)) }

// Respelled gives a path in the mount its stored names, by which it leads to the same file.
func (m *Mount) Respelled(path string) string {
	rest, _ := filepath.Rel(m.storedPath(m.Dir), m.storedPath(path)) // both are relative
	return filepath.Join(m.Dir, rest)
}

// storedPath leaves a name that the server cannot answer for, such as that of a missing file, as it is.
func (m *Mount) storedPath(path string) string {
	if stored, err := attribute(path, control.XattrStored); err == nil && filepath.IsLocal(stored) {
		return stored
	}
	if len(path) <= len(m.Dir) {
		return "."
	}
	return filepath.Join(m.storedPath(filepath.Dir(path)), filepath.Base(path))
}
