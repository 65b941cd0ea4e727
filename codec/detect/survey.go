package detect

import (
	"bytes"
	"iter"
	"unicode/utf8"

	simd "github.com/segmentio/asm/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/internal/skim"
)

// A span is a line of a block, from just before its first non-ASCII byte.
type span struct{ start, end int32 }

func (s span) of(block []byte) []byte { return block[s.start:s.end] }

// highLines yields the lines of block that are not ASCII.
func highLines(block []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		for start := 0; ; {
			high := nextHigh(block, start)
			if high == len(block) {
				return
			}
			end := len(block)
			if n := bytes.IndexByte(block[high:], '\n'); n >= 0 {
				end = high + n
			}
			if !yield(span{int32(max(start, high-2)), int32(end)}) {
				return
			}
			start = end
		}
	}
}

// A survey is what some blocks of a file hold. Surveys of blocks add up.
type survey struct {
	binary  bool
	jis     bool // shifts as ISO-2022-JP does
	endings codec.Endings

	// Of the lines that are not valid UTF-8:
	legacy  bool
	high    byteSet
	tallies tallies

	// Of those that are, by design or by accident:
	utf8Bytes int64
	utf8Text  excerpt

	// Of UTF-16 and UTF-32:
	units, badUnits, nulUnits int64
}

func (s *survey) merge(t *survey) {
	s.binary, s.jis, s.legacy = s.binary || t.binary, s.jis || t.jis, s.legacy || t.legacy
	s.endings.LF += t.endings.LF
	s.endings.CRLF += t.endings.CRLF
	s.endings.CR += t.endings.CR
	s.high[0], s.high[1] = s.high[0]|t.high[0], s.high[1]|t.high[1]
	for c := range s.tallies {
		s.tallies[c].merge(t.tallies[c])
	}
	s.utf8Bytes += t.utf8Bytes
	s.utf8Text.add(t.utf8Text.text)
	s.units += t.units
	s.badUnits += t.badUnits
	s.nulUnits += t.nulUnits
}

// narrow surveys a block of 8-bit text, all but its legacy lines, which it
// appends to lines. Those that are flawless in sole, the one multi-byte encoding
// that is left and its extension, it may tally instead.
func (s *survey) narrow(block []byte, lines []span, sole set) []span {
	if s.binary = bytes.IndexByte(block, 0) >= 0; s.binary {
		return lines
	}
	s.endings = codec.CountEndings(codec.UTF8, block)
	first := nextHigh(block, 0)
	if first == len(block) {
		s.jis = isISO2022JP(block)
		return lines
	}
	// The fast check does not stop at the first flaw, and legacy text has one at once.
	if line, _, _ := bytes.Cut(block[first:], []byte("\n")); simd.Valid(line) && simd.Valid(block[first+len(line):]) {
		s.noteUTF8(block[max(first-2, 0):])
		return lines
	}
	s.legacy = true
	if sole == 0 {
		return s.sortLines(block, 0, lines)
	}
	for at := 0; at < len(block); {
		size, pairs := ordinaryPairs[sole.first()]().Lines(block[at:], true)
		for c := range sole.all() {
			s.tallies[c].good += int64(pairs)
		}
		// Where one flaw is, more are likely.
		const detour = 4 * skim.ChunkSize
		end := min(at+size+detour, len(block))
		rest, _, _ := bytes.Cut(block[end:], []byte("\n"))
		end += len(rest)
		lines, at = s.sortLines(block[:end], at+size, lines), end
	}
	return lines
}

// sortLines notes the UTF-8 lines of block[from:], and appends the legacy ones to lines.
func (s *survey) sortLines(block []byte, from int, lines []span) []span {
	for line := range highLines(block[from:]) {
		line = span{line.start + int32(from), line.end + int32(from)}
		if text := line.of(block); utf8.Valid(text) {
			s.noteUTF8(text)
		} else {
			lines = append(lines, line)
		}
	}
	return lines
}

func (s *survey) noteBytes(block []byte, lines []span) {
	var present [256]byte // each byte at its own place
	for _, line := range lines {
		for _, b := range line.of(block) {
			present[b] = b
		}
	}
	s.high.add(present[utf8.RuneSelf:])
}

func (s *survey) noteUTF8(text []byte) {
	s.utf8Bytes += int64(len(text))
	s.utf8Text.add(text)
}

// An excerpt is a copy of the first distinct pieces of some valid UTF-8, one to
// a line.
type excerpt struct {
	text      []byte
	memory    memory
	offered   int
	highBytes int
}

func (x *excerpt) full() bool {
	const enoughBytes, enoughPieces = 192, 512
	return x.highBytes >= enoughBytes || x.offered > enoughPieces
}

func (x *excerpt) add(text []byte) {
	if x.full() {
		return
	}
	for p := range pieces(text) {
		if x.offered++; x.full() {
			return
		}
		if x.memory.admit(p) {
			end := p.size
			for end < len(p.text) && !utf8.RuneStart(p.text[end]) {
				end++
			}
			x.text = append(append(append(x.text, p.before), p.text[:end]...), '\n')
			x.highBytes += p.highBytes()
		}
	}
}
