package main

import (
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var languages = strings.Fields(`ar be bg ca cs da de el eo es et fa fi fr ga he hr hu is it ja ko lt lv mk mt
	nb nl pl pt ro ru sk sl sq sr sv th tr uk vi zh-cn zh-tw`)

// pools are models of several languages at once, for lists of names and for
// languages that have no model.
var pools = []struct {
	name    string
	members []string
}{
	{"west", strings.Fields("ca da de es fi fr it nb nl pt sv")},
	{"central", strings.Fields("cs de hr hu pl ro sk sl")},
}

func modelNames() []string {
	names := slices.Clone(languages)
	for _, p := range pools {
		names = append(names, p.name)
	}
	for _, name := range rightToLeft {
		names = append(names, name+visual)
	}
	return append(names, narrowKana)
}

// Under DOS these languages were often stored in visual order, with each line backwards.
var rightToLeft = []string{"ar", "he"}

const visual = "-visual"

func reversed(lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		runes := []rune(line)
		slices.Reverse(runes)
		out[i] = string(runes)
	}
	return out
}

// A source is the files of one Debian package that match a pattern.
type source struct{ pkg, pattern string }

func sourcesOf(name string) []source {
	office := source{"libreoffice-l10n-" + name, "usr/lib/libreoffice/program/resource/*/LC_MESSAGES/*.mo"}
	switch name {
	case "mt", "sq":
		return []source{{"iso-codes", "usr/share/locale/" + name + "/LC_MESSAGES/*.mo"}}
	case "pt":
		return []source{office, {office.pkg + "-br", office.pattern}}
	case "ja":
		return []source{office, {"manpages-ja", "usr/share/man/ja/man*/*.gz"}}
	case "zh-cn":
		return []source{office, {"manpages-zh", "usr/share/man/zh_CN/man*/*.gz"}}
	case "zh-tw":
		return []source{office, {"manpages-zh", "usr/share/man/zh_TW/man*/*.gz"}}
	}
	return []source{office}
}

// readLanguage returns the distinct lines of a language's text, in order.
func readLanguage(cache, name string) ([]string, error) {
	lines := map[string]bool{}
	accelerators := strings.NewReplacer("~", "", "_", "")
	for _, s := range sourcesOf(name) {
		texts, err := s.read(cache)
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			for line := range strings.Lines(accelerators.Replace(text)) {
				lines[line] = true
				if name == "vi" {
					lines[splitTones(line)] = true
				}
			}
		}
	}
	if len(lines) == 0 {
		return nil, errors.New("no text")
	}
	return slices.Sorted(maps.Keys(lines)), nil
}

// splitTones writes Vietnamese as Windows-1258 does, with tones as combining marks.
func splitTones(line string) string {
	var out strings.Builder
	for _, r := range line {
		parts := []rune(norm.NFD.String(string(r)))
		i := slices.IndexFunc(parts, func(m rune) bool { return strings.ContainsRune("\u0300\u0301\u0303\u0309\u0323", m) })
		if i < 0 || strings.ContainsRune("àáèéíóùúÀÁÈÉÍÓÙÚ", r) {
			out.WriteRune(r)
			continue
		}
		tone := parts[i]
		out.WriteString(norm.NFC.String(string(slices.Delete(parts, i, i+1))))
		out.WriteRune(tone)
	}
	return out.String()
}

func (s source) read(cache string) ([]string, error) {
	root, err := s.unpack(cache)
	if err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(filepath.Join(root, s.pattern))
	if err != nil {
		return nil, err
	}
	var texts []string
	for _, path := range paths {
		read := readCatalog
		switch filepath.Ext(path) {
		case ".gz":
			read = readPage
		case ".csv":
			read = readDictionary
		}
		text, err := read(path)
		// Some pages are links into other packages.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// unpack fetches the package unless the cache has it, and returns its root.
func (s source) unpack(cache string) (string, error) {
	dir := filepath.Join(cache, s.pkg)
	root := filepath.Join(dir, "root")
	if _, err := os.Stat(root); err == nil {
		return root, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	cmd := exec.Command("sh", "-c", `apt-get download "$1" && dpkg-deb -x ./*.deb part && mv part root`, "sh", s.pkg)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("fetching %s: %w\n%s", s.pkg, err, output)
	}
	return root, nil
}

// readPage returns the source of a compressed manual page.
func readPage(path string) (text string, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	z, err := gzip.NewReader(f)
	if err != nil {
		return "", err
	}
	page, err := io.ReadAll(z)
	return strings.NewReplacer(`\fB`, "", `\fI`, "", `\fR`, "", `\fP`, "").Replace(string(page)), err
}

// readCatalog returns the translations in a gettext catalogue, one to a line.
func readCatalog(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	word := func(at int) int { return int(binary.LittleEndian.Uint32(data[at:])) }
	if len(data) < 20 || uint32(word(0)) != 0x950412DE {
		return "", errors.New("not a little-endian gettext catalogue")
	}
	var text strings.Builder
	for i := 1; i < word(8); i++ { // Entry 0 is the header.
		size, start := word(word(16)+8*i), word(word(16)+8*i+4)
		text.Write(data[start : start+size])
		text.WriteByte('\n')
	}
	return text.String(), nil
}
