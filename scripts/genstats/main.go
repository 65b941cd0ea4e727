// Command genstats writes the character statistics of codec/detect/language.
//
// It downloads its text with apt-get and unpacks it with dpkg-deb, so it runs
// on Debian; the committed tables come from Debian 12. Only counts of letters
// and of pairs of letters reach the tables. The text is the work of:
//
//   - the LibreOffice translators (libreoffice-l10n-*, MPL-2.0)
//   - the JM Project (manpages-ja, each page under its original's free licence)
//   - the Chinese Man Pages Project (manpages-zh, GFDL-1.2 or later)
//   - the Nara Institute of Science and Technology, for the readings of Japanese words
//     (mecab-ipadic, under the NAIST and ICOT licence)
//   - the iso-codes translators, for Maltese and Albanian (iso-codes, LGPL-2.1 or later)
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/utf8fs/utf8fs/codec/detect/language"
)

func main() {
	out := flag.String("o", "codec/detect/language/tables.bin", "the `file` to write")
	cache := flag.String("cache", filepath.Join(os.TempDir(), "utf8fs-genstats"), "the `folder` for downloads")
	flag.Parse()
	log.SetFlags(0)
	if err := generate(*out, *cache); err != nil {
		log.Fatal("genstats: ", err)
	}
}

func generate(out, cache string) error {
	var tables []language.Table
	counted := map[string]*counts{}
	for _, name := range languages {
		lines, err := readLanguage(cache, name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if name == "ja" {
			lines = withNarrowKatakana(lines)
		}
		counted[name] = count(withIdioms(name, lines))
		if slices.Contains(rightToLeft, name) {
			counted[name+visual] = count(reversed(lines))
		}
	}
	kana, err := readKana(cache)
	if err != nil {
		return fmt.Errorf("%s: %w", narrowKana, err)
	}
	counted[narrowKana] = count(kana)
	for _, p := range pools {
		counted[p.name] = pool(counted, p.members)
	}
	background := counted["west"].asciiShares()
	for _, name := range modelNames() {
		t := train(name, counted[name], background)
		log.Printf("%-7s %3d classes %5d letters %5d pairs", name, len(t.Alone), len(t.Letters), len(t.Pairs))
		tables = append(tables, t)
	}
	return os.WriteFile(out, language.Pack(tables), 0o644)
}
