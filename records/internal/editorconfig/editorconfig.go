// Package editorconfig reads .editorconfig files as their specification says. It does no I/O.
//
// The globs are those of the project's Go core. Its parser is an INI library's, which joins
// sections of one name, so that the last does not win, and gives up at one bad line.
package editorconfig

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	core "github.com/editorconfig/editorconfig-core-go/v2"
)

// A File is one .editorconfig.
type File struct {
	// Root ends the search upward.
	Root     bool
	Sections []Section
}

// A Section gives properties to the paths that match its name.
type Section struct {
	Name string
	// Properties has its keys in lower case.
	Properties map[string]string
	matches    func(relative string) bool
}

// Parse reads a file, and passes over the lines that make no sense.
func Parse(text []byte) (file File) {
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		line = strings.TrimSpace(line)
		key, value, isPair := strings.Cut(line, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		switch end := strings.LastIndexByte(line, ']'); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[' && end > 0:
			file.Sections = append(file.Sections, Section{line[1:end], map[string]string{}, matcher(line[1:end])})
		case isPair && len(file.Sections) > 0:
			file.Sections[len(file.Sections)-1].Properties[key] = value
		case key == "root":
			file.Root = strings.EqualFold(value, "true")
		}
	}
	return file
}

// Get returns a property of a path below the file's folder. The last section that has it wins.
func (f *File) Get(relative, key string) (value string, found bool) {
	for _, section := range slices.Backward(f.Sections) {
		if value, found = section.Properties[key]; found && section.matches(relative) {
			return value, true
		}
	}
	return "", false
}

// hugeRange is a range of numbers that the core cannot afford: it spells out each one.
var hugeRange = regexp.MustCompile(`\{[+-]?\d{6,}\.\.|\.\.[+-]?\d{6,}\}`)

func matcher(name string) func(string) bool {
	glob := "/" + strings.TrimPrefix(name, "/")
	if !strings.Contains(name, "/") {
		glob = "/**" + glob
	}
	var mu sync.Mutex // the core's cache has no lock of its own
	parser, usable := core.NewCachedParser(), !hugeRange.MatchString(name)
	return func(relative string) (matched bool) {
		mu.Lock()
		defer mu.Unlock()
		if !usable {
			return false
		}
		defer func() { usable = recover() == nil && usable }() // it panics on a "[" with nothing after it
		matched, err := parser.FnmatchCase(glob, "/"+relative)
		usable = err == nil
		return matched
	}
}
