package detect

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

const (
	// No legacy text is valid UTF-8 by accident for so many distinct bytes.
	beyondAccident = 32

	// A reading is certain when all others cost this much more.
	certainLead = 20 * bit

	// A segment of a legacy file is real UTF-8 when that reading is this much cheaper.
	mixedLead = 5 * bit

	// HKSCS lies in Big5's user-defined areas. One such code is enough to choose it
	// for a file alone, and it takes a few to do so among plain Big5 files.
	firstExtraCode = 7 * bit
	nextExtraCode  = 2 * bit
)

// evidence sums up a finished examination.
func (x *examination) evidence() Evidence {
	e := Evidence{endings: x.endings, unicode: x.unicode, bom: x.bom, validUTF8: !x.legacy && !x.isWide()}
	switch {
	case x.binary:
		return Evidence{kind: binaryData, textness: notText}
	case x.isWide():
		e.kind, e.badUnicode, e.textness = unicodeText, x.badUnits > 0, x.wideTextness
		return e
	case x.bom:
		e.kind, e.badUnicode = unicodeText, x.legacy
	case x.legacy:
		x.summarizeLegacy(&e)
	case x.utf8Bytes > 0:
		x.summarizeUTF8(&e)
	case x.jis:
		e.kind, e.unicode = jisText, codec.ISO2022JP
	default:
		e.kind, e.empty = asciiText, x.size == 0
	}
	e.noControls, e.endsLine = x.controlCounts.controls+x.controlCounts.nuls == 0, x.endsLine
	if e.textness = x.textness(&e); e.textness == notText && !e.noControls {
		return Evidence{kind: binaryData, textness: notText}
	}
	return e
}

// summarizeUTF8 asks whether a file that is valid UTF-8 is so by accident.
func (x *examination) summarizeUTF8(e *Evidence) {
	e.kind, e.unicode = unicodeText, codec.UTF8
	if x.utf8Text.highBytes >= beyondAccident || x.head.controlCounts.controls > 0 && x.controlCounts.size <= shortFile {
		return
	}
	x.scorer = newScorer()
	x.countExcerptAsLegacy()
	doubtful := *e
	doubtful.kind, doubtful.unicode = eightBitText, nil
	x.notePrices(&doubtful)
	if doubtful.lead(idUTF8) < certainLead {
		*e = doubtful
	}
}

// summarizeLegacy prices a file that is not valid UTF-8.
func (x *examination) summarizeLegacy(e *Evidence) {
	e.kind = eightBitText
	if e.mixed = x.holdsRealUTF8(); e.mixed {
		x.tallies[idUTF8].good += x.utf8Bytes / utf8.UTFMax
	} else {
		x.countExcerptAsLegacy()
	}
	x.notePrices(e)
	// Scoring stops once one encoding is left, which may be after a few rare names.
	best := e.likeliest()
	flawless := multiByte.has(best) && !e.damaged.has(best) && x.spelling == wellSpelt
	e.misspelt = x.spelling == misspelt
	e.garbled = e.misspelt || x.scorer.garbled() && !flawless && x.spelling != otherLanguage
	if (x.utf8Words || e.mixed && x.scorer.worseThanRandom()) && !x.scorer.hasLegacyWords() {
		e.takeForDamagedUTF8()
		return
	}
	e.readable = x.scorer.readable() & e.possible &^ e.damaged
	if x.noOtherLines && !e.mixed {
		e.alike = alike(x.firstLines, e.possible&^e.damaged)
	}
	e.chardetTieBreak(x.firstLines)
}

// takeForDamagedUTF8 is for real UTF-8 with bytes in it that are no text at all, such as the blobs of an SQL dump.
func (e *Evidence) takeForDamagedUTF8() {
	for c := range e.prices {
		e.prices[c] += certainLead
	}
	e.prices[idUTF8], e.possible = 0, only(idUTF8)
	e.fitting |= only(idUTF8)
	e.rawBytesInUTF8, e.mixed, e.garbled, e.misspelt = true, false, false, false
}

// alike returns those of the EUC encodings that read text the same. They share
// some punctuation and their full-width letters, and nothing else.
func alike(text []byte, among set) set {
	var same set
	among &= 1<<idGBK | 1<<idEUCJP | 1<<idEUCKR
	for a := range among.all() {
		for b := range (among & (only(a) - 1)).all() {
			if readAlike(text, a.encoding(), b.encoding()) {
				same |= only(a) | only(b)
			}
		}
	}
	return same
}

// readAlike goes by single characters, which spares building the tables for whole texts.
func readAlike(text []byte, a, b *codec.Encoding) bool {
	for i := nextHigh(text, 0); i < len(text); {
		r, size := a.DecodeRune(text[i:])
		if other, otherSize := b.DecodeRune(text[i:]); other != r || otherSize != size {
			return false
		}
		i = nextHigh(text, i+size)
	}
	return true
}

// holdsRealUTF8 reports whether the valid lines of a legacy file are meant as UTF-8.
func (x *examination) holdsRealUTF8() bool {
	if x.utf8Bytes == 0 {
		return false
	}
	sofar := Evidence{prices: x.scorer.prices(), high: x.high}
	legacy := &readers()[sofar.rank(&defaultOdds, everyCandidate&^only(idUTF8))[0].name(&defaultOdds)]
	forUTF8, against := 0, 0
	for p := range segments(x.utf8Text.text) {
		line, _, _ := bytes.Cut(p.text, []byte("\n"))
		if legacy.enc.ReadsAsUTF8(append([]byte{p.before}, line...)) && readers()[idUTF8].cheapest(p, 0)+mixedLead <= legacy.cheapest(p, 0) {
			forUTF8 += p.highBytes()
		} else {
			against += p.highBytes()
		}
	}
	return forUTF8 > against/4
}

func (x *examination) countExcerptAsLegacy() {
	text := x.utf8Text.text
	lines := slices.Collect(highLines(text))
	x.high.add(text)
	x.tallies.count(text, lines, everyCandidate, noLimit)
	x.scorer.addLines(text, lines)
}

// notePrices records the scorer's result, and rules candidates out by their structure.
func (x *examination) notePrices(e *Evidence) {
	e.prices, e.high, e.possible = x.scorer.prices(), x.high, everyCandidate
	for c := range multiByte.all() {
		t := x.tallies[c]
		if t.bad > 0 {
			e.damaged |= only(c)
		}
		if t.fits() {
			e.fitting |= only(c)
		}
		if t.bad <= 1 {
			e.nearlyWhole |= only(c)
		}
		if t.bad > t.good || c == idUTF8 && t.bad*2 > t.good {
			e.possible &^= only(c)
		}
	}
	for c := range extensions.all() {
		base, extension := x.tallies[c-1], x.tallies[c]
		// Extra codes amid other damage are more likely damage too.
		left := extension.bad + extension.private
		if explained := base.bad + base.private - left; explained > 4*left {
			e.extended |= only(c)
			e.prices[c] = min(e.prices[c], e.prices[c-1])
			e.prices[c-1] = e.prices[c] + uint16(min(firstExtraCode+nextExtraCode*explained, dropOut))
			if base.bad > extension.bad {
				e.possible &^= only(c - 1)
			}
		} else {
			e.prices[c] = e.prices[c-1]
			e.possible &^= only(c)
		}
	}
}
