package main

import (
	"maps"
	"slices"

	"github.com/utf8fs/utf8fs/codec/detect/language"
)

// A step is two letters in a row, the first in the upper half.
type step uint32

func stepOf(a, b language.Letter) step { return step(a)<<16 | step(b) }

func (s step) letters() (a, b language.Letter) { return language.Letter(s >> 16), language.Letter(s) }

func isASCII(l language.Letter) bool { return l < 0x80 }

// counts says how often each step occurs in a language's text.
type counts struct {
	steps map[step]float64
	alone map[language.Letter]float64 // as a word of one letter
}

func newCounts() *counts { return &counts{map[step]float64{}, map[language.Letter]float64{}} }

func count(lines []string) *counts {
	c := newCounts()
	for _, line := range lines {
		earlier, previous := language.Gap, language.Gap
		for _, r := range line + " " {
			l := language.Fold(r)
			c.steps[stepOf(previous, l)]++
			if earlier == language.Gap && l == language.Gap {
				c.alone[previous]++
			}
			earlier, previous = previous, l
		}
	}
	return c
}

// sorted fixes the order of sums, so that every run writes the same tables.
func (c *counts) sorted() []step { return slices.Sorted(maps.Keys(c.steps)) }

// pool adds up the counts of several languages.
func pool(counted map[string]*counts, members []string) *counts {
	c := newCounts()
	for _, name := range members {
		for s, n := range counted[name].steps {
			c.steps[s] += n
		}
		for l, n := range counted[name].alone {
			c.alone[l] += n
		}
	}
	return c
}

// letters counts the non-ASCII letters.
func (c *counts) letters() (each map[language.Letter]float64, total float64) {
	each = map[language.Letter]float64{}
	for s, n := range c.steps {
		if _, l := s.letters(); !isASCII(l) {
			each[l] += n
			total += n
		}
	}
	return each, total
}

// shares gives a probability to each ASCII class.
type shares [language.ForeignClass]float64

// asciiShares returns how the text's ASCII is spread over the classes.
func (c *counts) asciiShares() shares {
	var s shares
	total := 0.0
	for st, n := range c.steps {
		if _, l := st.letters(); isASCII(l) {
			s[language.ASCIIClass(l)] += n
			total += n
		}
	}
	for i := range s {
		s[i] /= total
	}
	return s
}
