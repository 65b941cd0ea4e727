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

// Stored maps a path in the mount to the real path in the source. It does not
// follow a link at the end. A name that the server cannot answer for, such as
// that of a missing file, stays as it is.
func (m *Mount) Stored(path string) string {
	if stored, err := attribute(path, control.XattrStored); err == nil && filepath.IsLocal(stored) {
		return filepath.Join(m.Source, stored)
	}
	if len(path) <= len(m.Dir) {
		return m.Source
	}
	return filepath.Join(m.Stored(filepath.Dir(path)), filepath.Base(path))
}
