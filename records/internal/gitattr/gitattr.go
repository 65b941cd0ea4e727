// Package gitattr reads .gitattributes files, and says what git check-attr would.
// It does no I/O: the caller finds the files.
package gitattr

import (
	"slices"
	"strconv"
	"strings"
)

// A Value is the state of an attribute, as git check-attr prints it: one of the constants, or any other text.
type Value string

// The states of an attribute that has no text for a value.
const (
	Set         Value = "set"
	Unset       Value = "unset"
	Unspecified Value = ""
)

// An Assignment gives an attribute a value.
type Assignment struct {
	Name  string
	Value Value
}

// A Line assigns attributes to the paths that match a pattern, or defines a macro.
type Line struct {
	Number      int
	Assignments []Assignment
	macro       string
	matches     func(path string) bool // nil for a macro
}

// A File holds the lines that git would use.
type File []Line

// longestLine is where git begins to ignore a line.
const longestLine = 2048

// Parse reads a file. Like git, it drops the lines that make no sense.
func Parse(text []byte) (file File) {
	number := 0
	for row := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		number++
		if row = strings.TrimRight(row, "\r\n"); len(row) >= longestLine {
			continue
		}
		if line, ok := parseLine(strings.TrimLeft(row, blanks)); ok {
			line.Number = number
			file = append(file, line)
		}
	}
	return file
}

const blanks = " \t\r\n"

func fields(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(blanks, r) })
}

func parseLine(row string) (line Line, ok bool) {
	if row == "" || row[0] == '#' {
		return line, false
	}
	words := fields(row)
	pattern, words := words[0], words[1:]
	if quoted, err := strconv.QuotedPrefix(row); err == nil && row[0] == '"' {
		pattern, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		words = fields(row[len(quoted):])
	}
	for _, word := range words {
		name, value, hasValue := strings.Cut(word, "=")
		a := Assignment{name, Value(value)}
		switch {
		case strings.HasPrefix(name, "-"):
			a = Assignment{name[1:], Unset}
		case strings.HasPrefix(name, "!"):
			a = Assignment{name[1:], Unspecified}
		case !hasValue:
			a.Value = Set
		}
		if !validName(a.Name) {
			return line, false
		}
		line.Assignments = append(line.Assignments, a)
	}
	if macro, isMacro := strings.CutPrefix(pattern, "[attr]"); isMacro && macro != "" {
		line.macro = macro
		return line, validName(macro)
	}
	line.matches = compile(pattern)
	return line, line.matches != nil
}

func validName(name string) bool {
	const allowed = "-._0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && name[0] != '-' && strings.Trim(name, allowed) == ""
}

// A Level is one of the files that bear on a path.
type Level struct {
	File File
	// Path leads from the file's folder to the path in question.
	Path string
	// Top says that the file is at the top of the work tree or in .git/info. Only those define macros.
	Top bool
}

var binaryMacro = []Assignment{{"diff", Unset}, {"merge", Unset}, {"text", Unset}}

// Check returns the values of the wanted attributes. The strongest level comes
// first: .git/info/attributes, and then the folders from the innermost outward.
func Check(levels []Level, wanted ...string) map[string]Value {
	c := check{macros: map[string][]Assignment{"binary": binaryMacro}, values: map[string]Value{}}
	for _, level := range slices.Backward(levels) {
		for _, line := range level.File {
			if level.Top && line.macro != "" {
				c.macros[line.macro] = line.Assignments
			}
		}
	}
	// Most lines are about other attributes, and matching is what takes time.
	matters := func(a Assignment) bool { return slices.Contains(wanted, a.Name) || c.macros[a.Name] != nil }
	for _, level := range levels {
		for _, line := range slices.Backward(level.File) {
			if line.matches != nil && slices.ContainsFunc(line.Assignments, matters) && line.matches(level.Path) {
				c.assign(line.Assignments)
			}
		}
	}
	return c.values
}

type check struct {
	macros map[string][]Assignment
	values map[string]Value
}

// assign fills in what is still open, from the last word to the first. Setting a macro assigns its attributes.
func (c *check) assign(assignments []Assignment) {
	for _, a := range slices.Backward(assignments) {
		if _, settled := c.values[a.Name]; settled {
			continue
		}
		if c.values[a.Name] = a.Value; a.Value == Set {
			c.assign(c.macros[a.Name])
		}
	}
}
