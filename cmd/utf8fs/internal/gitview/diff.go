package gitview

import (
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitpatch"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitsetup"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec"
)

// printDiffs lets git compare the stored bytes, and turns each diff into that of the views.
func printDiffs(s *session) error {
	return s.filtered(s.asTyped(), s.paged(), func(in io.Reader, out io.Writer) error {
		for scanner := gitpatch.NewScanner(in); ; {
			section, line, err := scanner.Next()
			lines := [][]byte{line}
			if section != nil {
				err = s.convertSection(section)
				lines = section.Lines()
			}
			for i := 0; i < len(lines) && err == nil; i++ {
				_, err = out.Write(lines[i])
			}
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
}

// A side is one version in a diff.
type side struct {
	gitpatch.Side
	stored, view []byte
	form         codec.Form
	// isText is false for a document too.
	isText, isDocument bool
}

// convertSection takes the cheapest way that gives the views' diff: decoding the
// lines by themselves, taking them from the views, or comparing the views afresh.
func (s *session) convertSection(section *gitpatch.Section) error {
	before, after := &side{Side: section.Old}, &side{Side: section.New}
	if s.has("--relative") {
		before.Path, after.Path = path.Join(s.prefix, before.Path), path.Join(s.prefix, after.Path)
	}
	if section.Binary == nil && (len(section.Hunks) == 0 || s.decodeObvious(section, before, after)) {
		return nil
	}
	if section.Binary != nil && s.forms.expected(after.Path) == codec.Binary && !s.forms.isDocument(after.Path) {
		return nil
	}
	if section.Parents > 1 || !s.load(before) || !s.load(after) {
		return s.decodeExcerpts(section, before, after)
	}
	if err := errors.Join(s.read(before), s.read(after)); err != nil {
		return err
	}
	switch changed := changesForm(before, after); {
	case !before.readable() || !after.readable():
	case changed || section.Binary != nil && comparesAnew(before, after) || !before.keepsLines() || !after.keepsLines():
		return s.compareViews(section, before, after, changed)
	case !s.takeFromViews(section, before, after):
		return s.decodeExcerpts(section, before, after)
	}
	return nil
}

func (s *session) decodeObvious(section *gitpatch.Section, before, after *side) bool {
	oldLines, newLines := section.Excerpts()
	var oldOK, newOK bool
	before.form, oldOK = s.forms.obvious(before.Path, oldLines)
	after.form, newOK = s.forms.obvious(after.Path, newLines)
	before.stored, after.stored, before.isText, after.isText = oldLines, newLines, true, true
	if !oldOK || !newOK || changesForm(before, after) {
		return false
	}
	s.decodeLines(section, before, after)
	return true
}

// decodeExcerpts is for a diff whose files are not to be had, or are not what it shows.
func (s *session) decodeExcerpts(section *gitpatch.Section, before, after *side) (err error) {
	oldLines, newLines := section.Excerpts()
	if utf8.Valid(oldLines) && utf8.Valid(newLines) && section.Parents == 1 { // the user's own textconv has made it
		return nil
	}
	if before.form, before.isText, err = s.forms.of(before.Path, oldLines); err != nil {
		return err
	}
	after.form, after.isText, err = s.forms.of(after.Path, newLines)
	if before.isText && after.isText {
		s.decodeLines(section, before, after)
	}
	return err
}

func (s *session) decodeLines(section *gitpatch.Section, before, after *side) {
	for line := range section.FileLines() {
		if line.Marker == '-' {
			*line.Printed = decodeLine(before.form, *line.Printed)
		} else {
			*line.Printed = decodeLine(after.form, *line.Printed)
		}
	}
	s.restoreFunctions(section, before, nil)
}

// decodeLine decodes one line of a file, which git may have put ASCII into.
func decodeLine(form codec.Form, line []byte) []byte {
	if form.EOL == codec.CRLF {
		line = gitpatch.WithoutCR(line)
	}
	if ascii.Valid(line) {
		return line
	}
	return codec.Form{Encoding: form.Encoding, Mixed: form.Mixed}.Decode(line)
}

func (s *session) load(v *side) (ok bool) {
	if v.stored = nil; !v.Absent {
		v.stored, ok = s.version(v.Path, v.ID)
	}
	return ok || v.Absent
}

func (s *session) read(v *side) (err error) {
	if v.view, v.isDocument = s.forms.document(v.Path, v.stored); v.isDocument {
		v.isText = false
		return nil
	}
	if v.form, v.isText, err = s.forms.of(v.Path, v.stored); v.isText {
		v.view = v.form.Decode(v.stored)
	}
	return err
}

func (v *side) readable() bool { return v.isText || v.isDocument }

// keepsLines reports whether the view has its line breaks where git sees them in the stored bytes.
func (v *side) keepsLines() bool {
	return v.isText && v.form.Encoding.Unit() == 1 && v.form.EOL != codec.CR
}

// comparesAnew tells a file that git takes for binary by its NULs from one whose attributes forbid a diff.
func comparesAnew(before, after *side) bool {
	return gitsetup.LooksBinary(before.stored) || gitsetup.LooksBinary(after.stored)
}

// changesForm reports whether the two sides differ in more than their text. ASCII
// is no encoding yet, and a file without a line break has no line ending.
func changesForm(before, after *side) bool {
	if !before.isText || !after.isText || len(before.stored) == 0 || len(after.stored) == 0 {
		return false
	}
	a, b := before.form, after.form
	anyASCII := a.Encoding.Unit() == b.Encoding.Unit() && (isASCII(before) || isASCII(after))
	bothEnd := bytes.ContainsAny(before.stored, "\r\n") && bytes.ContainsAny(after.stored, "\r\n")
	return a.BOM != b.BOM || a.Encoding != b.Encoding && !anyASCII || a.EOL != b.EOL && bothEnd
}

func isASCII(v *side) bool {
	return v.form.Encoding == codec.ASCII || !v.form.Encoding.ReadOnly() && ascii.Valid(v.stored)
}

// takeFromViews replaces each line by the view's line of that number. It changes nothing, and
// returns false, if the lines are not those of the files.
func (s *session) takeFromViews(section *gitpatch.Section, before, after *side) bool {
	type lines struct{ stored, view [][]byte }
	split := func(v *side) lines {
		return lines{slices.Collect(bytes.Lines(v.stored)), slices.Collect(bytes.Lines(v.view))}
	}
	oldLines, newLines := split(before), split(after)
	replaced := map[*[]byte][]byte{}
	for line := range section.FileLines() {
		from, at := newLines, line.Number-1
		if line.Marker == '-' {
			from = oldLines
		}
		if at < 0 || at >= len(from.stored) || !bytes.Equal(from.stored[at], line.Text) {
			return false
		}
		var text []byte
		if at < len(from.view) { // a file of only a BOM has no line
			text = bytes.TrimSuffix(from.view[at], []byte("\n"))
		}
		replaced[line.Printed] = gitpatch.Recolour(*line.Printed, slices.Concat([]byte{line.Marker}, text, []byte("\n")))
	}
	for printed, text := range replaced {
		*printed = text
	}
	s.restoreFunctions(section, before, oldLines.stored)
	return true
}

// functionLength is where git cuts the line that a hunk's header quotes.
const functionLength = 80

// restoreFunctions completes the lines that the hunks' headers quote. git ends them at their first
// byte that is not UTF-8 (sane_truncate_line), so the rest must come from the old file, whose lines may be nil.
func (s *session) restoreFunctions(section *gitpatch.Section, before *side, lines [][]byte) {
	for i := range section.Hunks {
		hunk := &section.Hunks[i]
		quoted := hunk.Function()
		if len(quoted) == 0 || lines == nil && ascii.Valid(quoted) && bytes.ContainsAny(quoted[len(quoted)-1:], "){};") {
			continue
		}
		enc := before.form.Encoding
		if enc == codec.ASCII {
			enc = s.forms.expected(before.Path)
		}
		if !isLegacy(enc) {
			return
		}
		if lines == nil && section.Parents == 1 {
			stored, _ := s.version(before.Path, before.ID)
			lines = slices.Collect(bytes.Lines(stored))
		}
		for _, line := range slices.Backward(lines[:max(0, min(hunk.OldStart, len(lines)))]) {
			if bytes.HasPrefix(line, quoted) {
				quoted = line
				break
			}
		}
		if !utf8.Valid(quoted) || !enc.ReadsAsUTF8(quoted) {
			quoted = enc.Decode(quoted)
		}
		if at := workspace.FirstEscape(quoted); at >= 0 {
			quoted = quoted[:at]
		}
		hunk.SetFunction(bytes.TrimSpace(bytes.ToValidUTF8(quoted[:min(len(quoted), functionLength)], nil)))
	}
}
