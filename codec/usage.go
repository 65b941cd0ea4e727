package codec

import (
	"bytes"
	"iter"
	"slices"
	"unicode/utf8"
)

// This file asks a file's old bytes how new text is to be stored beside them.

// A storedChar is a character and the code in which a file holds it.
type storedChar struct {
	r rune
	c code
}

// storedChars yields the non-ASCII characters of legacy text, apart from damage and UTF-8 lines.
func (f Form) storedChars(stored []byte) iter.Seq[storedChar] {
	enc := f.Encoding
	return func(yield func(storedChar) bool) {
		for rest := stored; len(rest) > 0; {
			line := rest[:f.lineLen(rest)]
			if rest = rest[len(line):]; asciiLen(line) == len(line) || f.mixed() && enc.ReadsAsUTF8(line) {
				continue
			}
			for len(line) > 0 {
				r, size := enc.DecodeRune(line)
				if _, damaged := Unescape(r); r >= utf8.RuneSelf && !damaged && !yield(storedChar{r, codeOf(line[:size])}) {
					return
				}
				line = line[size:]
			}
		}
	}
}

// duplicates returns, for each character with several codes, those that are not the usual one.
func (e *Encoding) duplicates() map[rune][]code {
	e.findsDuplicates.Do(func() { e.otherCodes = e.findDuplicates() })
	return e.otherCodes
}

func (e *Encoding) findDuplicates() map[rune][]code {
	if e.IsUnicode() || e.ReadOnly() {
		return nil
	}
	others := map[rune][]code{}
	try := func(p ...byte) {
		r, size := e.DecodeRune(p)
		if size < len(p) || !e.Has(r) || e == Big5HKSCS && isComposed(codeOf(p)) {
			return
		}
		if usual, _ := e.scheme().encodeRune(r); usual != codeOf(p) {
			others[r] = append(others[r], codeOf(p))
		}
	}
	for lead := range 256 {
		try(byte(lead))
		for trail := 0x40; trail <= 0xFF && (lead >= utf8.RuneSelf || e.composes()); trail++ {
			if try(byte(lead), byte(trail)); e == EUCJP {
				try(eucJPTripleLead, byte(lead), byte(trail))
			}
		}
	}
	return others
}

// ownCodes holds the characters that a file mostly stores in another code than the usual one.
type ownCodes map[rune]code

// ownCodesFor returns the file's own codes for the characters in text.
func (e *Editor) ownCodesFor(text []byte) ownCodes {
	if len(e.body) == 0 || asciiLen(text) == len(text) || len(e.form.Encoding.duplicates()) == 0 {
		return nil
	}
	enc, counts := e.form.Encoding, map[rune]map[code]int{}
	prefixOf(text, func(r rune) bool {
		if enc.duplicates()[r] != nil {
			counts[r] = map[code]int{}
		}
		return true
	})
	if len(counts) == 0 || !e.mayHoldDuplicates(counts) {
		return nil
	}
	for char := range e.form.storedChars(e.sample()) {
		if count := counts[char.r]; count != nil {
			count[char.c]++
		}
	}
	own := ownCodes{}
	for r, count := range counts {
		best, _ := enc.scheme().encodeRune(r)
		for _, c := range enc.duplicates()[r] {
			if count[c] > count[best] {
				best, own[r] = c, c
			}
		}
	}
	return own
}

// mayHoldDuplicates spares most saves the reading of every character, by a search for a few codes' bytes.
func (e *Editor) mayHoldDuplicates(of map[rune]map[code]int) bool {
	const few = 16
	for r := range of {
		holds := func(c code) bool { return bytes.Contains(e.sample(), appendCode(nil, c, c.size())) }
		if len(of) > few || slices.ContainsFunc(e.form.Encoding.duplicates()[r], holds) {
			return true
		}
	}
	return false
}

// anyIn reports whether text has a character with a code of the file's own.
func (own ownCodes) anyIn(text []byte) bool {
	return len(own) > 0 && bytes.ContainsFunc(text, func(r rune) bool { return own[r] != 0 })
}

// A leeway is what a file already holds beyond its [Subset].
type leeway struct {
	// unreadable says that a strict reader fails on the file as it is, so that nothing can break it.
	unreadable bool
	// misread holds the characters that such a reader takes for look-alikes.
	misread map[rune]bool
}

func (e *Editor) findLeeway() leeway {
	s, l := e.form.Subset, leeway{misread: map[rune]bool{}}
	for char := range e.form.storedChars(e.sample()) {
		if !s.parses(char.r, char.c) {
			return leeway{unreadable: true}
		}
		if s.misreads.has(char.c) {
			l.misread[char.r] = true
		}
	}
	return l
}

// permits reports whether the file's strict reader is no worse off if it gains r.
func (e *Editor) permits(r rune) bool {
	return e.form.Subset.Has(e.form.Encoding, r) || e.leeway().unreadable || e.leeway().misread[r]
}

// permitted returns the length of the longest prefix of text that passes permits.
func (e *Editor) permitted(text []byte) int {
	if e.form.Subset == nil {
		return len(text)
	}
	return prefixOf(text, e.permits)
}
