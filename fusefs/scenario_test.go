package fusefs_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

type (
	files = mounttest.Files
	wants = map[string]sides
)

// sides is a file as the mount shows it and as the source holds it.
type sides struct{ view, stored string }

func inForm(form, text string) sides { return sides{text, mounttest.Encode(form, text)} }
func inGBK(text string) sides        { return inForm("gbk,crlf", text) }
func inSJIS(text string) sides       { return inForm("shift_jis,crlf", text) }
func asIs(data string) sides         { return sides{data, data} }

func (s sides) plus(more sides) sides { return sides{s.view + more.view, s.stored + more.stored} }

// with replaces ASCII text on both sides.
func (s sides) with(old, replacement string) sides {
	return sides{strings.ReplaceAll(s.view, old, replacement), strings.ReplaceAll(s.stored, old, replacement)}
}

var (
	// euroLine has a duplicate code, which decoding and encoding again would change to 80.
	euroLine = sides{"// €\n", "// \xa2\xe3\r\n"}
	gbkFile  = euroLine.plus(inGBK(mounttest.Chinese))
	sjisFile = inSJIS(mounttest.Japanese)
	gbkLine  = inGBK("// 新增\n")
	// justGBK is a source with one converted file.
	justGBK = files{"f.c": gbkFile.stored}
)

// amongGBK adds neighbours that agree on GBK and CRLF to the top folder.
func amongGBK(own files) files {
	all := files{}
	for _, name := range []string{"n1.c", "n2.c", "n3.c", "n4.c"} {
		all[name] = inGBK("// " + name + "\n" + mounttest.Chinese).stored
	}
	maps.Copy(all, own)
	return all
}

// shellChecks starts every scenario's script.
const shellChecks = `set -eE -o pipefail
trap 'echo "failed: $BASH_COMMAND" >&2' ERR
refused() { if (trap - ERR; eval "$1") 2>"$HOME/stderr"; then echo "not refused: $1" >&2; return 1; fi; }
fails_with() { refused "$2"; grep -q "$1" "$HOME/stderr" || { cat "$HOME/stderr" >&2; return 1; }; }
same() { [ "$1" = "$2" ] || { printf 'got  %q\nwant %q\n' "$1" "$2" >&2; return 1; }; }
soon() { for _ in $(seq 500); do if eval "$1"; then return; fi; sleep 0.02; done; echo "never: $1" >&2; return 1; }
xattr() { getfattr --absolute-names --only-values -n "$@"; }
`

// scenario is a script on a mount of its own, and what it must leave.
type scenario struct {
	files files
	flags []string
	// setUp runs in the source before the mount, script in the mount, and later in a second mount.
	setUp, script, later string
	// want holds after script, and in the second mount if there is one.
	want wants
	gone []string
	// remount asks for a second mount where there is no later.
	remount bool
	// refusal is the reason of the first refusal; without one there must be none.
	refusal records.Reason
}

func play(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	t.Parallel()
	playEach(t, scenarios)
}

// playAndRemount is for results that depend on what the mount remembers.
func playAndRemount(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		s.remount = s.want != nil
		scenarios[name] = s
	}
	play(t, scenarios)
}

func playEach(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.play(t)
		})
	}
}

func (s *scenario) play(t *testing.T) {
	tree := mounttest.New(t, s.files, s.flags...)
	if s.setUp != "" {
		runChecked(tree, tree.Source, s.setUp)
	}
	tree.Mount()
	if s.script != "" {
		runChecked(tree, tree.Dir, s.script)
	}
	wantRefusal(tree, s.refusal)
	s.check(tree)
	if t.Failed() || !s.remount && s.later == "" {
		return
	}
	tree.Remount()
	if s.check(tree); t.Failed() {
		t.Fatal("that was after a remount")
	}
	if s.later != "" {
		runChecked(tree, tree.Dir, s.later)
	}
}

func (s *scenario) check(tree *mounttest.Tree) {
	tree.T.Helper()
	for _, name := range slices.Sorted(maps.Keys(s.want)) {
		wantSides(tree, name, s.want[name])
	}
	for _, name := range s.gone {
		for _, path := range []string{tree.In(name), tree.Behind(name)} {
			if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
				tree.T.Errorf("%s should not exist: %v", path, err)
			}
		}
	}
	wantNoLitter(tree)
}

// runChecked runs a script that may use the functions in shellChecks.
func runChecked(tree *mounttest.Tree, dir, script string) {
	tree.T.Helper()
	if out, err := tree.Try(dir, shellChecks+script); err != nil {
		tree.T.Fatalf("%v\n%.3000s\nrefusals: %+v", err, out, tree.Refusals())
	}
}

func wantSides(tree *mounttest.Tree, name string, want sides) {
	tree.T.Helper()
	tree.Want(name, want.view, want.stored)
}

// wantRefusal returns the first refusal, which must have this reason.
func wantRefusal(tree *mounttest.Tree, reason records.Reason) (first records.Entry) {
	tree.T.Helper()
	if all := tree.Refusals(); len(all) > 0 {
		first = all[0]
	}
	if first.Reason != reason {
		tree.T.Errorf("the first refusal is %+v, want the reason %q", first, reason)
	}
	return first
}

func wantNoLitter(tree *mounttest.Tree) {
	tree.T.Helper()
	mounttest.Must(tree.T, filepath.WalkDir(tree.Source, func(path string, _ fs.DirEntry, _ error) error {
		if source.IsTemp(filepath.Base(path)) {
			tree.T.Errorf("%s is left in the source", path)
		}
		return nil
	}))
}

func wantErrno(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got the error %v, want %v", what, got, want)
	}
}

// python returns a command that runs a program, with the usual modules at hand.
func python(program string) string {
	return "python3 -S - <<'PYTHON'\nimport errno, fcntl, mmap, os, shutil, sys\n" + program + "\nPYTHON\n"
}
