package gitsetup

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/records"
)

// git takes whatever has a textconv program for text, and the program cannot
// decline. So the kinds of files that are binary get a driver without one, by an
// attributes file of the lowest rank, and git judges them as it always does.
const plainDriver = "utf8fs-none"

var usuallyBinary = strings.Fields(`.7z .a .bin .bmp .class .dll .doc .docx .dylib .exe .gif .gz .ico .jar .jpeg .jpg
	.lib .mp3 .mp4 .o .pdf .png .ppt .pptx .pyc .rar .so .tar .ttf .wav .webp .woff .woff2 .xls .xlsx .xz .zip`)

// The look at a tree is bounded, as every run waits for it.
const (
	entriesSeen  = 20_000
	filesOpened  = 1000
	filesPerKind = 8
	// gitLooksAt is how far git searches a file for a NUL.
	gitLooksAt = 8000
)

// LooksBinary reports whether git takes the content for binary.
func LooksBinary(content []byte) bool {
	return bytes.IndexByte(content[:min(len(content), gitLooksAt)], 0) >= 0
}

// hasOwnAttributes reports whether the user has a global attributes file, which
// ours must not displace: it can change what a commit stores.
func (s *Setup) hasOwnAttributes(inSource settings) bool {
	named := slices.ContainsFunc(inSource, func(set setting) bool {
		return set.key == "core.attributesfile" && filepath.Dir(set.value) != filepath.Dir(s.file)
	})
	_, err := os.Stat(filepath.Join(config.Home(), "git", "attributes"))
	return named || err == nil
}

var plainName = regexp.MustCompile(`^[\w.+-]+$`)

// kindOf returns the pattern for the files that are like the named one.
func kindOf(name string) string {
	if extension := filepath.Ext(name); extension != "" {
		return "*" + extension
	}
	return name
}

// binaryAttributes returns the attributes for the kinds of files that are
// binary as a rule, or of which a sample of the tree has only binary ones. Word documents
// are not among them if the mount shows their text.
func binaryAttributes(source string, documents bool) []byte {
	binary, sampled := map[string]bool{}, map[string]int{}
	for _, extension := range usuallyBinary {
		binary[kindOf(extension)] = true
	}
	seen, opened := 0, 0
	_ = filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error { // what cannot be read has no say
		if seen++; seen > entriesSeen || opened > filesOpened {
			return fs.SkipAll
		}
		if err != nil || entry.IsDir() && path != source && records.Foreign(entry.Name()) {
			return fs.SkipDir
		}
		kind := kindOf(entry.Name())
		if !entry.Type().IsRegular() || !plainName.MatchString(strings.TrimPrefix(kind, "*")) ||
			sampled[kind] == filesPerKind || sampled[kind] > 0 && !binary[kind] {
			return nil
		}
		if head := readHead(path); len(head) > 0 {
			opened, sampled[kind] = opened+1, sampled[kind]+1
			binary[kind] = LooksBinary(head) && detect.Examine(head).Binary()
		}
		return nil
	})
	var text []byte
	for _, kind := range slices.Sorted(maps.Keys(binary)) {
		if binary[kind] && (!documents || !strings.EqualFold(kind, "*.docx")) {
			text = fmt.Appendf(text, "%s diff=%s\n", kind, plainDriver)
		}
	}
	return text
}

func readHead(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, gitLooksAt))
	return head
}
