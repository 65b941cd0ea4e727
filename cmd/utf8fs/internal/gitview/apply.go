package gitview

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
)

const (
	// pathOptions say which files a patch is about, and matchOptions how its hunks are placed.
	pathOptions  = "-p --directory --include --exclude"
	matchOptions = `-R --reverse -C --whitespace --ignore-whitespace --ignore-space-change --recount --unidiff-zero
		--inaccurate-eof --no-add --allow-overlap`
	patchValued = pathOptions + " -C --whitespace"
)

func (s *session) newTranslator(options []option) (*translator, error) {
	x, err := s.scratchStore()
	if isGitError(err) {
		return nil, errAsItIs
	}
	t := &translator{scratch: x, reversed: anyListed(options, "-R --reverse"), threeWay: anyListed(options, "-3 --3way")}
	t.options, _ = spell(options, pathOptions+" "+matchOptions)
	return t, err
}

// apply gives git a patch of the stored bytes in place of one of the views.
func apply(s *session) error {
	options, files, more := s.parse(patchValued + " --build-fake-ancestor")
	onlyReports := anyListed(options, "--stat --numstat --summary --build-fake-ancestor") && !anyListed(options, "--apply --check")
	if onlyReports || anyListed(options, "--unsafe-paths") {
		return errAsItIs
	}
	t, err := s.newTranslator(options)
	if err != nil {
		return err
	}
	given, text, stdin, err := s.readPatches(append(files, more...))
	var c *change
	if err == nil {
		c, err = t.translateGiven(given, text, anyListed(options, "--cached --index -3 --3way"))
	}
	if errors.Is(err, errNotOurs) || err == nil && c.exact {
		cmd := s.asTyped()
		cmd.Stdin = bytes.NewReader(stdin)
		return s.inOurPlace(cmd)
	}
	if isGitError(err) && anyListed(options, "--reject") {
		return errors.Join(inGitsWords(err), ui.Errorf("no part of the patch was applied").Hintf("for the hunks that fit, run: patch -p1 < PATCH"))
	}
	if err != nil || maps.Equal(c.before, c.after) {
		return inGitsWords(err)
	}
	stored, err := t.storedPatch(c)
	if err != nil {
		return err
	}
	_, others := spell(options, pathOptions+" "+matchOptions)
	cmd := s.atTop(slices.Concat([]string{"apply"}, others, []string{"--whitespace=nowarn"})...)
	cmd.Stdin = bytes.NewReader(stored)
	return s.inOurPlace(cmd)
}

// readPatches returns the files' bytes and their text, and what has been taken from standard input.
func (s *session) readPatches(files []string) (given, text, stdin []byte, err error) {
	if len(files) == 0 {
		files = []string{"-"}
	}
	for _, file := range files {
		var data []byte
		if file == "-" {
			stdin, err = io.ReadAll(os.Stdin)
			data = stdin
		} else {
			data, err = os.ReadFile(resolveIn(s.dir, file))
		}
		if err != nil {
			return nil, nil, stdin, errNotOurs
		}
		view := data
		resolved, _ := mounts.Resolve(resolveIn(s.dir, file))
		if name, _ := filepath.Rel(s.top, resolved); file != "-" && filepath.IsLocal(name) {
			if view, err = s.forms.view(name, data); err != nil {
				return nil, nil, stdin, err
			}
		}
		given, text = append(given, data...), append(text, view...)
	}
	return given, text, stdin, nil
}

func (t *translator) translateGiven(given, text []byte, toIndex bool) (*change, error) {
	p, err := t.read(given, text)
	if err != nil {
		return nil, err
	}
	files, err := t.list("")
	if err == nil && !toIndex {
		files, err = t.inWorkTree(p, t.touched(p, files))
	}
	if isGitError(err) {
		return nil, errNotOurs
	} else if err != nil {
		return nil, err
	}
	return t.translate(p, files)
}

// inWorkTree returns the files of a patch as git add would take them, which depends on how they are staged.
func (t *translator) inWorkTree(p *patch, staged entries) (entries, error) {
	index, err := t.indexOf(staged)
	if err != nil {
		return nil, err
	}
	var names strings.Builder
	for name := range p.origins {
		names.WriteString(t.s.forms.storedName(name) + "\x00")
	}
	if _, err := t.git(index, []byte(names.String()), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return nil, err
	}
	return t.list(index)
}
