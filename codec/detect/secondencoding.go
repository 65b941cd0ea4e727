package detect

import (
	"bytes"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

// A Passage is a line in another legacy encoding than the rest of its file.
type Passage struct {
	Encoding *codec.Encoding
	Line     int // from 1
	Text     []byte
}

// SecondEncoding looks in data, which is read as enc, for lines that are plainly
// in another legacy encoding, as those of a mailbox or a file of translations can be.
func SecondEncoding(data []byte, enc *codec.Encoding) (Passage, bool) {
	const mostSuspects, mostAlone, wordsAlone = 256, 32, 8
	own, ok := idOf(enc)
	if !ok || own == idUTF8 {
		return Passage{}, false
	}
	var suspects []byte
	var starts []int
	alone := 0
	for at := nextOddLine(data, 0, enc); at < len(data) && len(starts) < mostSuspects; {
		line := data[at:lineEnd(data, at)]
		// A line of whole words speaks for itself. Accents among ASCII letters take several lines.
		if alone < mostAlone && countHigh(line) >= wordsAlone {
			alone++
			if other := plainlyNot(own, line); other != nil {
				return passageAt(data, at, other), true
			}
		}
		starts = append(starts, at)
		suspects = append(append(suspects, line[:min(len(line), usualLine)]...), '\n')
		at = nextOddLine(data, at+len(line), enc)
	}
	if other := plainlyNot(own, suspects); other != nil {
		for _, at := range starts {
			if p := passageAt(data, at, other); !readAlike(p.Text, enc, other) {
				return p, true
			}
		}
	}
	return Passage{}, false
}

// nextOddLine returns the start of the next line that is not UTF-8 and does not read well in enc, or len(data).
func nextOddLine(data []byte, at int, enc *codec.Encoding) int {
	const worthATable = 64 << 10
	for {
		if len(data) > worthATable {
			at += EverydayLines(data[at:], enc)
		}
		high := nextHigh(data, at)
		if high == len(data) {
			return high
		}
		start := at + bytes.LastIndexByte(data[at:high], '\n') + 1
		at = lineEnd(data, high)
		if line := data[start:at]; !ReadsWell(line, enc) && !utf8.Valid(line) {
			return start
		}
	}
}

func lineEnd(data []byte, at int) int {
	if n := bytes.IndexByte(data[at:], '\n'); n >= 0 {
		return at + n + 1
	}
	return len(data)
}

// plainlyNot returns the encoding of text if it has ordinary words in one, and reads far worse in own.
func plainlyNot(own id, text []byte) *codec.Encoding {
	e := Examine(text)
	if e.kind != eightBitText || e.garbled || e.prices[own] < worstLoss {
		return nil
	}
	best := e.likeliest()
	r := &readers()[best]
	price, high := 0, 0
	var seen segmentSet
	for p := range segments(text) {
		var read reading
		if r.read(p, byteSet{}, &read); !read.bare() && seen.addIfNew(p) {
			price, high = price+r.cheapest(p, 0), high+p.highBytes()
		}
	}
	const leastBytes = 5
	if best == idUTF8 || e.damaged.has(best) || e.sameReading(best, own) || high < leastBytes || price > ordinaryUpTo(high)+high*bit/2 {
		return nil
	}
	return best.encoding()
}

func passageAt(data []byte, at int, enc *codec.Encoding) Passage {
	return Passage{enc, 1 + bytes.Count(data[:at], []byte("\n")), data[at:lineEnd(data, at)]}
}
