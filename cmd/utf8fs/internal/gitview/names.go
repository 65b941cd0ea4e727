package gitview

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// storedName returns the path by which git knows a file, from one that may be spelled as in the view.
func (f *forms) storedName(name string) string {
	if source.ASCII(name) || !utf8.ValidString(name) || !filepath.IsLocal(name) {
		return name
	}
	tree, err := f.tree()
	if err != nil {
		return name
	}
	stored := "."
	for part := range strings.SplitSeq(name, "/") {
		stored = path.Join(stored, tree.Names(f.inSource(stored)).Stored(part))
	}
	return stored
}

// takesPaths are the subcommands whose operands may be paths.
const takesPaths = "add stage annotate blame checkout commit diff difftool grep log ls-files mv reset restore rm show stash status"

// respellPaths gives their stored names to the arguments that name files by the view's. To git they would match nothing.
func (c *commandLine) respellPaths(git string, env []string) {
	if !listed(takesPaths, c.subcommand) || source.ASCII(strings.Join(c.typed, "")) {
		return
	}
	s := openSession(git, env, c)
	if s == nil {
		return
	}
	takesText := regexp.MustCompile(`^-[a-zA-Z]*[mSGIebB]$|^--(message|grep|author|committer|branch|orphan)$`)
	paths := slices.Index(c.typed, "--")
	for i, arg := range c.typed {
		isText := strings.HasPrefix(arg, "-") || i > 0 && takesText.MatchString(c.typed[i-1]) || c.subcommand == "grep"
		if paths >= 0 && i > paths || !isText {
			c.typed[i] = s.respelled(arg)
		}
	}
	copy(c.args[len(c.args)-len(c.typed):], c.typed)
}

// respelled takes a path, or REV:PATH.
func (s *session) respelled(arg string) string {
	revision, dir := arg[:strings.LastIndexByte(arg, ':')+1], s.prefix
	name := arg[len(revision):]
	if revision != "" && !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") {
		dir = "."
	}
	shown := path.Join(dir, name)
	if filepath.IsAbs(name) {
		shown, _ = filepath.Rel(s.top, name) // both are absolute
	}
	stored := s.forms.storedName(shown)
	switch {
	case stored == shown:
		return arg
	case revision != "":
		return revision + stored
	}
	name, _ = filepath.Rel(s.forms.storedName(s.prefix), stored) // both are below the top
	return name
}
