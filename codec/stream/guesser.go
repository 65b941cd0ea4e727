package stream

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// A guesser names the encoding of legacy lines. Earlier lines are to a line
// what neighbours are to a file.
type guesser struct {
	Options
	current *codec.Encoding // of the last legacy line
	streak  int             // how many lines in a row have read well in it
	earlier []detect.Neighbour
}

const (
	remembered    = 8 // earlier lines that needed a guess
	longestStreak = 24
)

func (g *guesser) neighbours() []detect.Neighbour {
	ns := slices.Clip(g.earlier)
	for range g.streak {
		ns = append(ns, detect.Neighbour{Known: g.current})
	}
	if g.Prefer != nil {
		ns = append(ns, detect.Neighbour{Known: g.Prefer, SameLanguage: true})
	}
	return ns
}

// everydayLines returns the length of the leading lines of text that are more of
// the same, once the stream has settled on an encoding.
func (g *guesser) everydayLines(text []byte) int {
	if g.streak < longestStreak {
		return 0
	}
	return detect.EverydayLines(text, g.current)
}

// carriesOn reports whether a line's legacy part is plainly more of the current encoding.
func (g *guesser) carriesOn(text []byte) bool {
	if !detect.ReadsWell(text, g.current) {
		return false
	}
	g.streak = min(g.streak+1, longestStreak)
	return true
}

// choose returns the encoding for text that gave e. It is codec.ASCII if none will do.
func (g *guesser) choose(e detect.Evidence) *codec.Encoding {
	if g.streak == longestStreak && !e.ValidUTF8() && e.Plausible(g.current) {
		return g.current
	}
	if p := g.Prefer; p != nil && !p.IsUnicode() && !e.ValidUTF8() && (g.current == nil || g.current == p) && e.Plausible(p) {
		return p
	}
	v := detect.Decide(e, detect.Hints{Exclude: g.Exclude, Guess: true, Expect: detect.KnownText, Neighbours: g.neighbours})
	if v.Encoding == nil {
		return codec.ASCII
	}
	return v.Encoding
}

// guess returns the encoding of a line's legacy part, and learns from it.
func (g *guesser) guess(text []byte) *codec.Encoding {
	e := detect.Examine(text)
	if e.ValidUTF8() {
		// Cutting out the UTF-8 left nothing, or too little to judge.
		return cmp.Or(g.current, codec.UTF8)
	}
	enc := g.choose(e)
	if enc != codec.ASCII && !enc.IsUnicode() {
		if len(g.earlier) == remembered {
			g.earlier = slices.Delete(g.earlier, 0, 1)
		}
		if enc != g.current {
			g.streak = 0
		}
		g.current, g.earlier = enc, append(g.earlier, detect.Neighbour{Evidence: e})
	}
	return enc
}

// behindUTF8 returns the encoding of a legacy line that is valid UTF-8 by
// accident, or nil. Only a stream that has had legacy lines is suspected of it.
func (g *guesser) behindUTF8(line []byte) *codec.Encoding {
	if g.current == nil || utf8.RuneCount(line) == len(line) || g.current.ReadsAsUTF8(line) {
		return nil
	}
	if e := detect.Examine(line); e.ValidUTF8() && g.choose(e) == g.current {
		return g.current
	}
	return nil
}

// unfinished returns the length of the start of a character at the end of a
// line that is not UTF-8.
func (g *guesser) unfinished(line []byte) int {
	const longest = 4
	// The last word is enough to find the characters, and all of it helps to guess.
	word := line[bytes.LastIndexFunc(line, func(r rune) bool { return r < '0' })+1:]
	if utf8.Valid(word[:len(word)-unfinishedUTF8(word)]) && len(word) >= longest {
		return unfinishedUTF8(word)
	}
	enc := g.current
	if enc == nil {
		enc = g.choose(detect.Examine(line))
	}
	for len(word) > 0 {
		r, size := enc.DecodeRune(word)
		if _, bad := codec.Unescape(r); bad && (len(word) == 1 || len(word) < longest && enc == codec.GB18030) {
			break
		}
		word = word[size:]
	}
	return len(word)
}
