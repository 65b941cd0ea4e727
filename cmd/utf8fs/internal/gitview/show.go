package gitview

import (
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// show prints blobs as their views, and commits with the diffs of those.
func show(s *session) error {
	_, names, _ := s.parse("-n -S -G -I -L")
	if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, ":") }) {
		return printDiffs(s)
	}
	repository, err := s.repository()
	if err != nil {
		return err
	}
	var views []byte
	blobs := 0
	for _, name := range names {
		stored, err := repository.blob(name)
		if err != nil {
			continue // git will say what is wrong with it
		}
		view, err := s.forms.view(s.pathOfBlob(name), stored)
		if err != nil {
			return err
		}
		if text, ok := s.forms.document(s.pathOfBlob(name), stored); ok && s.has("--textconv") {
			view = text
		}
		views, blobs = append(views, view...), blobs+1
	}
	switch {
	case blobs == 0:
		return printDiffs(s)
	case blobs < len(names):
		cmd := s.here(slices.Concat([]string{"show", "--textconv"}, s.args)...)
		cmd.Env = s.withTextconv
		return s.inOurPlace(cmd)
	case blobs == 1 && !s.has("--textconv") && s.startsFileInMount():
		return errExact // the mount then shows that file as text, and it has every byte of the old one
	}
	return s.paged().print(views)
}

// pathOfBlob takes REV:PATH, :PATH or :STAGE:PATH. See gitrevisions(7).
func (s *session) pathOfBlob(name string) string {
	if braces := strings.Index(name, "}:"); braces >= 0 && strings.Index(name, "{") < strings.Index(name, ":") {
		name = name[braces:] // a date may have a colon
	}
	if len(name) > 3 && name[0] == ':' && name[2] == ':' {
		name = name[2:]
	}
	_, name, _ = strings.Cut(name, ":")
	if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
		return path.Join(s.prefix, name)
	}
	return name
}

// startsFileInMount reports whether standard output is an empty file of the mount.
func (s *session) startsFileInMount() bool {
	var out, top unix.Stat_t
	if unix.Fstat(int(os.Stdout.Fd()), &out) != nil || unix.Stat(s.mount.Dir, &top) != nil {
		return false
	}
	return out.Dev == top.Dev && out.Mode&unix.S_IFMT == unix.S_IFREG && out.Size == 0
}
