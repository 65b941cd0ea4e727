package main

import (
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// narrowKana names the model of Japanese that is all in half-width katakana, as
// the files of banks, tills and address lists are.
const narrowKana = "ja-kana"

// readKana returns the readings of nouns and names. Each is there twice, the
// second time without small letters, which the banks' formats do not allow.
func readKana(cache string) ([]string, error) {
	texts, err := source{"mecab-ipadic", "usr/share/mecab/dic/ipadic/Noun*.csv"}.read(cache)
	if err != nil {
		return nil, err
	}
	large := strings.NewReplacer("ｧ", "ｱ", "ｨ", "ｲ", "ｩ", "ｳ", "ｪ", "ｴ", "ｫ", "ｵ", "ｬ", "ﾔ", "ｭ", "ﾕ", "ｮ", "ﾖ", "ｯ", "ﾂ")
	words := map[string]bool{}
	for _, text := range texts {
		for word := range strings.FieldsSeq(text) {
			words[width.Narrow.String(norm.NFD.String(word))] = true
		}
	}
	var lines []string
	for _, word := range slices.Sorted(maps.Keys(words)) {
		lines = append(lines, word, large.Replace(word))
	}
	return lines, nil
}

// readDictionary returns the readings in a file of MeCab's dictionary, one to a line.
func readDictionary(path string) (string, error) {
	const readingColumn = 11
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	entries, err := japanese.EUCJP.NewDecoder().String(string(data))
	var text strings.Builder
	for entry := range strings.Lines(entries) {
		if columns := strings.Split(entry, ","); len(columns) > readingColumn {
			text.WriteString(columns[readingColumn] + "\n")
		}
	}
	return text.String(), err
}
