// Package gitview makes git speak UTF-8 in a mount, where git itself gets the stored bytes.
//
// # Model
//
// Under run, the first git on the PATH is utf8fs, which calls [Main]. The table in
// this file gives each command line one of three routes:
//
//   - It is handed to git as it is. git then has [Textconv] configured, which is right
//     for any diff, but costs a process for each blob.
//   - It is handed to git without that, since its output must be exact or has no text of a file.
//   - A handler here runs git, and converts what goes in or comes out.
//
// The mount counts this process as git, so it reads stored bytes and names. Paths
// are relative to the top of the work tree. Views are only ever written to a scratch
// folder, which git takes as its object store and its index, never to the repository.
package gitview

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitsetup"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

// A handler runs one command line. Before it has printed or read anything, it may return one of the routes below.
type handler func(*session) error

var (
	errAsItIs = errors.New("hand the command to git")
	errExact  = errors.New("hand the command to git, without textconv")
	// errRunsScripts is errAsItIs for a git whose hooks, or whose shell alias, are to find this git again.
	errRunsScripts = errors.New("hand the command to git, and stay on the PATH")
)

// A row gives a handler to some subcommands.
type row struct {
	names string
	// route sends a command line another way, or returns nil.
	route  func(*commandLine) error
	handle handler
}

var rows = []row{
	{"diff", routeDiff, printDiffs},
	{"show", routeDiff, show},
	{"log whatchanged reflog", routeLog, printDiffs},
	{"stash", routeStash, stash},
	{"blame annotate", routeDiff, blame},
	{"grep", routeGrep, grep},
	{"add stage checkout commit reset restore", routePrompts, prompt},
	{"difftool", nil, difftool},
	{"apply", nil, apply},
	{"am", nil, am},
	{"hash-object", routeHashObject, hashObject},
}

// plainCommands are common ones that need no look for an alias. git lets no alias hide a command of its own.
const plainCommands = `status rev-parse rev-list ls-files ls-tree cat-file config branch tag remote fetch pull push
	clone init switch merge rebase cherry-pick revert rm mv clean worktree describe merge-base symbolic-ref
	for-each-ref show-ref check-ignore check-attr update-index update-ref diff-files diff-index diff-tree
	format-patch write-tree read-tree commit-tree ls-remote shortlog maintenance version var help`

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

func rowOf(subcommand string) *row {
	for i := range rows {
		if listed(rows[i].names, subcommand) {
			return &rows[i]
		}
	}
	return nil
}

// Main runs a git command line, which is without the program's name.
func Main(args []string) error {
	git, err := gitsetup.RealGit()
	if err != nil {
		return err
	}
	env := gitsetup.WithoutWrapper(os.Environ())
	c := parseCommandLine(args)
	if unix.Access(os.TempDir(), unix.W_OK) != nil { // git needs it for textconv
		env = append(withoutVariable(env, "TMPDIR"), "TMPDIR="+otherTempDir(git, env, c))
	}
	switch err := dispatch(git, env, c); {
	case errors.Is(err, errExact):
		env = gitsetup.WithoutTextconv(env)
	case errors.Is(err, errRunsScripts):
		env = gitsetup.WithWrapperForScripts(env)
	case !errors.Is(err, errAsItIs):
		return err
	}
	return ui.At(git, syscall.Exec(git, append([]string{"git"}, args...), env))
}

func dispatch(git string, env []string, c *commandLine) error {
	if runsShell := c.expandAliases(git, env); runsShell {
		return errRunsScripts
	}
	c.respellPaths(git, env)
	r := rowOf(c.subcommand)
	if r == nil || c.has("--help") || slices.Equal(c.args, []string{"-h"}) {
		return errAsItIs
	}
	var route error
	if r.route != nil {
		route = r.route(c)
	}
	if errors.Is(route, errExact) || errors.Is(route, errRunsScripts) {
		return route
	}
	s := openSession(git, env, c)
	switch {
	case s == nil:
		return errAsItIs
	case s.startedByBuild():
		return errExact
	case route != nil:
		return route
	}
	return s.run(r.handle)
}

// exactOptions ask for a diff that git can apply to the stored bytes.
const exactOptions = "--binary --no-textconv"

// ownLayouts are the options with which a diff is not plain lines on standard output.
const ownLayouts = `--word-diff --word-diff-regex --color-words --graph --line-prefix --output --no-index -z
	--output-indicator-new --output-indicator-old --output-indicator-context`

func routeDiff(c *commandLine) error {
	switch {
	case c.has(exactOptions):
		return errExact
	case c.has(ownLayouts) || c.searchesBeyondASCII():
		return errAsItIs
	case c.subcommand == "diff" && c.has("--quiet --name-only --name-status"):
		return errExact
	}
	return nil
}

// searchesBeyondASCII reports whether git is to look for text that only a view has.
func (c *commandLine) searchesBeyondASCII() bool {
	for i, arg := range c.args {
		if i > 0 && listed("-S -G -I -L --anchored", c.args[i-1]) {
			arg = c.args[i-1] + arg
		}
		if !source.ASCII(arg) && (listed("-S -G -I -L", arg[:2]) || strings.HasPrefix(arg, "--anchored") || strings.HasPrefix(arg, "--ignore-matching")) {
			return true
		}
	}
	return false
}

func routeLog(c *commandLine) error {
	// A false match costs only a pipe.
	asksForPatch := regexp.MustCompile(`^-[^-]*[puUcL]|^--(patch|unified|cc|dd|.*diff|color-words)`)
	if !slices.ContainsFunc(c.args, asksForPatch.MatchString) && !c.searchesBeyondASCII() {
		return errExact
	}
	return routeDiff(c)
}

func (c *commandLine) showsStash() bool { return len(c.args) > 0 && listed("show list", c.args[0]) }

func routeStash(c *commandLine) error {
	if c.showsStash() {
		return routeDiff(c)
	}
	return routePrompts(c)
}

func stash(s *session) error {
	if s.showsStash() {
		return printDiffs(s)
	}
	return prompt(s)
}

func withoutVariable(env []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(v string) bool { return strings.HasPrefix(v, name+"=") })
}
