package gitview

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
)

// blame decodes the lines that git has traced. git finds all their origins before it prints one, so waiting loses nothing.
func blame(s *session) error {
	options, operands, paths := s.parse("-L -S --contents --date --ignore-rev --ignore-revs-file --encoding --since")
	if len(paths) > 0 {
		operands = paths[:1]
	}
	if len(operands) == 0 || anyListed(options, "--incremental --contents") {
		return errAsItIs
	}
	name := s.pathOfOperand(operands)
	if enc := s.forms.expected(name); s.forms.isDocument(name) || enc != nil && enc.Unit() > 1 {
		return errAsItIs
	}
	out := s.paged()
	cmd := s.asTyped()
	out.prepare(cmd)
	printed, err := s.output(cmd, nil)
	if err != nil {
		return inGitsWords(err)
	}
	lines := slices.Collect(bytes.Lines(printed))
	starts, stored := textOfBlame(lines, anyListed(options, "-p --porcelain --line-porcelain"))
	form, isText, err := s.forms.of(name, stored)
	if err != nil {
		return err
	}
	if !isText {
		return out.print(printed)
	}
	view := slices.Collect(bytes.Lines(form.Decode(stored)))
	hasOnlyCRs := len(view) == 1 && bytes.Contains(bytes.TrimRight(view[0], "\r\n"), []byte("\r"))
	if form.Encoding.Unit() > 1 || form.EOL == codec.CR || hasOnlyCRs || len(view) != bytes.Count(stored, []byte("\n")) {
		return errAsItIs // git has not seen the view's lines
	}
	for i, start := range starts {
		if start >= 0 {
			lines[i], view = slices.Concat(lines[i][:start], view[0]), view[1:]
		}
	}
	return out.print(slices.Concat(lines...))
}

// pathOfOperand finds the file among the operands, which may have a revision on either side of it.
func (s *session) pathOfOperand(operands []string) string {
	name := operands[len(operands)-1]
	if _, err := os.Lstat(resolveIn(s.dir, name)); err != nil && len(operands) > 1 {
		if _, err := os.Lstat(resolveIn(s.dir, operands[0])); err == nil {
			name = operands[0]
		}
	}
	if filepath.IsAbs(name) {
		name, _ = filepath.Rel(s.top, name) // both are absolute
		return name
	}
	return path.Join(s.prefix, name)
}

// textOfBlame returns where the file's text starts in each line, or -1, and all of that text.
func textOfBlame(lines [][]byte, porcelain bool) (starts []int, text []byte) {
	for _, line := range lines {
		start := -1
		if !porcelain {
			start = afterLineNumber(line)
		} else if line[0] == '\t' {
			start = 1
		}
		if starts = append(starts, start); start >= 0 {
			text = append(text, line[start:]...)
		}
	}
	return starts, text
}

// afterLineNumber finds the end of what git says of a line: " 12) ", or "\t12)" in annotate's layout.
func afterLineNumber(line []byte) int {
	for i, c := range line {
		if c != ')' {
			continue
		}
		switch before := bytes.TrimRight(line[:i], "0123456789"); {
		case len(before) == i:
		case bytes.HasSuffix(before, []byte("\t")):
			return i + 1
		case bytes.HasSuffix(before, []byte(" ")) && bytes.HasPrefix(line[i:], []byte(") ")):
			return len(line) - len(bytes.TrimPrefix(line[i+2:], []byte("\x1b[m"))) // --color-lines ends there
		}
	}
	return -1
}
