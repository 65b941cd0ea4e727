package gitpatch

import (
	"strconv"
	"strings"
)

// Unquote undoes the C-style quoting that git gives to unusual names.
func Unquote(name string) string {
	if len(name) < 2 || name[0] != '"' || name[len(name)-1] != '"' {
		return name
	}
	// strconv.Unquote would replace the bytes of a legacy name, which core.quotePath=false leaves bare.
	var plain []byte
	for rest := name[1 : len(name)-1]; rest != ""; {
		b, tail := rest[0], rest[1:]
		if b == '\\' {
			if value, _, after, err := strconv.UnquoteChar(rest, '"'); err == nil {
				b, tail = byte(value), after
			}
		}
		plain, rest = append(plain, b), tail
	}
	return string(plain)
}

// splitNames parts the two names of a "diff --git" line, which may hold spaces and have any prefix or none.
// It goes by their being one path. Where they are not, a rename or copy line follows.
func splitNames(names string) (before, after Side) {
	for i, c := range []byte(names) {
		if c != ' ' {
			continue
		}
		a, b := Unquote(names[:i]), Unquote(names[i+1:])
		path := commonPath(a, b)
		if before.Label == "" || len(path) > len(before.Path) {
			before, after = Side{Label: names[:i], Path: path}, Side{Label: names[i+1:], Path: path}
		}
	}
	return before, after
}

// commonPath returns the whole names with which both a and b end.
func commonPath(a, b string) string {
	for a != "" && a != b && !strings.HasSuffix(b, "/"+a) {
		_, a, _ = strings.Cut(a, "/")
	}
	return a
}

// relabel parts the names again, once a rename or a copy has given the paths.
func (s *Section) relabel() {
	names := s.Old.Label + " " + s.New.Label
	for i, c := range []byte(names) {
		if c == ' ' && strings.HasSuffix(Unquote(names[:i]), s.Old.Path) && strings.HasSuffix(Unquote(names[i+1:]), s.New.Path) {
			s.Old.Label, s.New.Label = names[:i], names[i+1:]
			return
		}
	}
}

// PathIn returns the path of the file whose diff a line starts.
func PathIn(line []byte) (string, bool) {
	if section := startSection(line); section != nil {
		return section.New.Path, true
	}
	return "", false
}
