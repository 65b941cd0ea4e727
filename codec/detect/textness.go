package detect

import (
	"bytes"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

// A textness says how well a file's own bytes show that it is text.
type textness uint8

const (
	clearlyText textness = iota
	// likelyText is odd in some way, but is converted unless the project calls it binary.
	likelyText
	// maybeText is converted only if its name, its declaration or its neighbours say that it is text.
	maybeText
	notText
)

const (
	// A shortFile is judged by all its bytes, and has no room for an unexplained one.
	shortFile = 256
	// usualLine bounds the average length of lines that show by themselves that they are lines.
	usualLine = 256

	// Text must be this much cheaper than data. Random bytes come so far less than
	// once in two to the power of so many bits.
	convincing = 18 * bit
	// Text that is dearer than data by more than this has no words in it.
	wordless = 8 * bit
)

// headStats holds what a file's first bytes say of its textness.
type headStats struct {
	controlCounts controlCounts
	// header says that it opens with a NUL or a control, as a length or a version number would.
	header bool
	escape bool // it has an ESC
}

func narrowHeadStats(head []byte) headStats {
	const headerSize = 8
	stats := headStats{controlCounts: countControls(head, codec.CountEndings(codec.UTF8, head)), escape: bytes.IndexByte(head, 0x1B) >= 0}
	if leadingNULs(head) < headerSize {
		stats.header = bytes.ContainsFunc(head[:min(len(head), headerSize)], isControl)
	}
	return stats
}

// lines counts the lines that end. A lone CR among LFs ends none.
func (s *blockStats) lines() int64 {
	if s.endings.EOL() == codec.CR {
		return s.endings.CR
	}
	return s.endings.LF + s.endings.CRLF
}

// textness judges a finished examination of 8-bit text, which has given e so far.
func (x *examination) textness(e *Evidence) textness {
	if x.legacy {
		return max(x.textnessByNULs(), x.legacyTextnessByControls(e), x.textnessByWords(e))
	}
	return max(x.textnessByNULs(), x.utf8TextnessByControls())
}

// textnessByNULs lets a plainly textual file have a few.
func (x *examination) textnessByNULs() textness {
	const leastPerRun, linesPerRun, runsInHead = 8, 16, 3
	s, lines := x.controlCounts, x.lines()
	switch {
	case s.nuls == 0:
		return clearlyText
	case s.size < leastPerRun*(s.nulRuns+1), s.nulRuns > 2*lines, s.controls > s.size/256, s.burst, s.provesBinary():
		return notText
	case lines == 0, x.head.header, s.nulRuns > 1+lines/linesPerRun, x.head.controlCounts.nulRuns > runsInHead:
		return maybeText
	}
	return likelyText
}

// utf8TextnessByControls is for ASCII and valid UTF-8, of which only a BOM and CRs would be converted.
func (x *examination) utf8TextnessByControls() textness {
	s, eol := x.controlCounts, x.endings.EOL()
	switch {
	case eol == codec.LF || x.bom:
		return clearlyText
	case s.controls > s.size/128, s.burst, x.head.header:
		return maybeText
	case eol == codec.CR && s.size <= shortFile && !x.endsLine:
		return maybeText // 13 is also a length or a count
	case eol == codec.CR && x.head.escape:
		return maybeText // to a terminal, a CR ends no line
	case s.controls > 0:
		return likelyText
	}
	return clearlyText
}

func (x *examination) legacyTextnessByControls(e *Evidence) textness {
	s, head := x.controlCounts, x.head.controlCounts
	switch {
	case s.controls == 0:
		return clearlyText
	case e.rawBytesInUTF8 && s.nuls == 0 && !x.head.header:
		return maybeText
	case s.controls > 1+s.size/24, head.controls > 1+head.size/24, s.burst && e.garbled:
		return notText
	case s.burst, x.head.header, s.size <= shortFile, e.garbled && s.controls > s.size/512:
		return maybeText
	}
	return likelyText
}

// textnessByWords asks whether the lines that are not UTF-8 read as text.
func (x *examination) textnessByWords(e *Evidence) textness {
	short := x.controlCounts.size <= shortFile
	hasLines := (x.lines() > 1 || x.endsLine) && x.legacyBytes <= usualLine*x.legacyLines
	switch {
	case x.bom, hasLines && !short && !x.scorer.worseThanRandom() && !e.garbled:
		return clearlyText
	case e.rawBytesInUTF8 && x.opensAsUTF8Text():
		return likelyText
	}
	g := readers()[e.likeliest()].gainOverData(x.longestLine)
	if hasLines {
		return x.textnessOfLines(g, e.garbled)
	}
	return x.textnessOfRun(g, e.garbled)
}

// opensAsUTF8Text reports whether the ASCII around the first raw bytes reads as text.
func (x *examination) opensAsUTF8Text() bool {
	g := readers()[idUTF8].gainOverData(x.opening)
	return x.lines() > 0 && g.ascii >= convincing+g.size*bit/2
}

// textnessOfLines judges a file that has lines of a usual length.
func (x *examination) textnessOfLines(g gain, garbled bool) textness {
	const manyLines, manyBytes = 8, 32
	needed := convincing + g.size*bit/4
	g.smooth = 0 // samples that reach down to LF would have other controls among them
	switch {
	case g.total() >= needed && g.words > -wordless && !garbled:
		return clearlyText
	case g.ascii >= needed && x.lines() > 1:
		return likelyText // in an encoding that is unknown, or with a table of characters
	case x.controlCounts.controls == 0 && x.lines() >= manyLines && x.high.size() > manyBytes:
		return likelyText // data with so many different bytes has controls too
	case g.total() > -wordless, x.endsLine && x.controlCounts.controls == 0:
		return maybeText
	}
	return notText
}

// textnessOfRun judges a file with very long lines, or with none. Only its words can speak for it.
func (x *examination) textnessOfRun(g gain, garbled bool) textness {
	const erasedFlash = 16 // bytes of FF
	needed := convincing + len(x.longestLine)*bit*3/4
	// Formats such as MessagePack and CBOR put a byte over 7F before each ASCII string, from the start.
	sentence := g.spaces && g.words > -wordless && (x.opening[0] < utf8.RuneSelf || x.lines() > 0)
	switch {
	case bytes.HasSuffix(x.longestLine, bytes.Repeat([]byte{0xFF}, erasedFlash)):
		return notText
	case g.total() >= needed && !garbled && (g.words >= convincing || sentence):
		return clearlyText
	case g.total() > -wordless, x.controlCounts.controls == 0 && (x.lines() > 1 || x.endsLine && g.smooth == 0):
		return maybeText
	}
	return notText
}

// likeliest returns the best reading, with nothing known of the file's surroundings.
func (e *Evidence) likeliest() id {
	best := e.possible.first()
	for c := range e.possible.all() {
		if defaultOdds[c]*likelihood(e.prices[c]) > defaultOdds[best]*likelihood(e.prices[best]) {
			best = c
		}
	}
	return best
}

// keepSamples keeps what textnessByWords reads: all of a short file, or else
// the start of the longest line that is not UTF-8, where any binary data will be.
func (x *examination) keepSamples(block []byte, lines []span, s controlCounts) {
	text := bytes.Trim(withoutSAUCE(block), "\x00")
	if x.opening == nil {
		x.opening = bytes.Clone(text[:min(len(text), shortFile)])
	}
	if x.size > blockSize || s.size > shortFile {
		var longest span
		for _, line := range lines {
			if line.len() > longest.len() {
				longest = line
			}
		}
		if longest.len() <= x.longestSize {
			return
		}
		x.longestSize = longest.len()
		// Around a short line there is room for its context.
		start := max(0, min(int(longest.start), int(longest.end)-shortFile))
		if start < int(longest.start) && start > 0 {
			start += bytes.IndexByte(block[start:longest.start+1], '\n') + 1
		}
		text = block[start:]
	}
	x.longestLine = append(x.longestLine[:0], text[:min(len(text), shortFile)]...)
}
