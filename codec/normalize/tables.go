package normalize

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	nonJoiner = '\u200C'
	joiner    = '\u200D'
)

// ascii returns r's family and its plain form.
func ascii(r rune) (family Family, plain string, ok bool) {
	switch r {
	case '‐', '‑', '‒', '–', '—', '―', '−', '⁃', '⸺', '⸻', '﹘', '﹣':
		return Dashes, "-", true
	case '‘', '’', '‚', '‛', '′', '‹', '›':
		return Quotes, "'", true
	case '“', '”', '„', '‟', '″', '«', '»':
		return Quotes, `"`, true
	case '…', '⋯':
		return Ellipsis, "...", true
	case '‥':
		return Ellipsis, "..", true
	case '\u00A0', '\u202F', '\u205F', '\u3000':
		return Spaces, " ", true
	case '\u00AD', '\u200B', nonJoiner, joiner, '\uFEFF':
		return Invisible, "", true
	}
	switch {
	case '\u2000' <= r && r <= '\u200A':
		return Spaces, " ", true
	case '\u2060' <= r && r <= '\u2064', isDirectional(r):
		return Invisible, "", true
	case '！' <= r && r <= '～':
		return FullWidth, string(r - '！' + '!'), true
	}
	return Twin, "", false
}

// isDirectional reports whether r is a mark, embedding, override or isolate.
func isDirectional(r rune) bool {
	return r == '\u200E' || r == '\u200F' || '\u202A' <= r && r <= '\u202E' || '\u2066' <= r && r <= '\u2069'
}

// twins are characters that look alike and that vendors' tables use for the same
// legacy code. The first in a group that an encoding has is the best.
var twins = [][]rune{
	{'\uFF5E', '\u301C', '\u223C'},                     // wave dash
	{'\u2212', '\uFF0D'},                               // minus
	{'\u2014', '\u2015'},                               // long dash
	{'\u00B7', '\u30FB', '\u2027', '\u2022', '\u2219'}, // middle dot and bullet
	{'\u2016', '\u2225'},                               // double bar
	{'\u2026', '\u22EF'},                               // ellipsis
	{'\u00B5', '\u03BC'},                               // micro and mu
	{'\u03A9', '\u2126'},                               // omega and ohm
	{'\u00C5', '\u212B'},                               // A with ring and angstrom
	{'\u00A2', '\uFFE0'},                               // cent
	{'\u00A3', '\uFFE1'},                               // pound
	{'\u00AC', '\uFFE2'},                               // not
	{'\u00AF', '\uFFE3', '\u203E'},                     // overline
	{'\u00A6', '\uFFE4'},                               // broken bar
	{'\u00A5', '\uFFE5'},                               // yen
	{'\u20A9', '\uFFE6'},                               // won
}

// symbols have stand-ins, the best first and ASCII last. Unlike twins they are not exchanged the other way.
var symbols = []struct {
	these    string
	standIns []string
}{
	{"✓✔☑🗸", []string{"✓", "√", "v"}},
	{"✗✘✕✖☒", []string{"×", "x"}},
	{"→⟶➔➜➝➞➡⇢⮕↦", []string{"→", "->"}},
	{"←⟵⬅⇠", []string{"←", "<-"}},
	{"↔⟷", []string{"↔", "<->"}},
	{"⇒⟹", []string{"⇒", "=>"}},
	{"⇐⟸", []string{"⇐", "<="}},
	{"⇔⟺", []string{"⇔", "<=>"}},
	{"↑⬆", []string{"↑", "^"}},
	{"↓⬇", []string{"↓", "v"}},
	{"™", []string{"(TM)"}},
	{"®", []string{"(R)"}},
	{"©", []string{"(C)"}},
	{"\uFE0E\uFE0F", []string{""}}, // these only choose how the symbol before them is drawn
}

// plainEmoji are the symbols that a writer could use for an emoji. [Fold] stores nothing for one, as it is another character.
var plainEmoji = map[rune]rune{'✅': '✓', '❌': '✗', '❎': '✗', '⚠': '!', '❗': '!', '❓': '?', '⭐': '*'}

// ForEmoji is like [LookAlike], for the emoji that have a plain meaning.
func ForEmoji(r rune, can func(rune) bool) (string, bool) {
	plain, ok := plainEmoji[r]
	if !ok || !can(plain) {
		return LookAlike(plain, can)
	}
	return string(plain), true
}

// LookAlike returns what can stand for r where only the characters that can
// accepts are allowed: a twin such as U+FF5E for U+301C, a stand-in for a symbol, or else the ASCII that
// [Text] gives, which is empty for an invisible character.
func LookAlike(r rune, can func(rune) bool) (string, bool) {
	if r < utf8.RuneSelf {
		return "", false
	}
	for _, group := range twins {
		if !slices.Contains(group, r) {
			continue
		}
		for _, twin := range group {
			if twin != r && can(twin) {
				return string(twin), true
			}
		}
	}
	for _, row := range symbols {
		if !strings.ContainsRune(row.these, r) {
			continue
		}
		for _, standIn := range row.standIns {
			if !strings.ContainsFunc(standIn, func(c rune) bool { return c >= utf8.RuneSelf && (c == r || !can(c)) }) {
				return standIn, true
			}
		}
	}
	_, plain, ok := ascii(r)
	return plain, ok
}
