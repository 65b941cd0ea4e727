// Package gitpatch finds the diffs in what git prints, with or without colours.
// See "Generating patch text with -p" in git-diff(1).
package gitpatch

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Section is the diff of one file. Its lines are as git printed them, with their endings.
type Section struct {
	Header   [][]byte
	Hunks    []Hunk
	Old, New Side
	// Parents is 1, or more in the combined diff of a merge. A line has a marker for each.
	Parents int
	// Binary is the line that says that binary files differ. It is not in Header.
	Binary []byte
	// ChangesForm says that the header has an [OldForm] line.
	ChangesForm bool
}

// OldForm and NewForm start the lines that utf8fs adds to a header for a change of form, as git does for one of mode.
const (
	OldForm = "old form "
	NewForm = "new form "
)

// Side is one of the two versions that a diff compares.
type Side struct {
	// Label is the name in the header, with git's prefix and quotes. Path has neither.
	Label, Path string
	// ID is the start of the blob's name, or "" if the header has none.
	ID string
	// Absent says that the file is new, or deleted.
	Absent bool
}

// Hunk is one run of changed lines.
type Hunk struct {
	Header []byte
	Lines  [][]byte
	// OldStart and NewStart count from 1. They are 0 in a combined diff.
	OldStart, NewStart int
}

// Scanner reads git's output as sections and the lines between them.
type Scanner struct {
	in *bufio.Reader
	// next is the line that has been read and not yet taken.
	next []byte
	err  error
	// spare is room for lines, so that each is not an allocation of its own.
	spare []byte
}

// NewScanner returns a scanner of in.
func NewScanner(in io.Reader) *Scanner { return &Scanner{in: bufio.NewReaderSize(in, 64<<10)} }

func (s *Scanner) peek() []byte {
	if s.next != nil || s.err != nil {
		return s.next
	}
	line, err := s.in.ReadSlice('\n')
	if len(line) > cap(s.spare) {
		s.spare = make([]byte, 0, s.in.Size())
	}
	line = append(s.spare, line...)
	s.spare, line = line[len(line):], line[:len(line):len(line)]
	if errors.Is(err, bufio.ErrBufferFull) {
		var rest []byte
		rest, err = s.in.ReadBytes('\n')
		line = append(line, rest...)
	}
	if s.err = err; len(line) > 0 {
		s.next = line
	}
	return s.next
}

func (s *Scanner) take() []byte {
	line := s.peek()
	s.next = nil
	return line
}

// Next returns either a section or one line outside any. At the end it returns [io.EOF].
func (s *Scanner) Next() (*Section, []byte, error) {
	line := s.take()
	if line == nil {
		return nil, nil, s.err
	}
	section := startSection(line)
	if section == nil {
		return nil, line, nil
	}
	for section.takeHeader(s.peek()) {
		s.take()
	}
	for s.readHunk(section) {
	}
	return section, nil, nil
}

func startSection(line []byte) *Section {
	if !bytes.HasPrefix(SkipColours(line), []byte("diff --")) {
		return nil
	}
	section := &Section{Header: [][]byte{line}, Parents: 1}
	switch kind, names, _ := strings.Cut(headerText(line)[len("diff --"):], " "); kind {
	case "git":
		section.Old, section.New = splitNames(names)
	case "cc", "combined":
		section.New = Side{Label: names, Path: Unquote(names)}
		section.Old, section.Parents = section.New, 2
	default:
		return nil
	}
	return section
}

func headerText(line []byte) string { return strings.TrimSuffix(string(Plain(line)), "\n") }

// takeHeader reports whether line belongs to the header.
func (s *Section) takeHeader(line []byte) bool {
	text := headerText(line)
	first, rest, _ := strings.Cut(text, " ")
	second, name, _ := strings.Cut(rest, " ")
	switch {
	case s.Binary != nil:
		return false
	case first == "Binary" && second == "files":
		s.Binary = line
		return true
	case first == "index":
		s.Old.ID, s.New.ID, _ = strings.Cut(second, "..")
	case second == "form":
		s.ChangesForm = true
	case first == "rename" || first == "copy":
		if second == "from" {
			s.Old.Path = Unquote(name)
		} else {
			s.New.Path = Unquote(name)
			s.relabel()
		}
	case second == "file" && (first == "new" || first == "deleted"):
		s.Old.Absent, s.New.Absent = first == "new", first == "deleted"
	case first == "---", first == "+++", first == "mode", second == "mode", second == "index":
	default:
		return false
	}
	s.Header = append(s.Header, line)
	return true
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

func (s *Scanner) readHunk(section *Section) bool {
	text := SkipColours(s.peek())
	var hunk Hunk
	switch numbers := hunkHeader.FindSubmatch(text); {
	case numbers != nil && section.Parents == 1:
		hunk = Hunk{Header: s.take(), OldStart: number(numbers[1]), NewStart: number(numbers[3])}
		s.readCounted(&hunk, number(numbers[2]), number(numbers[4]))
	case section.Parents > 1 && bytes.HasPrefix(text, []byte("@@@")):
		section.Parents = len(text) - len(bytes.TrimLeft(text, "@")) - 1
		hunk.Header = s.take()
		for hasMarkers(SkipColours(s.peek()), section.Parents) {
			hunk.Lines = append(hunk.Lines, s.take())
		}
	default:
		return false
	}
	section.Hunks = append(section.Hunks, hunk)
	return true
}

// number gives 1 for a count that is left out.
func number(digits []byte) int {
	n, err := strconv.Atoi(string(digits))
	if err != nil {
		return 1
	}
	return n
}

func hasMarkers(line []byte, n int) bool {
	return len(line) > n && len(bytes.Trim(line[:n], " +-")) == 0
}

func (s *Scanner) readCounted(hunk *Hunk, removed, added int) {
	for {
		switch marker := Marker(s.peek()); {
		case marker == ' ' && removed > 0 && added > 0:
			removed, added = removed-1, added-1
		case marker == '-' && removed > 0:
			removed--
		case marker == '+' && added > 0:
			added--
		case marker != '\\':
			return
		}
		hunk.Lines = append(hunk.Lines, s.take())
	}
}

// Marker returns what starts a line of a hunk: a space, +, -, or the \ of "No newline at end of file".
func Marker(line []byte) byte {
	switch line = SkipColours(line); {
	case len(line) == 0:
		return 0
	case line[0] == '\n': // diff.suppressBlankEmpty
		return ' '
	}
	return line[0]
}
