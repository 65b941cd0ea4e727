package source

import (
	"path"
	"strings"

	"github.com/utf8fs/utf8fs/codec/names"
)

// ViewTarget returns the target of a symbolic link in dir as the view spells it.
func (s *Source) ViewTarget(dir, target string) string {
	return s.mapTarget(dir, target, func(n *Names, name string) (string, string) {
		view := n.View(name)
		if names.Legacy(view) { // there is no such entry
			view = names.Decode(name, s.detectNames(dir, append(s.nonASCIINames(dir), strings.Split(target, "/")...)))
		}
		return view, name
	})
}

// StoredTarget returns what to store for a symbolic link in dir to a path in the view.
func (s *Source) StoredTarget(dir, target string) string {
	return s.mapTarget(dir, target, func(n *Names, name string) (string, string) {
		stored := n.Stored(name)
		return stored, stored
	})
}

// mapTarget follows target from dir, replacing each name by the first result of
// change; the second is its stored name. A target that leaves the source stays
// as it is, or it would no longer lead anywhere.
func (s *Source) mapTarget(dir, target string, change func(*Names, string) (string, string)) string {
	if !s.decodesNames(dir) || ASCII(target) || path.IsAbs(target) {
		return target
	}
	parts := strings.Split(target, "/")
	for i, name := range parts {
		if !ASCII(name) {
			parts[i], name = change(s.Names(dir), name)
		}
		if dir = path.Join(dir, name); dir == ".." {
			return target
		}
	}
	return strings.Join(parts, "/")
}
