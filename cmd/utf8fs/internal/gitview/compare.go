package gitview

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitpatch"
)

// hunkOptions decide what a diff's hunks hold.
const hunkOptions = `-U --unified -w -b -W -I --ignore-all-space --ignore-space-change --ignore-space-at-eol --ignore-blank-lines
	--ignore-matching-lines --function-context --inter-hunk-context --minimal --patience --histogram --diff-algorithm --anchored`

// compareViews replaces the section's hunks by those of the two views.
func (s *session) compareViews(section *gitpatch.Section, before, after *side, changesForm bool) error {
	hunks, err := s.hunksOf(before.view, after.view, section.Coloured())
	if err != nil || len(hunks) == 0 && !changesForm {
		return err // git's own account says that something has changed
	}
	section.Header = slices.DeleteFunc(section.Header, func(line []byte) bool {
		marker := gitpatch.Marker(line)
		return marker == '-' || marker == '+'
	})
	if changesForm {
		section.Header = slices.Insert(section.Header, 1,
			section.HeaderLine(gitpatch.OldForm+before.form.String()), section.HeaderLine(gitpatch.NewForm+after.form.String()))
	}
	if len(hunks) > 0 {
		section.Header = append(section.Header, section.HeaderLine("--- "+before.label()), section.HeaderLine("+++ "+after.label()))
	}
	section.Hunks, section.Binary = hunks, nil
	return nil
}

func (v *side) label() string {
	switch {
	case v.Absent:
		return os.DevNull
	case strings.Contains(v.Label, " "):
		return v.Label + "\t" // by which patch finds the name's end
	}
	return v.Label
}

// hunksOf has git compare two texts, so that the user's options and configuration hold.
func (s *session) hunksOf(before, after []byte, coloured bool) ([]gitpatch.Hunk, error) {
	if bytes.Equal(before, after) {
		return nil, nil
	}
	scratch, err := s.scratchFolder()
	if err != nil {
		return nil, err
	}
	a, b := filepath.Join(scratch.dir, "old"), filepath.Join(scratch.dir, "new")
	if err := errors.Join(os.WriteFile(a, before, 0o600), os.WriteFile(b, after, 0o600)); err != nil {
		return nil, err
	}
	options, _, _ := s.parse("-I -S -G -L")
	args, _ := spell(options, hunkOptions)
	if args = append(args, "--no-color"); coloured {
		args = append(args, "--color=always")
	}
	// Its status is 1 for a difference. Signals are left to the git that is being filtered.
	out, err := s.here(slices.Concat([]string{"diff", "--no-index", "--no-ext-diff", "--no-textconv", "--text"}, args, []string{"--", a, b})...).Output()
	section, _, _ := gitpatch.NewScanner(bytes.NewReader(out)).Next()
	if section == nil {
		return nil, err
	}
	return section.Hunks, nil
}
