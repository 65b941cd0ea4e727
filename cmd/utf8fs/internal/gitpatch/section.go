package gitpatch

import (
	"bytes"
	"iter"
	"slices"
)

// Coloured reports whether git has put colours into the section. Otherwise any that it has are the file's own.
func (s *Section) Coloured() bool { return s.Header[0][0] == escape }

// HeaderLine returns text as a line of the header, in its colour.
func (s *Section) HeaderLine(text string) []byte {
	return Recolour(s.Header[0], []byte(text+"\n"))
}

// Lines returns all that git printed of the section.
func (s *Section) Lines() [][]byte {
	lines := slices.Clone(s.Header)
	if s.Binary != nil {
		lines = append(lines, s.Binary)
	}
	for _, hunk := range s.Hunks {
		lines = append(append(lines, hunk.Header), hunk.Lines...)
	}
	return lines
}

// Line is a line of a file, as a hunk has it.
type Line struct {
	// Printed points into the hunk, so that the line can be replaced.
	Printed *[]byte
	Marker  byte
	// Number counts from 1, in the old file for a removed line and else in the new one.
	Number int
	// Text has no markers or colours, and has an LF if the file's line does.
	Text []byte
}

// FileLines returns the lines that the hunks take from either file.
func (s *Section) FileLines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for _, hunk := range s.Hunks {
			if !s.yieldLines(&hunk, yield) {
				return
			}
		}
	}
}

func (s *Section) yieldLines(hunk *Hunk, yield func(Line) bool) bool {
	oldNumber, newNumber := hunk.OldStart, hunk.NewStart
	for i, printed := range hunk.Lines {
		line := Line{Printed: &hunk.Lines[i], Marker: Marker(printed), Number: newNumber, Text: printed}
		switch line.Marker {
		case '\\':
			continue
		case '-':
			line.Number = oldNumber
			oldNumber++
		case '+':
			newNumber++
		default:
			oldNumber, newNumber = oldNumber+1, newNumber+1
		}
		if s.Coloured() {
			line.Text = Plain(printed)
		}
		line.Text = line.Text[min(s.Parents, max(len(line.Text)-1, 0)):]
		if i+1 < len(hunk.Lines) && Marker(hunk.Lines[i+1]) == '\\' {
			line.Text = bytes.TrimSuffix(line.Text, []byte("\n"))
		}
		if !yield(line) {
			return false
		}
	}
	return true
}

// Excerpts returns what the hunks show of each file.
func (s *Section) Excerpts() (before, after []byte) {
	for line := range s.FileLines() {
		if line.Marker != '+' {
			before = append(before, line.Text...)
		}
		if line.Marker != '-' {
			after = append(after, line.Text...)
		}
	}
	return before, after
}

// Function returns what the hunk's header quotes from an earlier line, such as the start of a function.
func (h *Hunk) Function() []byte {
	_, function, _ := bytes.Cut(bytes.TrimLeft(Plain(h.Header), "@"), []byte("@@ "))
	return bytes.TrimSuffix(function, []byte("\n"))
}

// SetFunction replaces what [Hunk.Function] returns, which must not be empty.
func (h *Hunk) SetFunction(text []byte) {
	old := h.Function()
	ranges := bytes.Index(h.Header, []byte(" @@")) + len(" @@")
	if at := bytes.Index(h.Header[ranges:], old); at >= 0 {
		h.Header = slices.Concat(h.Header[:ranges+at], text, h.Header[ranges+at+len(old):])
	}
}
