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

func (s span) len() int { return int(s.end - s.start) }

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

// blockStats counts what some blocks of a file hold. The counts of blocks add up.
type blockStats struct {
	binary        bool
	jis           bool // shifts as ISO-2022-JP does
	endings       codec.Endings
	controlCounts controlCounts
	endsLine      bool // the last byte, padding aside, ends a line

	// Of the lines that are not valid UTF-8:
	legacy                   bool
	legacyLines, legacyBytes int64 // those that were looked at one by one
	high                     byteSet
	tallies                  tallies

	// Of those that are, by design or by accident:
	utf8Bytes int64
	utf8Text  excerpt

	// Of UTF-16 and UTF-32:
	units, badUnits, nulRuns int64
}

func (s *blockStats) merge(t *blockStats) {
	s.binary, s.jis, s.legacy = s.binary || t.binary, s.jis || t.jis, s.legacy || t.legacy
	s.endings.LF += t.endings.LF
	s.endings.CRLF += t.endings.CRLF
	s.endings.CR += t.endings.CR
	s.controlCounts.merge(t.controlCounts)
	if t.controlCounts.size > 0 {
		s.endsLine = t.endsLine
	}
	s.legacyLines += t.legacyLines
	s.legacyBytes += t.legacyBytes
	s.high[0], s.high[1] = s.high[0]|t.high[0], s.high[1]|t.high[1]
	for c := range s.tallies {
		s.tallies[c].merge(t.tallies[c])
	}
	s.utf8Bytes += t.utf8Bytes
	s.utf8Text.add(t.utf8Text.text)
	s.units += t.units
	s.badUnits += t.badUnits
	s.nulRuns += t.nulRuns
}

// countNarrow counts a block of 8-bit text, all but its legacy lines, which it
// appends to lines. Those that are flawless in sole, the one multi-byte encoding
// that is left and its extension, it may tally instead.
func (s *blockStats) countNarrow(block []byte, lines []span, sole set) []span {
	s.endings = codec.CountEndings(codec.UTF8, block)
	s.controlCounts, s.endsLine = controlCounts{size: int64(len(block))}, endsLine(block)
	hasNUL := bytes.IndexByte(block, 0) >= 0
	if hasNUL && s.noteControls(block) {
		return lines
	}
	first := nextHigh(block, 0)
	line, _, _ := bytes.Cut(block[first:], []byte("\n"))
	switch {
	case first == len(block):
		s.jis = isISO2022JP(block)
	case simd.Valid(line) && simd.Valid(block[first+len(line):]): // it does not stop at a flaw, and legacy text has one at once
		s.noteUTF8(block[max(first-2, 0):])
	case sole == 0:
		s.legacy, lines = true, s.sortLines(block, 0, lines)
	default:
		s.legacy, lines = true, s.skimLines(block, lines, sole)
	}
	// Controls matter only where they could keep something from being converted.
	if !hasNUL && (len(lines) > 0 || !s.legacy && s.endings.EOL() != codec.LF) {
		s.noteControls(block)
	}
	return lines
}

// noteControls reports whether they prove the file binary.
func (s *blockStats) noteControls(block []byte) bool {
	s.controlCounts = countControls(block, s.endings)
	s.binary = s.controlCounts.provesBinary()
	return s.binary
}

// skimLines is sortLines, but tallies the stretches that are flawless in sole.
func (s *blockStats) skimLines(block []byte, lines []span, sole set) []span {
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

// endsLine reports whether text ends in a line ending, before any padding or DOS's ^Z.
func endsLine(text []byte) bool {
	text = withoutSAUCE(text)
	for len(text) > 0 && (text[len(text)-1] == 0 || text[len(text)-1] == 0x1A) {
		text = text[:len(text)-1]
	}
	return bytes.HasSuffix(text, []byte("\n")) || bytes.HasSuffix(text, []byte("\r"))
}

// sortLines notes the UTF-8 lines of block[from:], and appends the legacy ones to lines.
func (s *blockStats) sortLines(block []byte, from int, lines []span) []span {
	for line := range highLines(block[from:]) {
		line = span{line.start + int32(from), line.end + int32(from)}
		if text := line.of(block); utf8.Valid(text) {
			s.noteUTF8(text)
		} else {
			lines = append(lines, line)
			s.legacyLines++
			s.legacyBytes += int64(line.len())
		}
	}
	return lines
}

func (s *blockStats) noteBytes(block []byte, lines []span) {
	var present [256]byte // each byte at its own place
	for _, line := range lines {
		for _, b := range line.of(block) {
			present[b] = b
		}
	}
	s.high.add(present[utf8.RuneSelf:])
}

func (s *blockStats) noteUTF8(text []byte) {
	s.utf8Bytes += int64(len(text))
	s.utf8Text.add(text)
}

// An excerpt is a copy of the first distinct segments of some valid UTF-8, one to
// a line.
type excerpt struct {
	text      []byte
	scored    segmentSet
	offered   int
	highBytes int
}

func (x *excerpt) full() bool {
	const enoughBytes, enoughSegments = 192, 512
	return x.highBytes >= enoughBytes || x.offered > enoughSegments
}

func (x *excerpt) add(text []byte) {
	if x.full() {
		return
	}
	for p := range segments(text) {
		if x.offered++; x.full() {
			return
		}
		if x.scored.addIfNew(p) {
			end := p.size
			for end < len(p.text) && !utf8.RuneStart(p.text[end]) {
				end++
			}
			x.text = append(append(append(x.text, p.before), p.text[:end]...), '\n')
			x.highBytes += p.highBytes()
		}
	}
}
