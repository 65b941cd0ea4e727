package detect

import (
	"math"
	"math/bits"
	"slices"
)

const (
	unpriced = math.MaxInt32

	// A segment can set a language model back by only so much, so that a few foreign or
	// damaged bytes do not outweigh the rest of a file.
	worstLoss = 32 * bit

	// A reading this far behind on a segment will lose worstLoss in any language. The
	// languages of a multi-byte encoding differ more, and get that much again.
	hopelessGap = worstLoss + 12*bit

	// dropOut is how far behind the leader a language model is given up.
	dropOut = 72 * bit

	// Where there is plenty of text, the first few segments are cut short. That is
	// enough to drop most language models, and they are the ones that cost the time.
	manyLines, shortSegments = 8, 4

	// Text costs less than this for each byte over 7F. It takes a long segment or
	// several short ones that cost more, and no good ones to make up for them, to
	// call a file garbled.
	nonsensePerByte = 8 * bit
	mostExcess      = 6 * bit

	// Late in scoring, a segment that no language model can read is foreign, and says little.
	nonsenseLoss = 1 * bit

	// segmentBudget bounds the segments that are priced, beyond those that hold a
	// byte not yet seen.
	segmentBudget = 128
)

// A scorer prices segments in every language model that can still win.
type scorer struct {
	alive     set
	languages [candidateCount]uint32    // for each candidate, a bit for each language that can still win
	loss      [mostLanguageModels]int32 // what each has cost beyond the best one, summed over the segments

	// What a candidate lost on single characters and symbols, which say little, and
	// the candidates in which some other segment is odd.
	weakLoss [candidateCount]int32
	odd      set

	legacyWords int // segments that are ordinary words, and not UTF-8
	scored      segmentSet
	offered     int // segments of this block, priced or not
	seen        byteSet
	obvious     bool // it was decided without pricing
	excess      int  // what the best readings of the segments cost beyond nonsensePerByte
}

func newScorer() *scorer {
	s := &scorer{alive: everyCandidate}
	for i := range readers() {
		r := &readers()[i]
		s.languages[i] = 1<<len(r.languages) - 1
		for j, t := range r.languages {
			s.loss[r.first+j] = int32(t.rarity)
		}
	}
	return s
}

// oneLeft reports whether one encoding is left, its extension aside.
func (s *scorer) oneLeft() bool {
	bases := s.alive&^extensions | (s.alive&extensions)>>1
	return bases&(bases-1) == 0
}

// done reports whether more segments of the usual kind would change nothing.
func (s *scorer) done() bool {
	return s.oneLeft() || len(s.scored) >= segmentBudget || s.offered >= 4*segmentBudget
}

// segmentPrices holds one segment's price in each language that is left.
type segmentPrices struct {
	prices [mostLanguageModels]int32
	best   int32
	// bare holds the candidates that read the segment as one character, or as symbols alone.
	bare                   set
	bestIsBare, bestIsSign bool
}

func (s *scorer) price(p segment, out *segmentPrices) {
	var text reading
	all := readers()
	out.best = unpriced / 2
	for i := range s.alive.all() {
		r := &all[i]
		// Most readings are hopeless by their symbols and case alone, or in their first language.
		hopeless := out.best + hopelessGap
		if multiByte.has(i) {
			hopeless += worstLoss
		}
		r.readUpTo(p, s.seen, int(hopeless), &text)
		price, bare := int32(text.price), text.bare()
		if bare && price <= hopeless {
			out.bare |= only(i)
		}
		for live := s.languages[i]; live != 0; live &= live - 1 {
			j := bits.TrailingZeros32(live)
			if price <= hopeless {
				price = int32(text.priceIn(r.languages[j].model))
			}
			if out.prices[r.first+j] = price; price < out.best {
				out.best, out.bestIsBare, out.bestIsSign = price, bare, text.symbols == 1
			}
		}
	}
}

// weakEvidence returns the candidates for which a bad price is no sign that they are wrong.
func (r *segmentPrices) weakEvidence(highBytes int) set {
	// A common sign such as ©, or a common word, is what it seems. But any character
	// of two bytes is a short word in some alphabet, and a row of them some other row.
	sign, word := highBytes == 1 && r.bestIsSign, highBytes > 2 && !r.bestIsBare
	if (sign || word) && int(r.best) <= ordinaryUpTo(highBytes) {
		return 0
	}
	return r.bare
}

