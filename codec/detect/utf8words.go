package detect

import (
	"bytes"
	"unicode/utf8"
)

// holdsUTF8Words reports whether lines, which are not valid UTF-8, have more than a chance share of words that plainly are.
func holdsUTF8Words(block []byte, lines []span) bool {
	const mostSegments, flawsPerByte = 256, 2
	wordBytes, flaws, seen := 0, 0, 0
	for _, line := range lines {
		for p := range segments(line.of(block)) {
			if seen++; seen > mostSegments {
				return wordBytes*flawsPerByte > flaws
			}
			if word := p.validStart(); word.isUTF8Word() {
				wordBytes += word.highBytes()
			} else if word.size < p.size {
				flaws++
			}
		}
	}
	return wordBytes*flawsPerByte > flaws
}

// validStart returns as much of p as is valid UTF-8.
func (p segment) validStart() segment {
	size := 0
	for size < p.size {
		r, n := utf8.DecodeRune(p.text[size:])
		if r == utf8.RuneError && n == 1 {
			break
		}
		size += n
	}
	// A single character before a flaw is how legacy words often begin.
	if size < p.size && utf8.RuneCount(bytes.TrimRight(p.text[:size], " ")) < 2 {
		size = 0
	}
	p.size = min(size, p.size)
	return p
}

// isUTF8Word reports whether p, which is valid UTF-8, reads far better so than in any legacy encoding.
func (p segment) isUTF8Word() bool {
	if p.size == 0 {
		return false
	}
	enough := readers()[idUTF8].cheapest(p, 0) + mixedLead
	if enough-mixedLead > p.highBytes()*nonsensePerByte*3/4 {
		return false
	}
	for c := range (everyCandidate &^ only(idUTF8)).all() {
		if readers()[c].cheapest(p, enough) < enough {
			return false
		}
	}
	return true
}
