package main

import (
	"maps"
	"slices"
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/utf8fs/utf8fs/codec/detect/language"
)

// An alphabet is a language's own letters, each with its class and its weight
// within the class.
type alphabet struct {
	classes int
	class   map[language.Letter]language.Class
	weight  map[language.Letter]float64
}

func (a alphabet) classOf(l language.Letter) language.Class {
	if isASCII(l) {
		return language.ASCIIClass(l)
	}
	if c, ok := a.class[l]; ok {
		return c
	}
	return language.ForeignClass
}

// smallAlphabet gives a class to each letter that is more than a stray.
func smallAlphabet(c *counts) alphabet {
	const strayShare, strayCount = 1.0 / 4000, 4
	each, total := c.letters()
	a := alphabet{int(language.OwnClasses), map[language.Letter]language.Class{}, each}
	for _, l := range slices.Sorted(maps.Keys(each)) {
		if each[l] > max(total*strayShare, strayCount) {
			a.class[l] = language.Class(a.classes)
			a.classes++
		}
	}
	return a
}

// The classes of CJK text.
const (
	han = language.OwnClasses + iota
	hiragana
	katakana
	narrowKatakana
	hangul
	punctuation
	cjkClasses
)

// A standard is a national character set. Software translations use few of its
// characters, so each gets a share by the rank that the standard gives it.
type standard struct {
	encoding encoding.Encoding
	ranks    []rank
}

// A rank is a range of two-byte codes and the share of all text that they get.
type rank struct {
	first, last int
	share       float64
}

var standards = map[string]standard{
	"zh-cn": {simplifiedchinese.GBK, []rank{{0xA1A1, 0xA1BF, .002}, {0xA3A1, 0xA3FE, .01}, {0xB0A1, 0xD7FE, .08}, {0xD8A1, 0xF7FE, .004}}},
	"zh-tw": {traditionalchinese.Big5, []rank{{0xA140, 0xA17E, .008}, {0xA1A1, 0xA24E, .004}, {0xA2AF, 0xA343, .002}, {0xA440, 0xC67E, .1}, {0xC940, 0xF9D5, .002}}},
	"ja":    {japanese.EUCJP, []rank{{0xA1A1, 0xA1DB, .015}, {0xA3B0, 0xA5F6, .01}, {0xB0A1, 0xCFD3, .03}, {0xD0A1, 0xF4A6, .001}}},
	"ko":    {korean.EUCKR, []rank{{0xA1A1, 0xA1BD, .003}, {0xA3A1, 0xA3FE, .003}, {0xA4A1, 0xA4D3, .001}, {0xB0A1, 0xC8FE, .02}, {0xCAA1, 0xFDFE, .002}}},
}

// letters returns the letters whose codes lie in r.
func (s standard) letters(r rank) []language.Letter {
	var letters []language.Letter
	for code := r.first; code <= r.last; code++ {
		if byte(r.first) >= 0xA1 && byte(r.last) >= 0xA1 && byte(code) < 0xA1 {
			continue // a vendor's extension of an EUC code
		}
		text, err := s.encoding.NewDecoder().String(string([]byte{byte(code >> 8), byte(code)}))
		if runes := []rune(text); err == nil && len(runes) == 1 && language.Fold(runes[0]) >= language.FirstCJK {
			letters = append(letters, language.Fold(runes[0]))
		}
	}
	return letters
}

func cjkAlphabet(c *counts, s standard) alphabet {
	each, total := c.letters()
	for _, r := range s.ranks {
		letters := s.letters(r)
		for _, l := range letters {
			each[l] += total * r.share / float64(len(letters))
		}
	}
	a := alphabet{int(cjkClasses), map[language.Letter]language.Class{}, each}
	for l := range each {
		if l >= language.FirstCJK {
			a.class[l] = cjkClass(rune(l))
		}
	}
	return a
}

func cjkClass(r rune) language.Class {
	switch {
	case r >= 0xFF66 && r <= 0xFF9F:
		return narrowKatakana
	case unicode.Is(unicode.Han, r):
		return han
	case unicode.Is(unicode.Hiragana, r):
		return hiragana
	case unicode.Is(unicode.Katakana, r), r == 'ー':
		return katakana
	case unicode.Is(unicode.Hangul, r):
		return hangul
	}
	return punctuation
}

// withNarrowKatakana adds a copy of some Japanese lines in the half-width
// katakana that old programs use and the sources lack.
func withNarrowKatakana(lines []string) []string {
	const oneIn = 40
	for i, n := 0, len(lines); i < n; i += oneIn {
		narrow := ""
		for _, r := range lines[i] {
			if cjkClass(r) == katakana {
				narrow += width.Narrow.String(norm.NFD.String(string(r)))
			} else {
				narrow += string(r)
			}
		}
		lines = append(lines, narrow)
	}
	return lines
}

// idioms are common in source code, often as a file's only non-ASCII text, and
// absent from translations: the default fonts of Windows, and lists of letters.
var idioms = map[string]string{
	"cs":    "áčďéěíňóřšťúůýž ěščřžýáíé",
	"de":    "äöüß äöüäöüß",
	"es":    "áéíóúñ áéíóúü àèìòù äëïöü",
	"fr":    "àâäéèêëîïôöùûüç âêîôû",
	"hu":    "áéíóöőúüű",
	"pl":    "ąćęłńóśźż",
	"pt":    "áàãâäéèêëíìîïóòõôöúùûüç áéíóúàèìòùâêîôûãõ",
	"zh-cn": "宋体 新宋体 黑体 楷体 仿宋 微软雅黑",
	"zh-tw": "新細明體 細明體 標楷體 微軟正黑體",
	"ja":    "ＭＳ Ｐゴシック ＭＳ 明朝 メイリオ",
	"ko":    "굴림 굴림체 돋움 바탕 맑은 고딕",
}

// everyday words have sequences of letters that are common in speech, and that software has no use for.
var everyday = map[string]string{
	"es": "niño niña mañana señor señora sueño año baño cariño país sí tú él qué",
	"fr": "cœur sœur œuvre œil bœuf vœu Noël maïs août ça là où",
	"it": "menù giù più virtù tabù gioventù sì lì così lunedì caffè",
	"pt": "você vê lê bebê irmã irmão mãe manhã amanhã maçã lã fã alemã avô avó pôs pé baú",
}

func withIdioms(name string, lines []string) []string {
	const oneIn = 400
	copies := len(lines) / oneIn
	for _, line := range []string{idioms[name], everyday[name]} {
		if line != "" {
			lines = append(lines, slices.Repeat([]string{line}, copies)...)
		}
	}
	return lines
}