func (s *scorer) add(p segment) {
	s.offered++
	if !s.scored.addIfNew(p) {
		return
	}
	var r segmentPrices
	s.price(p, &r)
	s.seen.add(p.text[:p.size])

	high := p.highBytes()
	excess, limit := int(r.best)-nonsensePerByte*high, int32(worstLoss)
	if excess > mostExcess && len(s.scored) > shortSegments {
		limit = nonsenseLoss
	}
	s.excess += min(excess, max(mostExcess, high*bit))
	if int(r.best) <= ordinaryUpTo(high) && p.validStart().size == 0 {
		s.legacyWords++
	}

	all, lead, weakLoss := readers(), int32(unpriced), r.weakEvidence(high)
	for i := range s.alive.all() {
		cheapest := int32(unpriced)
		for live := s.languages[i]; live != 0; live &= live - 1 {
			t := all[i].first + bits.TrailingZeros32(live)
			s.loss[t] += min(r.prices[t]-r.best, limit)
			lead, cheapest = min(lead, s.loss[t]), min(cheapest, r.prices[t])
		}
		if weakLoss.has(i) {
			s.weakLoss[i] += min(cheapest-r.best, limit)
		} else if int(cheapest) > oddAbove(high) {
			s.odd |= only(i)
		}
	}
	s.drop(lead)
}

// drop gives up the language models that are far behind, and makes the losses of the
// rest relative to the leader's.
func (s *scorer) drop(lead int32) {
	for i := range s.alive.all() {
		first := readers()[i].first
		for live := s.languages[i]; live != 0; live &= live - 1 {
			j := bits.TrailingZeros32(live)
			if s.loss[first+j] -= lead; s.loss[first+j] > dropOut {
				s.languages[i] &^= 1 << j
			}
		}
		if s.languages[i] == 0 {
			s.alive &^= only(i)
		}
	}
}

// pickIfObvious picks the winner without pricing, which the usual East Asian source file allows.
func (s *scorer) pickIfObvious(block []byte, lines []span) bool {
	for winner := range (s.alive & multiByte &^ extensions &^ only(idUTF8)).all() {
		if !winner.isObvious(block, lines) {
			continue
		}
		for i := range (everyCandidate &^ only(winner) &^ (only(winner+1) & extensions)).all() {
			r := &readers()[i]
			for j := range r.languages {
				s.loss[r.first+j] = dropOut + worstLoss
			}
		}
		s.drop(s.loss[readers()[winner].first])
		s.obvious = true
		return true
	}
	return false
}

// addLines prices segments from all over the list until more would change nothing.
func (s *scorer) addLines(block []byte, lines []span) {
	if s.offered = 0; len(s.scored) == 0 && len(lines) >= manyLines && s.pickIfObvious(block, lines) {
		return
	}
	for p := range spreadSegments(block, lines, 1, math.MaxInt) {
		if s.done() {
			return
		}
		if len(lines) >= manyLines && len(s.scored) < shortSegments {
			p.size = min(p.size, longestSegment/2)
		}
		s.add(p)
	}
}

// survivors returns the candidates that could yet be chosen, with their bases and extensions.
func (s *scorer) survivors() set {
	var left set
	for i := range s.alive.all() {
		if s.priceOf(i) < worstLoss {
			left |= only(i)
		}
	}
	return left | (left&extensions)>>1 | (left<<1)&extensions
}

// addRareBytes prices a segment for each byte that no segment has held so far. Close
// relatives, such as Windows-1250 and ISO-8859-2, differ in only a few.
func (s *scorer) addRareBytes(block []byte, lines []span, present byteSet) {
	for _, line := range lines {
		if s.oneLeft() || s.alive&^multiByte == 0 || present.within(s.seen) {
			return
		}
		for p := range segments(line.of(block)) {
			if text := p.text[:p.size]; !s.seen.holds(text) {
				s.add(p)
				s.seen.add(text) // even if it was a repeat
			}
		}
	}
}

// prices returns each candidate's price over that of the best.
func (s *scorer) prices() (prices [candidateCount]uint16) {
	for i := range prices {
		prices[i] = s.priceOf(id(i))
	}
	return prices
}

func (s *scorer) priceOf(i id) uint16 {
	r := &readers()[i]
	return uint16(slices.Min(s.loss[r.first : r.first+len(r.languages)]))
}

// readable returns the candidates that would do, if the neighbours were in one of
// them: every word reads in it, and not much worse than in the best.
func (s *scorer) readable() (left set) {
	const allowance = 16 * bit
	for i := range (s.alive &^ s.odd).all() {
		if int32(s.priceOf(i))-s.weakLoss[i] <= allowance {
			left |= only(i)
		}
	}
	return left
}

// hasLegacyWords reports whether more of the segments are words than raw bytes give by chance.
func (s *scorer) hasLegacyWords() bool { return s.legacyWords > 2+len(s.scored)/5 }

// worseThanRandom reports whether the best readings cost more than random bytes would.
func (s *scorer) worseThanRandom() bool { return s.excess > 0 }

// mayBeUTF8 reports whether the segments could be UTF-8 words and raw bytes.
func (s *scorer) mayBeUTF8() bool { return s.priceOf(idUTF8) < worstLoss || s.worseThanRandom() }

// garbled reports whether even the best reading is unlike text.
func (s *scorer) garbled() bool { return s.excess > 2*mostExcess }
